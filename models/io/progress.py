"""How long work reports, and is cancelled."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

TERMINAL_INTERVAL, LOG_INTERVAL = 0.2, 30  # seconds


class Progress(Protocol):
    def __call__(self, done: int, total: int, remark: str = "") -> None:
        """Steps done, and steps in all. It may raise to cancel."""


def silent(done: int, total: int, remark: str = "") -> None:
    """The progress that nobody watches."""


@contextmanager
def progress_bar(title: str, shown: bool = True) -> Iterator[Progress]:
    """On standard error: a bar on a terminal, and a line now and then in a log."""
    from tqdm import tqdm

    interval = TERMINAL_INTERVAL if sys.stderr.isatty() else LOG_INTERVAL
    with tqdm(desc=title, disable=not shown, mininterval=interval, maxinterval=interval, delay=interval) as bar:

        def report(done: int, total: int, remark: str = "") -> None:
            bar.total = total
            bar.set_postfix_str(remark, refresh=False)
            bar.update(done - bar.n)

        yield report

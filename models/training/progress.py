"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tqdm import tqdm

LOG_INTERVAL = 30  # seconds


@contextmanager
def progress(title: str, total: int, done: int = 0, shown: bool = True) -> Iterator[Callable[..., None]]:
    """Yields the function to call after each item, with or without a remark."""
    interval = 0.2 if sys.stderr.isatty() else LOG_INTERVAL
    pace = dict.fromkeys(("mininterval", "maxinterval", "delay"), interval)
    with tqdm(desc=title, total=total, initial=done, disable=not shown, **pace) as bar:

        def advance(remark: str = "") -> None:
            bar.set_postfix_str(remark, refresh=False)
            bar.update()

        yield advance

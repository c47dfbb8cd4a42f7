"""Work on pictures, spread over the cores. Pillow, OpenCV and NumPy let other threads run meanwhile."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

THREADS = min(os.cpu_count() or 1, 8)  # each may hold a whole photo


def in_threads(work: Callable[..., Outcome], *columns: Sequence[Any]) -> list[Outcome]:
    """As `map` gives it."""
    if len(columns[0]) < 2:
        return list(map(work, *columns))
    with ThreadPoolExecutor(THREADS) as threads:
        return list(threads.map(work, *columns))


def ahead(work: Callable[[Item], Outcome], items: Iterable[Item], lead: int) -> Iterator[Outcome]:
    """Each item's outcome in turn, while the next `lead` are being worked on."""
    threads, begun = ThreadPoolExecutor(THREADS), deque[Future[Outcome]]()
    try:
        for item in items:
            begun.append(threads.submit(work, item))
            if len(begun) > lead:
                yield begun.popleft().result()
        while begun:
            yield begun.popleft().result()
    finally:
        threads.shutdown(cancel_futures=True)

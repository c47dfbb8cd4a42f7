"""How long work reports, and is cancelled."""

from collections.abc import Callable

Progress = Callable[[int, int], None]  # steps done, and steps in all; it may raise to cancel


def silent(done: int, total: int) -> None:
    """The progress that nobody watches."""

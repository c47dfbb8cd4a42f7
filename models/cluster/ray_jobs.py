"""Running a function over items with Ray Data, which runs an item again when its worker dies."""

import logging
import socket
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import ray

from ..errors import InputError
from ..io.disk_cache import DiskCache
from ..io.progress import Progress, silent
from ..networks import Networks

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


@dataclass(frozen=True, eq=False)
class _Whole:
    """Ray would take a list or a tuple apart into columns."""

    value: Any


def connect(address: str) -> None:
    if ray.is_initialized():
        return
    try:
        if (parts := urlsplit(address if "://" in address else f"//{address}")).port:
            socket.create_connection((parts.hostname, parts.port), 10).close()  # Ray would try for ten minutes
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"There is no Ray cluster at '{address}' ({error}). Start one with `ray start --head`."
        ) from None


def distributed(
    work: Callable[[Item], Outcome], items: Sequence[Item], progress: Progress = silent, on_gpu: bool = False
) -> Iterator[Outcome]:
    """Each item's outcome, in any order. A user's mistake in a worker is raised here as it was."""
    if not items:
        return
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars = context.print_on_execution_start = False
    logging.getLogger("ray.data").setLevel(logging.ERROR)

    def task(row: dict[str, Any]) -> dict[str, Any]:
        try:
            return {"outcome": _Whole(work(row["item"].value))}
        except InputError as error:
            return {"outcome": _Whole(error)}

    rows = ray.data.from_items([{"item": _Whole(one)} for one in items], override_num_blocks=len(items))
    with redirect_stdout(sys.stderr):  # Ray tells of a dead worker on standard output, which is the result's
        for done, row in enumerate(rows.map(task, num_cpus=1, num_gpus=_gpu_share() if on_gpu else 0).iter_rows(), 1):
            if isinstance(outcome := row["outcome"].value, InputError):
                raise outcome
            progress(done, len(items))
            yield outcome


@cache
def worker_networks() -> Networks:
    """Loaded once in a worker's life."""
    return Networks(cache=DiskCache(None))  # each object is met once


def _gpu_share() -> float:
    """Four tasks to a GPU, since each spends most of its time on the CPU."""
    return 0.25 if ray.cluster_resources().get("GPU") else 0

"""What the benchmarks share. Importing it makes the tests' `support` package importable."""

import os
import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))


def photos():
    folder = os.environ.get("SCENEMATE_TEST_DATA")
    return Path(folder) if folder else sys.exit("Set SCENEMATE_TEST_DATA to the test photos (see docs/testing.md).")


def timed(job, repeats=3):
    """The median CPU-seconds and the median seconds by the clock."""
    cpu, clock = [], []
    for _ in range(repeats):
        started = time.process_time(), time.perf_counter()
        job()
        cpu.append(time.process_time() - started[0])
        clock.append(time.perf_counter() - started[1])
    return sorted(cpu)[repeats // 2], sorted(clock)[repeats // 2]


def row(*cells):
    """A benchmark prints Markdown tables and nothing else on standard output, which `run.py` puts into the docs."""
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def table(*titles):
    print()
    row(*titles)
    print("|---" * len(titles) + "|")

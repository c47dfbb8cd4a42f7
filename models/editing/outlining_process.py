"""The process in which the editors' networks run.

In ComfyUI's own process they would compete with a running job for Python's lock and for the GPU's memory, and
transformers patches torch for all threads while it builds a model. This one has only the CPU, at a low priority. It
starts with the first question, and ends when it has been idle for a while or its parent has gone.
"""

import json
import os
import subprocess
import sys
import threading
import traceback
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import InputError

IDLE = 600  # seconds, after which its memory is given back
MAX_WAITING = 16  # each editor has at most a few questions out
# A click must not wait for the cut-outs of other photos.
LANES = {"cutouts": "slow", "cutout": "slow", "correction": "quick", "front": "quick"}
_START = f"import sys; sys.path.insert(0, sys.argv[1]); from models.editing.{Path(__file__).stem} import serve; serve()"


class OutliningProcess:
    """`settings` are those of `Outliner`."""

    def __init__(self, **settings: Any) -> None:
        self._settings, self._numbers, self._lock = settings, count(), threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._waiting: dict[int, Future[Any]] = {}
        self._timer: threading.Timer | None = None

    def ask(self, question: str, **values: Any) -> Future[Any]:
        """Calls that method of `Outliner`. This blocks while the process starts, so it is not for an event loop."""
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                raise InputError("The editors are busy with other cut-outs. Try again in a moment.")
            process = self._process = self._process or self._started()
            number = next(self._numbers)
            answer = self._waiting[number] = Future()
            answer.set_running_or_notify_cancel()
            assert process.stdin
            with suppress(OSError):  # then it has ended, which its listener tells all who wait
                process.stdin.write(json.dumps([number, question, values]).encode() + b"\n")
                process.stdin.flush()
            return answer

    def _started(self) -> subprocess.Popen[bytes]:
        flags = ["-s"] if sys.flags.no_user_site else []  # as ComfyUI's portable build is started
        process = subprocess.Popen(
            [sys.executable, *flags, "-c", _START, str(Path(__file__).parents[2]), json.dumps(self._settings)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"CUDA_VISIBLE_DEVICES": "-1"},
            creationflags=getattr(subprocess, "BELOW_NORMAL_PRIORITY_CLASS", 0),
        )
        threading.Thread(target=self._listen, args=[process], daemon=True).start()
        return process

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        for line in process.stdout:
            if not line.startswith(b"["):  # Python's own start may print, before `serve` can stop it
                continue
            number, value, error = json.loads(line)
            with self._lock:
                answer = self._waiting.pop(number)
                self._restart_timer()
            answer.set_exception(InputError(error)) if error else answer.set_result(value)
        process.wait()
        with self._lock:
            if self._process is process:
                for answer in self._waiting.values():
                    answer.set_exception(
                        InputError("The cut-outs stopped, perhaps for lack of memory. See ComfyUI's log.")
                    )
                self._process, self._waiting = None, {}

    def _restart_timer(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = threading.Timer(IDLE, self.end_if_idle)
        self._timer.daemon = True
        self._timer.start()

    def end_if_idle(self) -> None:
        with self._lock:
            if self._process and self._process.stdin and not self._waiting:
                self._process.stdin.close()
                self._process = None


def serve() -> None:
    """Answers each line of the standard input with one on the standard output."""
    answers, lock = os.fdopen(os.dup(1), "wb"), threading.Lock()
    os.dup2(2, 1)  # what libraries print goes to the log
    # On Windows, loading a library may hang while another thread reads the standard input.
    questions = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    if hasattr(os, "nice"):
        os.nice(5)
    from .outlining import Outliner

    lanes = {lane: (ThreadPoolExecutor(1), Outliner(lane, **json.loads(sys.argv[2]))) for lane in set(LANES.values())}

    def answer(outliner: Outliner, number: int, question: str, values: dict[str, Any]) -> None:
        try:
            line = json.dumps([number, getattr(outliner, question)(**values), None])
        except Exception as error:
            if not isinstance(error, InputError):
                traceback.print_exc()
            line = json.dumps([number, None, str(error) or type(error).__name__])
        with lock:
            answers.write(line.encode() + b"\n")
            answers.flush()

    with suppress(KeyboardInterrupt):
        for number, question, values in map(json.loads, questions):
            thread, outliner = lanes[LANES[question]]
            thread.submit(answer, outliner, number, question, values)
    os._exit(0)  # without waiting for work that nobody waits for

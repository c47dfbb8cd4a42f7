"""OpenCV, imported on first use so that it costs ComfyUI's start nothing."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any


class _Deferred:
    def __getattr__(self, name: str) -> Any:
        try:
            module = import_module("cv2")
        except ModuleNotFoundError as error:
            script = Path(__file__).parents[1] / "install.py"
            raise ImportError(f'SceneMate needs OpenCV. To add it, run: {sys.executable} "{script}"') from error
        return getattr(module, name)


cv2 = _Deferred()

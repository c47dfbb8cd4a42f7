"""OpenCV, imported on first use so that it costs ComfyUI's start nothing."""

from importlib import import_module
from typing import Any


class _Deferred:
    def __getattr__(self, name: str) -> Any:
        return getattr(import_module("cv2"), name)


cv2 = _Deferred()

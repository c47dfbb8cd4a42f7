"""OpenCV, imported on first use so that it costs ComfyUI's start nothing."""

from typing import Any

from .lazy import required


class _Deferred:
    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, getattr(required("cv2", "OpenCV"), name))  # so it is looked up once


cv2 = _Deferred()

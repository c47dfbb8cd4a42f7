"""`scenemate demo`."""

from .output import JsonOption


def demo(as_json: JsonOption = False) -> None:
    """Write a before-and-after picture, made from sample photos, into the current folder."""

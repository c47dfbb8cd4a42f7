"""The pack's own small models: their weights, their device, and calls on plain arrays."""

from typing import TYPE_CHECKING

from ..lazy import exports

if TYPE_CHECKING:
    from .networks import Networks as Networks

__getattr__ = exports(__name__, {".networks": "Networks"})

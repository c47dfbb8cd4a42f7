"""The layers behind a result's matte, for Save Layers. They hold what is hidden, which no stock type could carry."""

import torch
from torch.utils.weak import WeakIdKeyDictionary

from ...models.imaging.composite import Composite, Laid

_by_matte = WeakIdKeyDictionary()


def note_laid(composite: Composite) -> None:
    _by_matte[composite.matte] = composite.laid


def laid_behind(matte: torch.Tensor) -> tuple[tuple[Laid, ...], ...]:
    """Empty if another node has worked on the matte."""
    return _by_matte.get(matte, ())

"""The photo's own detail, put back on a draft that a model has finished at a lower resolution."""

import numpy as np

from ...arrays import size_of
from ..box import Box
from ..detail.fitting import Recipient
from ..detail.transfer import carried
from ..layer import Layer
from ..pixels import blur, edges_of, grey, mix, spread

# Of the result's fine detail. A draft with less comes from a photo that is too small, and would only blur it.
AS_DETAILED = 0.5


def restore_draft(image: np.ndarray, matte: np.ndarray, draft: Layer, strength: float) -> None:
    """Writes to `image`, within `matte`, wherever the model's subject surely is the draft's."""
    cover = np.ascontiguousarray(draft.pixels[..., 3])
    if not (place := Box.between(*edges_of(draft.rect))).clipped(size_of(image)).area:
        return
    recipient = Recipient(image, place)
    fit = recipient.fit(draft.pixels[..., :3] / spread(np.maximum(cover, 1e-3)), cover)
    if not (fit and fit.is_sure):
        return
    relit, weight = carried(recipient, fit, own_tones=True)  # a VAE greys strong colours, which is no part of the light
    weight *= matte[recipient.box.slices] * np.float32(strength)
    ours, theirs = (
        float((np.abs(one - blur(one, 1.5)) * weight).sum()) for one in map(grey, (relit, recipient.pixels))
    )
    if ours >= AS_DETAILED * theirs:
        image[recipient.box.slices][..., :3] = mix(recipient.pixels, relit, weight)

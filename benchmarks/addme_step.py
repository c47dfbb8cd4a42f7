"""A guided step of SD1.5 inpainting at 512 px: plain, with our adapter, and with a transcription of AddMe's formula."""

from types import SimpleNamespace

import common
import torch
from full_size import DEVICE, UNETS, filled, full_size, random, seconds

from scenemate.models.generation.addme_network import AddMe, Sizes
from scenemate.models.generation.card import Card
from scenemate.models.inference.addme_model import with_adapter
from scenemate.models.proof import small_base

STEPS = 3

torch.set_grad_enabled(False)
unet, face = full_size(UNETS["sd15"]), random(1, 257, 1280)
with_adapter(
    SimpleNamespace(denoiser=unet, family=small_base.NAME),
    Card("addme", "SD1.5", "", 512, adapter={"sizes": {}, "face_encoder": ""}),
)
x, time, text, face = (
    random(1, 9, 64, 64).to(unet.dtype),
    torch.tensor([500.0], device=DEVICE),
    random(1, 77, 768).to(unet.dtype),
    face.to(unet.dtype),
)


def step(*branches):
    """The branch with the text and the face, and the one with neither."""
    return [unet(x, time, text, cross_attention_kwargs={"identity": one}).sample for one in branches]


def ours(adapter):
    memory = adapter.remember(face)
    return lambda: step(*(lambda block, features, own=own: adapter(block, features, own) for own in (memory, None)))


def transcribed(adapter):
    """Each call makes the face's keys and values, and the dropped face goes through the network as zeros."""

    def branch(own):
        tokens = adapter.projection(own)
        return lambda block, features: adapter.adapters[block](
            adapter.portraits[block](features), *adapter.adapters[block].to_kv(tokens).chunk(2, dim=2)
        )

    return lambda: step(branch(face), branch(0 * face))


adapters = {
    name: filled(lambda sizes=sizes: AddMe(sizes))
    for name, sizes in (("stage one", Sizes(portrait_layers=0)), ("stage two", Sizes()))
}
jobs = [lambda: step(None, None), *(build(one) for one in adapters.values() for build in (ours, transcribed))]
# In turns, so that a slow minute falls on all of them.
plain, *others = map(min, zip(*([seconds(job)[0] for job in jobs] for _ in range(STEPS)), strict=True))
common.table("Network", "Seconds a step", "Added by ours", "Added by the transcription")
common.row("plain SD1.5", f"{plain:.1f}", "", "")
for name, fast, direct in zip(adapters, others[::2], others[1::2], strict=True):
    common.row(name, f"{fast:.1f}", f"{fast / plain - 1:.0%}", f"{direct / plain - 1:.0%}")

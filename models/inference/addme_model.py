"""AddMe's network in diffusers: a frozen inpainting UNet, a frozen image encoder, and the adapter."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import torch
import transformers
from diffusers.models.attention import BasicTransformerBlock
from diffusers.models.attention_processor import Attention, AttnProcessor2_0

from ..arrays import to_bytes
from ..errors import InputError
from ..generation.addme_network import PORTRAIT_LAYERS, AddMe, Sizes
from ..generation.builtin import BUILT_IN
from ..generation.card import Card
from ..generation.presets import trained_preset
from ..networks.backbones import CLIP, normalised
from ..networks.pretrained import load_pretrained, loading
from .bases import Base
from .diffusion_model import Condition, Predictor
from .objectmate_model import ObjectMateModel


class IdentityAttention(AttnProcessor2_0):
    """Attention to which, in a block's text attention, `identity` adds the face's share."""

    def __init__(self, block: int | None) -> None:
        self.block = block

    def __call__(
        self,
        attn: Attention,
        hidden_states: torch.Tensor,
        encoder_hidden_states: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        identity: Callable[[int, torch.Tensor], torch.Tensor] | None = None,
    ) -> torch.Tensor:
        output = super().__call__(attn, hidden_states, encoder_hidden_states, attention_mask)
        return output if identity is None or self.block is None else output + identity(self.block, hidden_states)


@dataclass(frozen=True, eq=False)
class AddMeModel(ObjectMateModel):
    adapter: AddMe
    face_encoder: Any  # CLIP's image tower; a built-in base has its own

    @property
    def module(self) -> torch.nn.Module:
        return self.adapter

    def to(self, device: torch.device) -> None:
        for part in (self.base, self.adapter, self.face_encoder):
            if part is not None:
                part.to(device)

    @torch.no_grad()
    def encode_reference(self, images: torch.Tensor) -> torch.Tensor:
        if self.face_encoder is None:
            return BUILT_IN[self.card.family].encode_face(images).to(self.base.device)
        # In 8 bits, as ComfyUI gives it.
        pixels = normalised(to_bytes(images.numpy()), CLIP, self.base.device)
        return (
            self.face_encoder(pixels.to(self.face_encoder.dtype), output_hidden_states=True).hidden_states[-2].float()
        )

    def predictor(self, conditions: Sequence[Condition]) -> Predictor:
        text = {"context": torch.stack([one.text["context"] for one in conditions])}
        scenes = torch.stack([one.scene for one in conditions if one.scene is not None])
        faces, memory = [face for one in conditions for face in one.references], None
        if faces or torch.is_grad_enabled():  # every process must reach every parameter
            size = self.card.sizes.face_width
            dropped = torch.zeros_like(faces[0]) if faces else scenes.new_zeros(1, size)
            memory = self.adapter.remember(torch.stack([next(iter(one.references), dropped) for one in conditions]))
        hooks = {"identity": partial(self._identity, memory)}
        return lambda noisy, times: list(
            self._unet(torch.cat([torch.stack(list(noisy)), scenes], 1), times, text, hooks)
        )

    def _identity(self, memory: Any, block: int, features: torch.Tensor) -> torch.Tensor:
        """The adapter stays in float32, beside a base that may not."""
        return self.adapter(block, features.float(), memory).to(features.dtype)


def transformer_blocks(unet: Any) -> list[Any]:
    """In the order that they run, which is not that of `modules`."""
    parts = unet.down_blocks, unet.mid_block, unet.up_blocks
    return [one for part in parts if part for one in part.modules() if isinstance(one, BasicTransformerBlock)]


def with_adapter(base: Base, card: Card, encoder: Any = None) -> AddMeModel:
    """With a new adapter of the card's sizes."""
    blocks = transformer_blocks(base.denoiser.requires_grad_(False))
    if [block.attn2.query_dim for block in blocks] != list(card.sizes.widths):
        raise InputError(f"The adapter does not fit this base. It was trained on {card.base}.")
    for number, block in enumerate(blocks):
        block.attn1.set_processor(IdentityAttention(None))
        block.attn2.set_processor(IdentityAttention(number))
    encoder = encoder or _face_encoder(card.adapter["face_encoder"], base)
    return AddMeModel(base, card, trained_preset(card), AddMe(card.sizes), encoder)


def new_addme_model(base: Base, card: Card, face_encoder: str, stage: int) -> AddMeModel:
    """With the sizes that fit the base and the encoder."""
    encoder, attentions = _face_encoder(face_encoder, base), [one.attn2 for one in transformer_blocks(base.denoiser)]
    own = BUILT_IN.get(base.family)
    width, side = (own.FACE_WIDTH, own.FACE_SIDE) if own else (encoder.config.hidden_size, encoder.config.image_size)
    widths, first = [one.query_dim for one in attentions], attentions[0]
    sizes = Sizes(widths, first.heads, width, first.cross_attention_dim, PORTRAIT_LAYERS * (stage == 2))
    adapter = {"sizes": asdict(sizes), "face_encoder": face_encoder if encoder else base.family, "face_side": side}
    return with_adapter(base, replace(card, adapter=adapter), encoder)


def _face_encoder(name: str, base: Base) -> Any:
    if base.family in BUILT_IN:
        return None
    with loading(name, "For a face encoder, give the folder or the hub's name of a CLIP model with safetensors files."):
        return load_pretrained(transformers.CLIPVisionModel, name, dtype=base.denoiser.dtype)[0].requires_grad_(False)

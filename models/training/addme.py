"""AddMe's network in diffusers: a frozen inpainting UNet, a frozen image encoder, and the adapter."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from typing import Any

import torch
import transformers
from diffusers.models.attention import BasicTransformerBlock
from diffusers.models.attention_processor import Attention, AttnProcessor2_0

from ..errors import InputError
from ..generation import proof
from ..generation.addme import PORTRAIT_LAYERS, AddMe, Sizes
from ..generation.card import PROOF, Card
from ..generation.presets import trained_preset
from ..imaging.pixels import to_bytes
from ..vision.backbones import CLIP, normalised
from .bases import Base
from .network import Condition, Predictor
from .objectmate import ObjectMate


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
class AddMeNetwork(ObjectMate):
    adapter: AddMe
    face_encoder: Any  # CLIP's image tower; the proof base has none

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
            return proof.encode_face(images).to(self.base.device)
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


def addme_network(base: Base, card: Card, encoder: Any = None) -> AddMeNetwork:
    """With a new adapter of the card's sizes."""
    blocks = transformer_blocks(base.denoiser.requires_grad_(False))
    if [block.attn2.query_dim for block in blocks] != list(card.sizes.widths):
        raise InputError(f"The adapter does not fit this base. It was trained on {card.base}.")
    for number, block in enumerate(blocks):
        block.attn1.set_processor(IdentityAttention(None))
        block.attn2.set_processor(IdentityAttention(number))
    encoder = encoder or _face_encoder(card.adapter["face_encoder"], base)
    return AddMeNetwork(base, card, trained_preset(card), AddMe(card.sizes), encoder)


def new_addme_network(base: Base, card: Card, face_encoder: str, stage: int) -> AddMeNetwork:
    """With the sizes that fit the base and the encoder."""
    encoder, attentions = _face_encoder(face_encoder, base), [one.attn2 for one in transformer_blocks(base.denoiser)]
    width, side = (
        (encoder.config.hidden_size, encoder.config.image_size) if encoder else (proof.FACE_WIDTH, proof.FACE_SIDE)
    )
    widths, first = [one.query_dim for one in attentions], attentions[0]
    sizes = Sizes(widths, first.heads, width, first.cross_attention_dim, PORTRAIT_LAYERS * (stage == 2))
    adapter = {"sizes": asdict(sizes), "face_encoder": face_encoder if encoder else PROOF, "face_side": side}
    return addme_network(base, replace(card, adapter=adapter), encoder)


def _face_encoder(name: str, base: Base) -> Any:
    if base.family == PROOF:
        return None
    verbosity = transformers.logging.get_verbosity()
    transformers.logging.set_verbosity_error()  # of a whole CLIP, it would list the text tower as unused
    try:
        encoder, report = transformers.CLIPVisionModel.from_pretrained(
            name, use_safetensors=True, dtype=base.denoiser.dtype, output_loading_info=True
        )
        if report["missing_keys"]:
            raise ValueError("it is no CLIP")
    except Exception as error:  # the hub's client raises other types in each major version
        raise InputError(
            f"The face encoder '{name}' could not be loaded ({type(error).__name__}). Give the folder or the hub's "
            "name of a CLIP model with safetensors files."
        ) from error
    finally:
        transformers.logging.set_verbosity(verbosity)
    return encoder.eval().requires_grad_(False)

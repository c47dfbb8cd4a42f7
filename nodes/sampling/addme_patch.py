"""AddMe's network inside ComfyUI's UNet."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import comfy.conds
import comfy.ldm.modules.attention
import comfy.model_management
import comfy.model_patcher
import torch
from comfy.patcher_extension import WrappersMP

from ...models.errors import InputError
from ...models.generation.addme_network import AddMe, Sizes
from ...models.generation.builtin import BUILT_IN
from ...models.generation.card import Card
from .patching import ForPatchedModel, keep_per_run, once

KEY = "scenemate_face"


@dataclass(frozen=True, eq=False)
class _Face(ForPatchedModel):
    features: torch.Tensor  # 1×tokens×width


def face_conds(face: torch.Tensor, card: Card, clip_vision: Any) -> dict[str, Any]:
    """What a conditioning carries to the patched model."""
    if parts := BUILT_IN.get(card.family):
        features = parts.encode_face(face)
    elif clip_vision is None:
        raise InputError("AddMe needs a clip_vision. Load the one that it was trained with, as a rule CLIP-ViT-H-14.")
    else:
        features = clip_vision.encode_image(face, crop=False).penultimate_hidden_states
    if features.shape[2] != card.sizes.face_width:
        raise InputError(
            f"The clip_vision gives {features.shape[2]} numbers a token, but the adapter takes "
            f"{card.sizes.face_width}. It was trained with {card.adapter['face_encoder']}."
        )
    return {KEY: comfy.conds.CONDConstant(_Face(features))}


def with_addme(model: Any, sizes: Sizes, weights: dict[str, torch.Tensor], strength: float) -> Any:
    """A patched copy. The host loads and offloads the adapter together with it."""
    unet, manager = model.model.diffusion_model, comfy.model_management
    blocks = [one for one in unet.modules() if isinstance(one, comfy.ldm.modules.attention.BasicTransformerBlock)]
    is_inpainting = getattr(unet, "in_channels", 0) == 2 * model.get_model_object("latent_format").latent_channels + 1
    if not is_inpainting or [block.n_heads * block.d_head for block in blocks] != list(sizes.widths):
        raise InputError(
            "The adapter does not fit this model. Load an SD1.5 inpainting checkpoint, as it was trained on."
        )
    with torch.device("meta"):
        adapter = AddMe(sizes)
    dtype = model.model.manual_cast_dtype or model.model.get_dtype()
    try:
        adapter.load_state_dict({name: one.to(dtype) for name, one in weights.items()}, assign=True)
    except RuntimeError:
        raise InputError("The adapter's weights are not those that its file describes. Copy it again.") from None
    patched = model.clone()
    patched.set_additional_models(
        KEY, [comfy.model_patcher.ModelPatcher(adapter, model.load_device, manager.unet_offload_device())]
    )
    keep_per_run(patched)
    patched.remove_wrappers_with_key(WrappersMP.APPLY_MODEL, KEY)
    patched.add_wrapper_with_key(WrappersMP.APPLY_MODEL, KEY, partial(_with_face, adapter, strength))
    return patched


def _with_face(
    adapter: AddMe,
    strength: float,
    executor: Any,
    x: torch.Tensor,
    sigma: torch.Tensor,
    concat: Any,
    text: Any,
    control: Any,
    options: Any,
    **extra: Any,
) -> torch.Tensor:
    face = extra.pop(KEY, None)
    if not strength:
        return executor(x, sigma, concat, text, control, options, **extra)
    # Short of memory, the host leaves plain layers on the CPU. Other nodes may change the UNet's dtype.
    own = next(once(options, adapter, lambda: adapter.to(x.device)).parameters())
    memory = face and once(options, face, lambda: adapter.remember(face.features.to(own)))

    def before(features: torch.Tensor, keys: Any, values: Any, block: dict[str, Any]) -> tuple[Any, Any, Any]:
        block[KEY] = features
        return features, keys, values

    def after(output: torch.Tensor, block: dict[str, Any]) -> torch.Tensor:
        return output + strength * adapter(block["transformer_index"], block.pop(KEY).to(own), memory).to(output)

    patches = options.get("patches", {})
    ours = {
        name: [*patches.get(name, ()), one] for name, one in (("attn2_patch", before), ("attn2_output_patch", after))
    }
    return executor(x, sigma, concat, text, control, options | {"patches": patches | ours}, **extra)

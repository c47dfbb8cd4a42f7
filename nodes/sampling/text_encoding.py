"""A plan's words, and the images that go in with them, through each family's text encoder."""

from dataclasses import dataclass
from typing import Any

import torch

from ...models.errors import InputError
from ...models.generation.plan import Plan
from ...models.generation.presets import Preset
from ..host.stock_nodes import Conditioning, call

NO_TEXT_TOKENS = 512  # Redux's pipeline puts this many zeros where no prompt is given
QWEN_TEXT_WIDTH = 3584


@dataclass(frozen=True, eq=False)
class Models:
    model: Any
    clip: Any
    vae: Any
    style_model: Any = None
    clip_vision: Any = None


def sees_images(preset: Preset) -> bool:
    """Whether the text's encoding changes when the subject is dropped."""
    return preset.form in ("qwen", "insert anything")


def encode_text(text: str | None, plan: Plan, preset: Preset, models: Models) -> Conditioning:
    settings = models.model.model.model_config.unet_config
    wanted = (
        settings.get("context_in_dim")
        or settings.get("context_dim")
        or settings.get("joint_attention_dim", QWEN_TEXT_WIDTH)
    )
    encoded: Conditioning
    if text is None:
        encoded = [[torch.zeros(1, NO_TEXT_TOKENS, wanted), {"pooled_output": torch.zeros(1, settings["vec_in_dim"])}]]
    elif preset.form == "qwen":
        encoded = _with_images(text, plan.references, models.clip)
    else:
        encoded = call("CLIPTextEncode", clip=models.clip, text=text)
    if (width := encoded[0][0].shape[-1]) != wanted:
        raise InputError(
            f"The text encoder gives {width} numbers a token, but this model takes {wanted}. Load the model's own text "
            "encoder, and set the loader's type to its family."
        )
    return encoded if plan.style is None else _with_redux(encoded, plan.style, preset, models)


def _with_images(text: str, images: tuple[torch.Tensor, ...], clip: Any) -> Conditioning:
    """Qwen's encoder sees only the first image of a batch, so each window is encoded by itself."""
    each = [
        call(
            "TextEncodeQwenImageEditPlus",
            clip=clip,
            prompt=text,
            **{f"image{number}": image[index % len(image)][None] for number, image in enumerate(images, 1)},
        )
        for index in range(max(map(len, images), default=1))
    ]
    return [[torch.cat([one[part][0] for one in each]), values] for part, (_, values) in enumerate(each[0])]


def _with_redux(text: Conditioning, image: torch.Tensor, preset: Preset, models: Models) -> Conditioning:
    if models.style_model is None or models.clip_vision is None:
        raise InputError(
            f"{preset.name} needs Redux. Connect style_model (flux1-redux-dev) and clip_vision "
            "(sigclip_vision_patch14_384)."
        )
    seen = call("CLIPVisionEncode", clip_vision=models.clip_vision, image=image, crop="center")
    return call(
        "StyleModelApply",
        conditioning=text,
        style_model=models.style_model,
        clip_vision_output=seen,
        strength=1.0,
        strength_type="multiply",
    )

"""The models that training starts from: a denoiser, with the frozen VAE and text encoder that go with it."""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

import diffusers
import torch
import transformers
from torch.nn import functional

from ..errors import InputError
from ..generation.builtin import BUILT_IN
from ..generation.card import KLEIN
from ..io.tensor_files import Tensors

DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class Base(ABC):
    """Images are B×H×W×3 in 0..1. Latents are float32, and scaled as the denoiser takes them."""

    family: str
    denoiser: Any
    channels: int  # of a latent
    cell: int  # pixels to a side of one of its cells
    prediction = "flow"
    device = torch.device("cpu")

    def to(self, device: torch.device) -> None:
        self.device = device
        self.denoiser.to(device)

    @abstractmethod
    def encode(self, images: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def decode(self, latents: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def encode_text(self, text: str) -> Tensors:
        """`context`, tokens×width, and for SDXL `pooled`."""

    def text_encoders(self) -> list[torch.nn.Module]:
        return []


class Untrained(Base):
    """A built-in base, with random weights."""

    def __init__(self, family: str, width: int) -> None:
        self.family, self.parts = family, BUILT_IN[family]
        self.channels, self.cell, self.prediction = self.parts.CHANNELS, self.parts.CELL, self.parts.PREDICTION
        self.denoiser = diffusers.UNet2DConditionModel(**self.parts.unet_config(width))

    def encode(self, images: torch.Tensor) -> torch.Tensor:
        return self.parts.encode(images).to(self.device)

    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        return self.parts.decode(latents).cpu()

    def encode_text(self, text: str) -> Tensors:
        return {"context": self.parts.encode_text(text)[0].to(self.device)}


class Pretrained(Base):
    def __init__(self, pipeline: Any) -> None:
        self.pipeline, self.vae = pipeline, pipeline.vae

    def to(self, device: torch.device) -> None:
        self.device = device
        self.pipeline.to(device)

    def text_encoders(self) -> list[torch.nn.Module]:
        return [part for name, part in self.pipeline.components.items() if name.startswith("text_encoder") and part]

    @torch.no_grad()
    def encode(self, images: torch.Tensor) -> torch.Tensor:
        """The distribution's mean, as ComfyUI takes it."""
        with torch.autocast(self.device.type, enabled=False):
            return self._scaled(self.vae.encode(2 * images.to(self.device).movedim(3, 1) - 1).latent_dist.mode())

    @torch.no_grad()
    def decode(self, latents: torch.Tensor) -> torch.Tensor:
        pixels = self.vae.decode(self._unscaled(latents.to(self.device, torch.float32))).sample
        return ((pixels + 1) / 2).clamp(0, 1).movedim(1, 3).cpu()

    @abstractmethod
    def _scaled(self, latents: torch.Tensor) -> torch.Tensor: ...

    @abstractmethod
    def _unscaled(self, latents: torch.Tensor) -> torch.Tensor: ...


class StableDiffusion(Pretrained):
    def __init__(self, pipeline: Any, family: str) -> None:
        super().__init__(pipeline)
        self.family, self.denoiser, self.prediction = family, pipeline.unet, pipeline.scheduler.config.prediction_type
        self.channels, self.cell = self.vae.config.latent_channels, pipeline.vae_scale_factor

    @torch.no_grad()
    def encode_text(self, text: str) -> Tensors:
        context, _, *pooled = self.pipeline.encode_prompt(
            text, device=self.device, num_images_per_prompt=1, do_classifier_free_guidance=False
        )
        return {"context": context[0]} | ({"pooled": pooled[0][0]} if pooled else {})

    def _scaled(self, latents: torch.Tensor) -> torch.Tensor:
        return latents * self.vae.config.scaling_factor

    def _unscaled(self, latents: torch.Tensor) -> torch.Tensor:
        return latents / self.vae.config.scaling_factor


class Klein(Pretrained):
    """FLUX.2 folds 2×2 cells of its VAE into one, and normalises each channel."""

    family = KLEIN

    def __init__(self, pipeline: Any) -> None:
        super().__init__(pipeline)
        self.denoiser = pipeline.transformer
        self.channels, self.cell = self.denoiser.config.in_channels, 2 * pipeline.vae_scale_factor

    @torch.no_grad()
    def encode_text(self, text: str) -> Tensors:
        return {"context": self.pipeline.encode_prompt(text, device=self.device)[0][0]}

    def _scaled(self, latents: torch.Tensor) -> torch.Tensor:
        mean, deviation = self._statistics()
        return (functional.pixel_unshuffle(latents, 2) - mean) / deviation

    def _unscaled(self, latents: torch.Tensor) -> torch.Tensor:
        mean, deviation = self._statistics()
        return functional.pixel_shuffle(latents * deviation + mean, 2)

    def _statistics(self) -> tuple[torch.Tensor, torch.Tensor]:
        deviation = (self.vae.bn.running_var + self.vae.config.batch_norm_eps).sqrt()
        return self.vae.bn.running_mean[:, None, None], deviation[:, None, None]


def load_base(name: str, dtype: torch.dtype = torch.float32, width: int = 64) -> Base:
    """`name` is a built-in base of that `width`, a folder in diffusers' layout, or such a model's name on the hub."""
    if name in BUILT_IN:
        return Untrained(name, width)
    if Path(name).is_file():
        raise InputError(
            f"The base {name} is a single file. Give the model's folder in diffusers' layout, or its name."
        )
    for library in (diffusers, transformers):
        library.logging.disable_progress_bar()
    # SDXL's VAE overflows in half precision.
    options = {"use_safetensors": True, "safety_checker": None, "dtype": {"vae": torch.float32, "default": dtype}}
    try:
        try:
            pipeline = diffusers.DiffusionPipeline.from_pretrained(name, **options)
        except OSError:  # SD1.5 inpainting has safetensors files in fp16 alone
            pipeline = diffusers.DiffusionPipeline.from_pretrained(name, variant="fp16", **options)
    except Exception as error:  # the hub's client raises other types in each major version
        raise InputError(
            f"The base '{name}' could not be loaded ({type(error).__name__}: {str(error).splitlines()[0]}). Give a "
            "folder in diffusers' layout with safetensors files, or the name of such a model on the Hugging Face hub."
        ) from error
    kind = type(pipeline).__name__.replace("Inpaint", "")
    if kind == "Flux2KleinPipeline":
        return Klein(pipeline)
    if kind == "StableDiffusionXLPipeline":
        return StableDiffusion(pipeline, "SDXL")
    if kind == "StableDiffusionPipeline" and not pipeline.unet.config.use_linear_projection:  # SD2 has that
        return StableDiffusion(pipeline, "SD1.5")
    raise InputError(f"The base '{name}' is a {kind} of a kind that is not supported. Use SD1.5, SDXL or {KLEIN}.")

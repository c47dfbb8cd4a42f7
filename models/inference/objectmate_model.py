"""ObjectMate's network in diffusers: an unchanged UNet, with its references in a grid or in a cache."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch
from diffusers import EulerDiscreteScheduler
from diffusers.models.attention_processor import Attention, AttnProcessor2_0
from torch.nn import functional

from ..generation.reference_attention import Attended, ReferenceCache, as_input, on_grid, target_cell
from .diffusion_model import Condition, DiffusionModel, Predictor

TIMESTEPS = 1000
SCHEDULE = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}  # SD1.5's and SDXL's

Hook = Callable[[Any, torch.Tensor, torch.Tensor], Attended]


class ReferenceAttention(AttnProcessor2_0):
    """Self-attention whose keys and values go through `references`, which is `ReferenceCache.keep` or `.extend`."""

    def __call__(
        self,
        attn: Attention,
        hidden_states: torch.Tensor,
        encoder_hidden_states: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        references: Hook | None = None,
    ) -> torch.Tensor:
        if references is None or encoder_hidden_states is not None:
            return super().__call__(attn, hidden_states, encoder_hidden_states, attention_mask)
        keys, values, mask = references(attn, attn.to_k(hidden_states), attn.to_v(hidden_states))
        heads = [one.unflatten(2, (attn.heads, -1)).transpose(1, 2) for one in (attn.to_q(hidden_states), keys, values)]
        mixed = functional.scaled_dot_product_attention(heads[0], heads[1], heads[2], mask)
        return attn.to_out[0](mixed.transpose(1, 2).flatten(2))


def set_input_channels(unet: Any, channels: int) -> None:
    """Added channels start at zero, so the network computes what it did before."""
    unet.conv_in.weight = torch.nn.Parameter(as_input(unet.conv_in.weight.detach(), channels).contiguous())
    unet.conv_in.in_channels = channels
    unet.register_to_config(in_channels=channels)


class ObjectMateModel(DiffusionModel):
    @cached_property
    def _signal(self) -> torch.Tensor:
        """At each timestep, the share of the input's variance that is the picture's."""
        return EulerDiscreteScheduler(**SCHEDULE).alphas_cumprod

    def noised(
        self, clean: torch.Tensor, noise: torch.Tensor, level: float
    ) -> tuple[torch.Tensor, float, torch.Tensor]:
        time = min(int(level * TIMESTEPS), TIMESTEPS - 1)
        signal, spread = float(self._signal[time].sqrt()), float((1 - self._signal[time]).sqrt())
        wanted = {"epsilon": noise, "sample": clean, "v_prediction": signal * noise - spread * clean}
        return signal * clean + spread * noise, time, wanted[self.card.prediction]

    def predictor(self, conditions: Sequence[Condition]) -> Predictor:
        text = {name: torch.stack([one.text[name] for one in conditions]) for name in conditions[0].text}
        scenes = [one.scene for one in conditions if one.scene is not None]
        shared = len({tuple(map(id, one.references)) for one in conditions}) == 1
        views = [one.references for one in (conditions[:1] if shared else conditions)]
        grid = self.card.layout == "grid"
        hooks = {"references": self._cache(views, text).extend} if any(views) and not grid else None

        def predict(noisy: Sequence[torch.Tensor], times: torch.Tensor) -> Sequence[torch.Tensor]:
            x = torch.stack(list(noisy))
            references = [torch.stack(own) if own else x[:0] for own in views] if grid else []
            x = torch.cat([x, torch.stack(scenes)], dim=1) if scenes else x
            if grid:
                return list(target_cell(self._unet(on_grid(x, references), times, text)))
            return list(self._unet(x, times, text, hooks))

        return predict

    def denoise(self, predict: Callable[..., torch.Tensor], noise: torch.Tensor, steps: int) -> torch.Tensor:
        scheduler = EulerDiscreteScheduler(**SCHEDULE, prediction_type=self.card.prediction)
        scheduler.set_timesteps(timesteps=[TIMESTEPS - 1 - int(step * (TIMESTEPS / steps)) for step in range(steps)])
        x = noise * (1 + scheduler.sigmas[0] ** 2).sqrt()
        for time in scheduler.timesteps:
            x = scheduler.step(predict(scheduler.scale_model_input(x, time), time), time, x).prev_sample
        return x

    def _cache(self, views: Sequence[Sequence[torch.Tensor]], text: dict[str, torch.Tensor]) -> ReferenceCache:
        cache, latents = ReferenceCache([len(own) for own in views]), torch.stack([one for own in views for one in own])
        no_text = {name: one.new_zeros(len(latents), *one.shape[1:]) for name, one in text.items()}
        x = as_input(latents, self.base.denoiser.config.in_channels)
        self._unet(x, x.new_zeros(len(x)), no_text, {"references": cache.keep})
        return cache

    def _unet(
        self, x: torch.Tensor, times: torch.Tensor, text: dict[str, torch.Tensor], hooks: dict[str, Any] | None = None
    ) -> torch.Tensor:
        unet, added = self.base.denoiser, None
        dtype = unet.conv_in.weight.dtype
        if side := self.card.size_conditioning:
            sizes = torch.tensor([side, side, 0, 0, side, side], device=x.device).expand(len(x), -1)
            added = {"text_embeds": text["pooled"].to(dtype), "time_ids": sizes}
        context = text["context"].to(dtype)
        return unet(x.to(dtype), times, context, added_cond_kwargs=added, cross_attention_kwargs=hooks).sample

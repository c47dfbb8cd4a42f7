"""ObjectMate's network in diffusers: an unchanged UNet, with its references in a grid or in a cache."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import torch
from diffusers import EulerDiscreteScheduler
from diffusers.models.attention_processor import Attention, AttnProcessor2_0
from torch.nn import functional

from ..generation.reference_attention import (
    Attended,
    ReferenceCache,
    as_input,
    attend,
    in_one_pass,
    on_grid,
    target_cell,
)
from ..networks.devices import sent
from .diffusion_model import Condition, DiffusionModel, Predictor

TIMESTEPS = 1000
SCHEDULE = {"beta_start": 0.00085, "beta_end": 0.012, "beta_schedule": "scaled_linear"}  # SD1.5's and SDXL's

Hook = Callable[[Any, torch.Tensor, torch.Tensor], Attended]


class ReferenceAttention(AttnProcessor2_0):
    """Self-attention whose keys and values go through `references`, which is `ReferenceCache.keep` or `.extend`.

    With `counts` instead, the batch holds the targets and then that many references of each, which have no text.
    """

    def __call__(
        self,
        attn: Attention,
        hidden_states: torch.Tensor,
        encoder_hidden_states: torch.Tensor | None = None,
        attention_mask: torch.Tensor | None = None,
        references: Hook | None = None,
        counts: Sequence[int] = (),
    ) -> torch.Tensor:
        if encoder_hidden_states is not None and counts:
            # A text of zeros has values of zeros, so all that a reference gets from it is the last layer's bias.
            output = super().__call__(attn, hidden_states[: len(counts)], encoder_hidden_states, attention_mask)
            return torch.cat([output, attn.to_out[0].bias.to(output.dtype).expand(sum(counts), *output.shape[1:])])
        if encoder_hidden_states is not None or not (references or counts):
            return super().__call__(attn, hidden_states, encoder_hidden_states, attention_mask)
        queries, keys, values = attn.to_q(hidden_states), attn.to_k(hidden_states), attn.to_v(hidden_states)
        if references:
            return attn.to_out[0](attend(queries, *references(attn, keys, values), attn.heads))
        key_runs, value_runs = in_one_pass(keys, counts), in_one_pass(values, counts)
        runs = zip(queries.split([len(run) for run in key_runs]), key_runs, value_runs, strict=True)
        return attn.to_out[0](torch.cat([attend(*run, attn.heads) for run in runs]))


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
        """In cached form, all the pictures must have equally many references."""
        text = _texts(conditions)
        shared = len({tuple(map(id, one.references)) for one in conditions}) == 1
        views = [one.references for one in (conditions[:1] if shared else conditions)]
        grid = self.card.layout == "grid"
        hooks = {"references": self._cache(views, text).extend} if any(views) and not grid else None

        def predict(noisy: Sequence[torch.Tensor], times: torch.Tensor) -> Sequence[torch.Tensor]:
            x = _with_scenes(noisy, conditions)
            if grid:
                references = [torch.stack(own) if own else x[:0] for own in views]
                return list(target_cell(self._unet(on_grid(x, references), times, text)))
            return list(self._unet(x, times, text, hooks))

        return predict

    def predict_once(
        self, conditions: Sequence[Condition], noisy: Sequence[torch.Tensor], times: torch.Tensor
    ) -> Sequence[torch.Tensor]:
        """References of the targets' size join their batch, which gives what the cache would in half the calls."""
        counts = [len(one.references) for one in conditions]
        if self.card.layout != "cached" or not any(counts):
            return super().predict_once(conditions, noisy, times)
        targets, text = _with_scenes(noisy, conditions), _texts(conditions)
        views = as_input(torch.stack([view for one in conditions for view in one.references]), targets.shape[1])
        if "pooled" in text:
            text["pooled"] = functional.pad(text["pooled"], (0, 0, 0, len(views)))
        x, times = torch.cat([targets, views]), functional.pad(times, (0, len(views)))
        return list(self._unet(x, times, text, {"counts": counts})[: len(counts)])

    def denoise(self, predict: Callable[..., torch.Tensor], noise: torch.Tensor, steps: int) -> torch.Tensor:
        scheduler = EulerDiscreteScheduler(**SCHEDULE, prediction_type=self.card.prediction)
        scheduler.set_timesteps(timesteps=[TIMESTEPS - 1 - int(step * (TIMESTEPS / steps)) for step in range(steps)])
        x = noise * (1 + scheduler.sigmas[0] ** 2).sqrt()
        for time in scheduler.timesteps:
            x = scheduler.step(predict(scheduler.scale_model_input(x, time), time), time, x).prev_sample
        return x

    def _cache(self, views: Sequence[Sequence[torch.Tensor]], text: dict[str, torch.Tensor]) -> ReferenceCache:
        cache, latents = ReferenceCache(len(views)), torch.stack([one for own in views for one in own])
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
            sizes = sent(torch.tensor([side, side, 0, 0, side, side]), x.device).expand(len(x), -1)
            added = {"text_embeds": text["pooled"].to(dtype), "time_ids": sizes}
        context = text["context"].to(dtype)
        return unet(x.to(dtype), times, context, added_cond_kwargs=added, cross_attention_kwargs=hooks).sample


def _texts(conditions: Sequence[Condition]) -> dict[str, torch.Tensor]:
    return {name: torch.stack([one.text[name] for one in conditions]) for name in conditions[0].text}


def _with_scenes(noisy: Sequence[torch.Tensor], conditions: Sequence[Condition]) -> torch.Tensor:
    x, scenes = torch.stack(list(noisy)), [one.scene for one in conditions if one.scene is not None]
    return torch.cat([x, torch.stack(scenes)], dim=1) if scenes else x

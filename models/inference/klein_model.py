"""FLUX.2 klein in diffusers: the window and the views follow the noisy picture as further tokens."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from diffusers import FlowMatchEulerDiscreteScheduler
from diffusers.pipelines.flux2.pipeline_flux2_klein import compute_empirical_mu

from ..networks.devices import sent
from .diffusion_model import Condition, DiffusionModel, Predictor

TIMESTEPS = 1000  # the scheduler's; the denoiser counts from 0 to 1
IMAGE_DISTANCE = 10  # between one image and the next, on the first axis of FLUX.2's positions


class KleinModel(DiffusionModel):
    takes_batches = False

    def noised(
        self, clean: torch.Tensor, noise: torch.Tensor, level: float
    ) -> tuple[torch.Tensor, float, torch.Tensor]:
        return torch.lerp(clean, noise, level), level * TIMESTEPS, noise - clean

    def predictor(self, conditions: Sequence[Condition]) -> Predictor:
        """Picture by picture, since windows and views have their own shapes."""
        return lambda noisy, times: list(map(self._velocity, noisy, times, conditions))

    def denoise(self, predict: Callable[..., torch.Tensor], noise: torch.Tensor, steps: int) -> torch.Tensor:
        scheduler = FlowMatchEulerDiscreteScheduler(use_dynamic_shifting=True)
        shift = compute_empirical_mu(noise.shape[2] * noise.shape[3], steps)
        scheduler.set_timesteps(sigmas=np.linspace(1, 1 / steps, steps).tolist(), mu=shift)
        x = noise
        for time in scheduler.timesteps:
            x = scheduler.step(predict(x, time), time, x).prev_sample
        return x

    def _velocity(self, noisy: torch.Tensor, time: torch.Tensor, condition: Condition) -> torch.Tensor:
        denoiser, images, context = self.base.denoiser, (noisy, *condition.references), condition.text["context"]
        places = [_positions(IMAGE_DISTANCE * index, *one.shape[1:], 1) for index, one in enumerate(images)]
        output = denoiser(
            hidden_states=torch.cat([one.flatten(1).T for one in images])[None].to(denoiser.dtype),
            encoder_hidden_states=context[None].to(denoiser.dtype),
            timestep=time[None] / TIMESTEPS,
            img_ids=sent(torch.cat(places), noisy.device),
            txt_ids=sent(_positions(0, 1, 1, len(context)), noisy.device),
        ).sample
        return output[0, : noisy[0].numel()].T.reshape(noisy.shape)


def _positions(image: int, *lengths: int) -> torch.Tensor:
    """Tokens×4: the image, the row, the column and the word."""
    return torch.cartesian_prod(torch.tensor([image]), *map(torch.arange, lengths))

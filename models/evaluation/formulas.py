"""The metrics' arithmetic, on features and pixels."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import cosine_similarity

CLIP_TEMPERATURE = 100  # CLIP's own, as in CLIP-IQA
NEIGHBOURS = 5  # QS's K, which AddMe does not state
MAX_PSNR = 100  # dB; what an untouched background is given
RESAMPLES = 2000


def mean_cosine(vector: torch.Tensor, others: torch.Tensor) -> float:
    return float(cosine_similarity(vector[None], others).mean())


def antonym_score(image: torch.Tensor, texts: torch.Tensor) -> float:
    """CLIP-IQA and CLIP-H: the first prompt's share of a softmax over each pair, averaged over the pairs."""
    cosines = cosine_similarity(image[None], texts).view(-1, 2)
    return float((CLIP_TEMPERATURE * cosines).softmax(1)[:, 0].mean())


def quality_score(vector: torch.Tensor, real: torch.Tensor) -> float:
    """QS: the mean of 1/distance² to the nearest real pictures."""
    squares = (real - vector).square().sum(1).topk(min(NEIGHBOURS, len(real)), largest=False).values
    return float((1 / squares.clamp(min=1e-6)).mean())


def frechet_distance(made: torch.Tensor, real: torch.Tensor) -> float:
    from torchmetrics.image.fid import FrechetInceptionDistance

    given = torch.nn.Identity()
    given.num_features = made.shape[1]  # type: ignore[assignment]
    metric = FrechetInceptionDistance(given)
    metric.update(real, real=True)
    metric.update(made, real=False)
    return max(float(metric.compute()), 0)


def background_psnr(image: np.ndarray, scene: np.ndarray, outside: np.ndarray) -> float:
    """Of uint8 pictures, where the boolean mask is set."""
    from torchmetrics.functional.image import peak_signal_noise_ratio

    differs = outside & (image != scene).any(axis=2)
    if not differs.any():
        return MAX_PSNR
    # Equal pixels add nothing to the error, and are most of a large scene.
    psnr = peak_signal_noise_ratio(
        *(torch.from_numpy(one[differs]).double() for one in (image, scene)), data_range=255.0
    )
    return min(float(psnr) + 10 * float(np.log10(outside.sum() / differs.sum())), MAX_PSNR)


def interval(values: Sequence[float], groups: Sequence[str]) -> tuple[float, float] | None:
    """95% for the mean, by resampling whole groups, such as subjects. One group tells nothing of that."""
    names, members = np.unique(groups, return_inverse=True)
    if len(names) < 2:
        return None
    sums, counts = np.bincount(members, values), np.bincount(members)
    drawn = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), RESAMPLES)
    low, high = np.quantile(drawn @ sums / (drawn @ counts), (0.025, 0.975))
    return float(low), float(high)

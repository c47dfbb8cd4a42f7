"""Where two aligned pictures in the same colours differ by more than a model's noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..pixels import blur, components, grey, grow

# In standard deviations of the noise: what is surely a change, and what counts when it touches one.
SURE, LIKELY = 6.0, 3.0
FLOOR = 0.0008  # the least noise assumed in a smoothed picture; a sixth of a level of 8 bits
EDGE_NOISE = 4e-3  # of the texture's power: a VAE is at least this wrong on strong edges, though the scene has few
MIN_LIGHT = 0.012  # a change of brightness must somewhere be this strong, three levels of 8 bits, to be kept
MIN_STRAY = 0.002  # apart from the subject, change that covers less of the reach than this is the model's noise
GAP = 0.3  # in sizes of the placement: how far a shadow or a reflection may lie from what it belongs to
FAINT_TEXTURE = 0.004  # one level of 8 bits
SMOOTHING = 1.2  # pixels; finer than this, a VAE invents


@dataclass(frozen=True, eq=False)
class Pair:
    original: np.ndarray
    sampled: np.ndarray
    depth: np.ndarray  # the reach's

    @cached_property
    def before(self) -> np.ndarray:
        return blur(self.original, SMOOTHING)

    @cached_property
    def after(self) -> np.ndarray:
        return blur(self.sampled, SMOOTHING)

    @cached_property
    def texture(self) -> np.ndarray:
        """What both pictures have. A model redraws texture, but where only one of them has any, something changed."""
        return np.minimum(*(blur(grey((one - blur(one, 2.0)) ** 2), 3.0) for one in (self.original, self.sampled)))

    @cached_property
    def side(self) -> float:
        """Of a square with the placement's area."""
        return max(float(np.sqrt(np.count_nonzero(self.depth >= 1))), 1)

    @cached_property
    def quiet(self) -> np.ndarray:
        """Pixels that differ by noise alone: those off the placement that differ not much more than the farthest do."""
        size = blur(grey(np.abs(self.after - self.before)), 4.0)
        return (self.depth < 0.9) & (size < 4 * np.median(size[farthest(self.depth, 0.1)]) + MIN_LIGHT)

    @cached_property
    def differs(self) -> np.ndarray:
        return self.score(self.after - self.before)

    @cached_property
    def is_retextured(self) -> np.ndarray:
        was, now = (grey(one - blur(one, 3.0)) for one in (self.original, self.sampled))
        return blur((now - was) ** 2, 3.0) > blur(now * now, 3.0) / 2 + FAINT_TEXTURE**2

    def score(self, difference: np.ndarray, allowance: np.ndarray | float = 0) -> np.ndarray:
        return deviations(difference, self.texture, self.quiet, allowance)


def deviations(
    difference: np.ndarray, texture: np.ndarray, quiet: np.ndarray, allowance: np.ndarray | float = 0
) -> np.ndarray:
    """How far a difference exceeds `allowance`, in standard deviations of its noise."""
    squared = difference * difference
    squared = grey(squared) if squared.ndim == 3 else squared
    return (np.sqrt(squared) - allowance) / np.sqrt(_noise(squared, texture, quiet))


def joined(likely: np.ndarray, sure: np.ndarray, seed: np.ndarray, side: float) -> np.ndarray:
    """The likely parts that touch the `seed`, and the large, sure ones that lead on from it across small gaps."""
    labels, stats = components(likely)
    counts = np.bincount(labels[sure & likely], minlength=len(stats))
    keep = counts >= max(MIN_STRAY * likely.size, 8)
    keep |= (np.bincount(labels[grow(seed, 3)], minlength=len(stats)) > 0) & (counts >= 8)
    keep[0] = False
    found = keep[labels]
    groups, stats = components(grow(found | seed, GAP * side / 2))
    return found & (np.bincount(groups[seed], minlength=len(stats)) > 0)[groups]


def _noise(squared: np.ndarray, texture: np.ndarray, quiet: np.ndarray) -> np.ndarray:
    """The variance to expect of a squared difference at each pixel: a constant, plus a share of the local texture.

    A model redraws fine texture and moves edges a little, so it differs most where the scene is busiest.
    """
    chosen = np.flatnonzero(quiet[::3, ::3])
    if len(chosen) < 64:
        return np.full_like(squared, FLOOR**2)
    errors, textures = squared[::3, ::3].ravel()[chosen], texture[::3, ::3].ravel()[chosen]
    bins = np.array_split(np.argsort(textures), 8)
    # The 68th percentile of a squared normal error is its variance, whatever a minority of outliers does.
    variances = np.array([np.quantile(errors[members], 0.68) for members in bins]) + FLOOR**2
    levels = np.array([np.median(textures[members]) for members in bins])
    (constant, share), *_ = np.linalg.lstsq(np.stack([1 / variances, levels / variances], axis=1), np.ones(8), None)
    return np.float32(max(constant, variances.min() / 2)) + np.float32(max(share, EDGE_NOISE)) * texture


def farthest(depth: np.ndarray, share: float = 0.4) -> np.ndarray:
    """What lies beyond the reach; or, where the reach fills the window, its outer `share`."""
    return depth <= max(0.0, float(np.quantile(depth[::3, ::3], share)))

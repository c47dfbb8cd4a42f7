"""Soft, halo-free edges: an outline is drawn to the photo's own, and the backdrop is taken out of their colour.

The arithmetic runs on the networks' device. Inside, a picture is C×H×W, and a matte 1×H×W.
"""

import numpy as np
import torch
from torch.nn.functional import avg_pool2d, interpolate, pad

from ...arrays import Size, capped, size_of
from ...imaging.pixels import grow, shrink, stretch

WORK_SIDE = 1024
ROUNDS = 4
SMOOTHING = 3e-4  # colour differences with less variance than this are noise, and do not move an edge
TAIL = 0.05  # the weight of farther pixels, which tell the colours in the middle of a wide, blurred edge
CPU = torch.device("cpu")


def soften(image: np.ndarray, outline: np.ndarray, doubt: float, device: torch.device = CPU) -> np.ndarray:
    """A matte from a boolean outline whose edge may be off by `doubt` pixels."""
    size = capped(size_of(image), WORK_SIDE)
    radius = max(2, round(doubt * size[0] / image.shape[1]))
    alpha = stretch(outline.astype(np.float32), size)
    hard = alpha > 0.5
    core = shrink(hard, radius)
    # A strap or a wire has no core, and would dissolve.
    thin = hard & ~grow(core, 2 * radius)
    least, most = np.maximum(core, 0.8 * shrink(thin, 1), dtype=np.float32), grow(hard, radius).astype(np.float32)
    planes = (_planes(one, device) for one in (image, alpha, least, most))
    return guided_matte(*planes, radius=radius)[0].cpu().numpy()


def guided_matte(
    image: torch.Tensor, alpha: torch.Tensor, least: torch.Tensor, most: torch.Tensor, *, radius: int
) -> torch.Tensor:
    """`alpha`, drawn to the edges of a picture that may be larger, and held between `least` and `most`.

    Each round of guided filtering (He et al. 2010) with the sure pixels held is one step towards the closed-form matte.
    """
    guide = _resampled(image, _size(alpha))
    centre = _mean(guide, radius)
    rows = [_mean(guide * guide[c], radius) - centre * centre[c] for c in range(3)]
    for c, row in enumerate(rows):
        row[c] += SMOOTHING
    inverse = [_cross(rows[c - 2], rows[c - 1]) for c in range(3)]
    determinant = _dot(rows[0], inverse[0]).clamp(min=SMOOTHING**3)
    for _ in range(ROUNDS):
        level = _mean(alpha, radius)
        covariance = _mean(guide * alpha, radius) - centre * level
        slope = torch.cat([_dot(row, covariance) for row in inverse]) / determinant
        slope, offset = _mean(slope, radius), _mean(level - _dot(slope, centre), radius)
        # Where the colours tell nothing the filter only blurs, and steepening takes that back.
        alpha = _ramp(_dot(slope, guide) + offset, 0.05, 0.95).clamp(least, most)

    slope, offset, least, most = (_resampled(field, _size(image)) for field in (slope, offset, least, most))
    return _feathered(_ramp(_dot(slope, image) + offset, 0.15, 0.95).clamp(least, most))


def own_colours(image: np.ndarray, matte: np.ndarray, slack: float = 0, device: torch.device = CPU) -> np.ndarray:
    """The subject's colours without the backdrop that shines through its edge. A clean cut-out stays as it is.

    `slack` is how much too opaque the matte may be.
    """
    planes = (_planes(one, device) for one in (image, matte, shrink(matte > 0.98, 2)))
    return unmixed(*planes, slack=slack).permute(1, 2, 0).contiguous().cpu().numpy()


def unmixed(image: torch.Tensor, matte: torch.Tensor, core: torch.Tensor, *, slack: float) -> torch.Tensor:
    """Each edge pixel goes back along the line from the colour inside to the colour behind, as far as it lies on it."""
    reach = max(_size(image)) / 400 + 1
    behind, inside = _nearby(image, (matte < 0.02).float(), 2 * reach), _nearby(image, core, reach)
    towards = behind - inside
    share = _dot(image - inside, towards) / (_dot(towards, towards) + 0.01)
    share = share.clamp(min=0).minimum(1 - matte + slack * _mean(1 - core, 1))
    return (image - towards * share).clamp(0, 1)


def _nearby(image: torch.Tensor, where: torch.Tensor, sigma: float) -> torch.Tensor:
    """The mean colour of the marked pixels around each pixel, and its own where none is near."""
    step = max(round(sigma / 2), 1)
    sums = avg_pool2d(torch.cat([image * where, where]), step, ceil_mode=True)
    radius = max(round(sigma / step - 0.4), 1)
    sums = _mean(_mean(sums, radius), radius)  # three box filters make a bell
    sums = _mean(sums, radius) + TAIL * _mean(sums, 4 * radius)
    sums = interpolate(sums[None], scale_factor=step, mode="bilinear")[0, :, : image.shape[1], : image.shape[2]]
    return (sums[:3] + 1e-5 * image) / (sums[3:] + 1e-5)


def _mean(values: torch.Tensor, radius: int) -> torch.Tensor:
    """A box filter. Sums of shifted planes are several times faster on a processor than torch's pooling."""
    sums = pad(values, (radius,) * 4, mode="replicate")
    for axis in (1, 2):
        first, second, *rest = (sums.narrow(axis, start, values.shape[axis]) for start in range(2 * radius + 1))
        sums = first + second
        for shifted in rest:
            sums += shifted
    return sums.div_((2 * radius + 1) ** 2)


def _feathered(matte: torch.Tensor) -> torch.Tensor:
    """A blur of about half a pixel, against stairs."""
    return matte.lerp(_mean(matte, 1), 0.35).clamp(0, 1)


def _ramp(values: torch.Tensor, low: float, high: float) -> torch.Tensor:
    t = ((values - low) / (high - low)).clamp(0, 1)
    return t * t * (3 - 2 * t)


def _dot(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return (a[:1] * b[:1]).addcmul_(a[1:2], b[1:2]).addcmul_(a[2:], b[2:])


def _cross(a: torch.Tensor, b: torch.Tensor) -> torch.Tensor:
    return torch.stack([a[c - 2] * b[c - 1] - a[c - 1] * b[c - 2] for c in range(3)])


def _resampled(planes: torch.Tensor, size: Size) -> torch.Tensor:
    if size == _size(planes):
        return planes
    return interpolate(planes[None], size[::-1], mode="bilinear", antialias=size[0] < planes.shape[2])[0]


def _size(planes: torch.Tensor) -> Size:
    return planes.shape[2], planes.shape[1]


def _planes(picture: np.ndarray, device: torch.device) -> torch.Tensor:
    return torch.tensor(np.atleast_3d(picture), device=device).permute(2, 0, 1).float().contiguous()

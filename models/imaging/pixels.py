"""Small operations on H×W and H×W×C arrays, which are float32 in 0..1 unless they say otherwise."""

import numpy as np

from ..arrays import Size, size_of, to_float
from ..opencv import cv2
from .box import Box

SPARSE = 0.05  # where less than this share of its neighbours is known, a pixel takes its value from farther off

Edges = tuple[float, float, float, float]  # left, top, right and bottom, which may fall within pixels
Rect = Box | Edges

PAPER = 0.88  # the level of a white thing's face in a product photo


def grey(image: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def visible(part: np.ndarray) -> np.ndarray:
    """A part of a scene, in any samples, as float RGB. What is transparent shows as white paper, whatever it hides."""
    colours = to_float(np.ascontiguousarray(part[..., :3]))
    return colours if part.shape[2] == 3 else colours + (PAPER - colours) * (1 - to_float(part[..., 3:]))


def spread(mask: np.ndarray) -> np.ndarray:
    """A mask on three channels. Arithmetic with it is several times faster than broadcasting over the last axis."""
    return cv2.cvtColor(mask, cv2.COLOR_GRAY2RGB)


def mix(under: np.ndarray, over: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """`over` laid on `under`. Where the weight is 0, the result is `under` to the bit."""
    result = over - under
    result *= spread(weight) if under.ndim == 3 else weight
    result += under
    return result


def ramp(values: np.ndarray, low: float, high: float) -> np.ndarray:
    """Smoothstep: 0 up to `low`, 1 from `high` on."""
    t = np.clip((values - np.float32(low)) / np.float32(high - low), 0, 1)
    return t * t * (3 - 2 * t)


def stretch(field: np.ndarray, size: Size) -> np.ndarray:
    """Resample a mask or a smooth field, with no overshoot and no limit on its values."""
    smaller = size[0] * size[1] < field.shape[0] * field.shape[1]
    return cv2.resize(field, size, interpolation=cv2.INTER_AREA if smaller else cv2.INTER_LINEAR)


def edges_of(rect: Rect) -> Edges:
    return rect.edges if isinstance(rect, Box) else rect


def to_plane(shown: Rect, size: Size) -> np.ndarray:
    """For a picture of `shown` at `size`, the 3×3 matrix that takes a pixel's column and row to its centre."""
    left, top, right, bottom = edges_of(shown)
    across, down = (right - left) / size[0], (bottom - top) / size[1]
    return np.array([[across, 0, left + across / 2], [0, down, top + down / 2], [0, 0, 1]])


def locate(part: Rect, size: Size, shown: Rect) -> Edges:
    """Where `part` of a picture at `size` lies, when the whole picture covers `shown`."""
    left, top, right, bottom = edges_of(shown)
    scale = (right - left) / size[0], (bottom - top) / size[1]
    x0, y0, x1, y1 = (np.multiply(edges_of(part), scale * 2) + (left, top) * 2).tolist()
    return x0, y0, x1, y1


def warp(image: np.ndarray, matrix: np.ndarray, size: Size, cubic: bool = False) -> np.ndarray:
    """A picture of `size` whose every pixel is read from `image` where `matrix` takes it. Edges are repeated."""
    flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_CUBIC if cubic else cv2.INTER_LINEAR)
    return cv2.warpAffine(image, matrix[:2], size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def reframe(field: np.ndarray, shown: Rect, wanted: Rect, size: Size, cubic: bool = False) -> np.ndarray:
    """A picture that covers `shown`, read over `wanted` at `size`."""
    return warp(field, np.linalg.inv(to_plane(shown, size_of(field))) @ to_plane(wanted, size), size, cubic)


def cut(image: np.ndarray, box: Box, mirror: bool = False) -> np.ndarray:
    """The pixels in a box that may overhang the picture. The overhang is mirrored or zero."""
    inside = box.clipped(size_of(image))
    if inside == box:
        return image[box.slices]
    if not inside.area:
        return np.zeros((box.height, box.width, *image.shape[2:]), image.dtype)
    margins = inside.y - box.y, box.bottom - inside.bottom, inside.x - box.x, box.right - inside.right
    return cv2.copyMakeBorder(image[inside.slices], *margins, cv2.BORDER_REFLECT if mirror else cv2.BORDER_CONSTANT)


def blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur whose cost does not grow with `sigma`."""
    step = int(sigma / 2)
    if step < 2:
        side = 2 * int(3 * sigma + 0.5) + 1
        return cv2.GaussianBlur(image, (side, side), sigma, borderType=cv2.BORDER_REFLECT)
    width, height = size_of(image)
    small = stretch(cut(image, Box(0, 0, width + -width % step, height + -height % step), mirror=True),
                    (-(-width // step), -(-height // step)))  # fmt: skip
    small = blur(small, sigma / step)
    return stretch(small, (small.shape[1] * step, small.shape[0] * step))[:height, :width]


def blur_where(image: np.ndarray, weight: np.ndarray, sigma: float, fallback: np.ndarray | float = 0) -> np.ndarray:
    """A blur that draws only on weighted pixels, and tends to `fallback` where none is near."""
    weight = spread(weight) if image.ndim == 3 else weight
    return (blur(image * weight, sigma) + 1e-4 * fallback) / (blur(weight, sigma) + 1e-4)


def carried_in(image: np.ndarray, weight: np.ndarray, sigma: float) -> np.ndarray:
    """The weighted pixels, blurred by `sigma`, and drawn over the gaps between them as smoothly as a membrane."""
    if sigma > max(weight.shape) / 2:
        return blur_where(image, weight, sigma)
    known = spread(weight)
    wider = carried_in(image, weight, 2 * sigma)
    return (blur(image * known, sigma) + SPARSE * wider) / (blur(known, sigma) + SPARSE)


def distance_to(mask: np.ndarray) -> np.ndarray:
    """Each pixel's distance to the nearest set pixel of a boolean mask."""
    return cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 5)


def grow(mask: np.ndarray, radius: float) -> np.ndarray:
    """A boolean mask dilated by a disc."""
    if radius > 4:
        return distance_to(mask) <= radius
    side = 2 * round(radius) + 1
    return cv2.dilate(mask.view(np.uint8), cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side))).view(bool)


def shrink(mask: np.ndarray, radius: float) -> np.ndarray:
    return ~grow(~mask, radius)


def components(mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Labels of a boolean mask's connected parts, 0 elsewhere, and x, y, width, height and area for each label."""
    _, labels, stats, _ = cv2.connectedComponentsWithStats(np.ascontiguousarray(mask).view(np.uint8))
    return labels, stats


def filled(mask: np.ndarray) -> np.ndarray:
    """A boolean mask with the holes that it encloses closed."""
    labels, _ = components(np.pad(~mask, 1, constant_values=True))
    return labels[1:-1, 1:-1] != labels[0, 0]

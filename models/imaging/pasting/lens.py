"""A photo's grain, and its defocus at one place; and a cut-out that is given both."""

from functools import cache
from math import sqrt

import numpy as np

from ...arrays import size_of
from ...opencv import cv2
from ..box import Box
from ..pixels import blur, grey, spread, stretch, visible

PATCH, PATCHES = 16, 20  # grain is read on so many patches a side
CALM = 0.06  # the share of them that is taken to show nothing but grain
EVEN = 0.6  # in plain grain, the energy of the calmest patches over that of the calmest quarter
UNSEEN, MAX_GRAIN = 0.002, 0.05  # deviations, in levels
COARSE = 0.8  # in pixels: the blur of grain's coarse part, which demosaicing and JPEG leave
OPPONENT = (np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])).astype(np.float32)
FINE, WIDE = 1.0, 2.2  # an edge's steepness is compared at these two blurs (Zhuo and Sim 2011)
UNDER_READ = 1.3  # that rule is for steps, and reads too little on the lines and textures of real photos
SHARP = 0.5  # the blur of a photo that is in focus
FAINT = 0.006  # in levels a pixel: a gentler slope is shading
MIN_EDGES = 40
MAX_DEFOCUS = 0.02  # in sizes of the subject. Softer edges are those of shadows


def grain_of(image: np.ndarray, where: np.ndarray | None = None) -> np.ndarray:
    """2×3: the variance of its fine and of its coarse grain, in brightness and on two axes of colour."""
    width, height = size_of(image)
    tops, lefts = (np.linspace(0, side - PATCH, min(side // PATCH, PATCHES)).astype(int) for side in (height, width))
    boxes = [Box(left, top, PATCH, PATCH) for top in tops for left in lefts]
    patches = np.array([visible(image[box.slices]) for box in boxes if where is None or where[box.slices].all()])
    if len(patches) >= 8:
        level = patches.mean(axis=(1, 2, 3))
        patches = patches[(level > 0.04) & (level < 0.92)]  # black and white have had their grain clipped
    if len(patches) < 8:
        return np.zeros((2, 3))
    energy = _energies(cv2.transform(patches.reshape(-1, PATCH, 3), OPPONENT).reshape(patches.shape))
    calm = energy[np.argsort(energy[:, 1, 0])[: max(round(CALM * len(energy)), 4)]].mean(axis=0)
    # Grain is the same all over, while the calmest of a lawn's patches is far calmer than the next.
    lowest, low = np.quantile(energy[:, 0, 0], (0.03, 0.25))
    calm *= np.clip(lowest / (EVEN * low + 1e-12), 0.25, 1)
    each = _unit_energies()
    # Coarse grain with no fine grain beside it is the texture of things.
    fine, coarse = np.linalg.solve(each, calm).clip(0)
    variance = np.stack([fine, np.minimum(coarse, 6 * calm[0] / each[0, 0])])
    return variance * min(1, 3 * MAX_GRAIN**2 / (variance[:, 0].sum() + 1e-12))


def grained(cutout: np.ndarray, grain: np.ndarray, seed: int) -> np.ndarray:
    """A premultiplied cut-out with what it lacks of the grain."""
    matte, random = np.ascontiguousarray(cutout[..., 3]), np.random.default_rng(seed)
    if grain.max() < UNSEEN**2:
        return cutout
    lacking = np.sqrt((grain - grain_of(cutout, matte > 0.99)).clip(0)).astype(np.float32)
    noise = cv2.transform(_noise(size_of(matte), 0, random), OPPONENT.T * lacking[0])
    noise += cv2.transform(_noise(size_of(matte), 1, random), OPPONENT.T * lacking[1])
    for rows in (slice(top, top + PATCH) for top in range(0, len(matte), PATCH)):  # in place, since it may be huge
        cover = spread(matte[rows])
        noise[rows] = np.clip(cutout[rows, :, :3] + noise[rows] * cover, 0, cover)
    return np.dstack([noise, matte])


def defocus_at(scene: np.ndarray, place: Box) -> float:
    """The scene's blur at the place, in pixels. What lies beside a subject's feet is as far away as it is."""

    def between(top: float, bottom: float) -> float:
        band = Box.between(place.x - columns, top, place.right + columns, bottom).clipped(size_of(scene))
        return _edge_blur(grey(visible(scene[band.slices]))) if band.area else 0

    rows, columns = np.clip(0.1 * place.height, 16, 120), np.clip(1.5 * place.width, 100, 400)
    feet = min(place.bottom, scene.shape[0])
    found = between(feet - 1.2 * rows, feet + 0.8 * rows)
    if found > SHARP:
        # Reflections and veins in a floor are soft by nature. If what stands just behind is sharp, so is the place.
        found = min(found, between(feet - 8 * rows, feet - rows) or found)
    defocus = UNDER_READ * found + min(found, 0.35)
    return defocus if defocus <= max(MAX_DEFOCUS * sqrt(place.area), 4) else 0


def defocused(cutout: np.ndarray, wanted: float, enlargement: float) -> np.ndarray:
    """A premultiplied cut-out with clear margins, made as soft as `wanted` unless enlarging has done that."""
    variance = wanted**2 - (SHARP * max(enlargement, 1)) ** 2
    return blur(cutout, sqrt(variance)) if variance > 0.1 else cutout


def _edge_blur(picture: np.ndarray) -> float:
    """The Gaussian blur of a grey picture's sharper edges, or 0 if it has too few."""
    if min(picture.shape) < 8:
        return 0
    fine, wide = (cv2.magnitude(*np.gradient(blur(picture, sigma))) for sigma in (FINE, WIDE))
    noise = float(np.median(np.abs(cv2.Laplacian(picture, -1)))) / 3
    edges = (fine >= cv2.dilate(fine, np.ones((3, 3))) * 0.97) & (wide > max(0.5 * noise, FAINT)) & (fine > wide)
    edges &= wide >= cv2.dilate(wide, np.ones((3, 3))) * 0.9
    found = 0.0
    # The edge of one soft shadow, or of the table, is no proof.
    if edges.sum() >= MIN_EDGES and (stretch(edges.astype(np.float32), (10, 3)) > 0).mean() > 0.4:
        ratio = float(np.quantile(fine[edges] / wide[edges], 0.7)) ** 2
        found = sqrt(max((WIDE**2 - ratio * FINE**2) / (ratio - 1) - 0.33, 0.01))  # 0.33: a central difference's own
    if 0 < found < 1.5:
        return found
    # A wide blur is measured better on half the pixels.
    halved = _edge_blur(stretch(picture, (picture.shape[1] // 2, picture.shape[0] // 2)))
    return sqrt(max(4 * halved**2 - 0.25, 0)) or found


def _noise(size: tuple[int, int], is_coarse: int, random: np.random.Generator) -> np.ndarray:
    """h×w×3, with a variance of 1."""
    noise = random.standard_normal((size[1], size[0], 3), np.float32)
    if is_coarse:
        noise = blur(noise, COARSE)
        noise *= np.float32(2 * sqrt(np.pi) * COARSE)
    return noise


@cache
def _unit_energies() -> np.ndarray:
    """2×2: those of fine grain in the first column, and of coarse grain in the second."""
    samples = (_noise((PATCH, 64 * PATCH), part, np.random.default_rng(0)) for part in (0, 1))
    return np.stack([_energies(one.reshape(-1, PATCH, PATCH, 3)).mean(axis=(0, 2)) for one in samples], axis=1)


def _energies(patches: np.ndarray) -> np.ndarray:
    """N×2×3: the mean square of the finest detail, and of that twice its size. Plain slopes have none."""
    halved = stretch(patches.reshape(-1, PATCH, 3), (PATCH // 2, len(patches) * PATCH // 2))
    halved = halved.reshape(-1, PATCH // 2, PATCH // 2, 3)
    return np.stack([(np.diff(np.diff(one, 2, 1), 2, 2) ** 2).mean(axis=(1, 2)) for one in (patches, halved)], axis=1)

"""Stitch trials with a known answer: draw an object and its shadow, spoil the window as a model would, and score."""

from dataclasses import dataclass

import cv2
import numpy as np
import torch

from scenemate.models.arrays import resize
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.imaging.pixels import mix

from .photos import load

TARGETS = {"floor": 50, "object": 38, "shadow": 35}  # dB


@dataclass(frozen=True)
class Trial:
    scene: np.ndarray
    truth: np.ndarray
    placement: np.ndarray
    alpha: np.ndarray
    shade: np.ndarray


def batch(array):
    return torch.from_numpy(np.ascontiguousarray(array, np.float32))[None]


def psnr(a, b):
    return float(-10 * np.log10(np.mean((a - b) ** 2) + 1e-12))


def draw(scene, surface, rng, side=None):
    """An oval with the given surface, somewhere on the scene, and a soft shadow beside it."""
    height, width = scene.shape[:2]
    side = side or int(min(height, width) * rng.uniform(0.2, 0.35))
    x, y = (int(rng.uniform(0.15, 0.85) * (limit - side)) for limit in (width, height))
    placement = np.zeros((height, width), np.float32)
    placement[y : y + side, x : x + side] = 1

    def oval(centre, axes, sigma):
        shape = np.zeros((height, width), np.float32)
        cv2.ellipse(shape, tuple(map(int, centre)), tuple(map(int, axes)), 0, 0, 360, 1.0, -1)
        return cv2.GaussianBlur(shape, (0, 0), sigma)

    alpha = oval((x + side / 2, y + side / 2), (side * 0.36, side * 0.46), 0.8)
    shade = oval((x + side * rng.uniform(0.3, 0.7), y + side * 0.93), (side * 0.45, side * 0.12), side * 0.04)
    shade *= rng.uniform(0.3, 0.6)
    colour = np.zeros_like(scene)
    colour[y : y + side, x : x + side] = cv2.resize(surface, (side, side), interpolation=cv2.INTER_AREA)
    truth = scene * (1 - shade[..., None]) * (1 - alpha[..., None]) + colour * alpha[..., None]
    return Trial(scene, truth, placement, alpha, shade)


def spoil(image, rng, redraw=False, noise=0.008):
    """Up to 8 px of shift, 3% of zoom and 8% of tint, with gamma, a light gradient, blur and noise."""
    height, width = image.shape[:2]
    if redraw:
        smooth = cv2.GaussianBlur(image, (0, 0), 2.0)
        strength = np.sqrt(cv2.GaussianBlur(((image - smooth) ** 2).mean(axis=2), (0, 0), 6.0))
        grain = cv2.GaussianBlur(rng.standard_normal((height, width), np.float32), (0, 0), 0.8)
        grain -= cv2.GaussianBlur(grain, (0, 0), 2.0)
        image = np.where(redraw[0][..., None], image, smooth + (grain / grain.std() * strength)[..., None])
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, 1 + rng.uniform(-0.03, 0.03))
    matrix[:, 2] += rng.uniform(-8, 8, 2)
    image = cv2.warpAffine(image, matrix, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)
    across, down = np.linspace(-1, 1, width)[None, :, None], np.linspace(-1, 1, height)[:, None, None]
    gradient = 1 + rng.uniform(-0.04, 0.04) * across + rng.uniform(-0.04, 0.04) * down
    image = image.clip(0, 1) ** rng.uniform(0.9, 1.1) * (1 + rng.uniform(-0.08, 0.08, 3)) * gradient
    image = cv2.GaussianBlur(image.astype(np.float32), (0, 0), rng.uniform(0.4, 1.0))
    return (image + noise * rng.standard_normal(image.shape, np.float32)).clip(0, 1)


def run(trial, rng, upscale=1, redraw=False, vae=None, resolution=1024, **spoiling):
    """The window of the clean scene, the spoiled window of the true picture, and the stitched result.

    With a `vae`, that alone spoils it.
    """
    placement = batch(trial.placement)
    window = crop_window(batch(trial.scene), placement, resolution=resolution)
    sampled = window.cropped(trial.truth[None], "image")[0].numpy()
    on_object = window.cropped(trial.alpha[None], "mask")[0].numpy() > 0.01
    sampled = vae(sampled) if vae else spoil(sampled, rng, redraw and [on_object], **spoiling)
    if upscale != 1:
        sampled = cv2.resize(sampled, None, fx=upscale, fy=upscale, interpolation=cv2.INTER_CUBIC).clip(0, 1)
    return window, sampled, stitch(window, batch(sampled))


def pasted_back(trial, window, sampled):
    """What a crop-and-stitch without correction gives: the window, feathered in over the reach."""
    frame, result = window.crops[0].frame, trial.scene.copy()
    weight = cv2.resize(cv2.GaussianBlur(window.reach[0].numpy(), (0, 0), max(window.size) / 64), frame.size)
    result[frame.slices] = mix(result[frame.slices], resize(sampled, frame.size), weight)
    return result


def score(trial, image):
    """PSNR against the true picture on the floor within the reach, on the object, and in the shadow."""
    side = np.sqrt(trial.placement.sum())
    in_reach = cv2.distanceTransform((trial.placement == 0).astype(np.uint8), cv2.DIST_L2, 5) < side / 2
    clear = trial.alpha < 0.001
    parts = {
        "floor": in_reach & clear & (trial.shade < 0.005),
        "object": trial.alpha > 0.5,
        "shadow": clear & (trial.shade > 0.02),
    }
    return {name: psnr(image[where], trial.truth[where]) for name, where in parts.items()}


def painted(window, colour=(0.95, 0.1, 0.1)):
    """The window with its placement filled in, as the simplest of models would return it."""
    return torch.lerp(window.image, torch.tensor(colour, dtype=torch.float32), window.mask[..., None])


def on_photos(data, seed, **options):
    """A scored trial on each of the test scenes, with a piece of a subject photo as the object."""
    surfaces = sorted((data / "subjects").glob("*/00.jpg"))
    for index, file in enumerate(sorted((data / "scenes").glob("*.jpg"))):
        rng, surface = np.random.default_rng(100 * seed + index), load(surfaces[(index + seed) % len(surfaces)])
        third = len(surface) // 3
        trial = draw(load(file), surface[third:-third, third:-third], rng)
        yield trial, *run(trial, rng, **options)

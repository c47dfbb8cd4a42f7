"""The softness that a VAE or a resampling added, measured on the scene's own edges and taken off the subject."""

from dataclasses import dataclass

import numpy as np

from ...opencv import cv2
from ..pixels import blur, ramp

SIGMAS = np.arange(0, 1.2, 0.05)  # the blurs that are tried, in pixels
MOST_BLUR, RESAMPLING = 1.1, 0.35  # of a VAE, in the model's pixels; and of the way there and back, in the scene's
PATCH = 16
EDGE_PATCHES = 128
RELATED = 0.85  # patches that correlate less say nothing about blur
FAITHFUL = 0.95  # where blur explains less of the edges' detail, they were redrawn, and the subject may well be sharp
AS_SOFT = 0.1, 0.6  # of the background's loss of sharpness: a subject with less is left, and with more restored
MAX_BOOST = 2.6  # no frequency is raised more than this
FREQUENCY = 2 * np.pi * np.hypot(*np.meshgrid(np.fft.fftfreq(PATCH), np.fft.fftfreq(PATCH)))  # radians a pixel
OPPONENT = np.array([[1, 1, 1], [1, 0, -1], [1, -2, 1]]) / np.sqrt([[3], [2], [6]])  # brightness and two colour axes
GREY_NOISE = 0.45  # the share of a channel's noise power that is left in the grey picture


@dataclass(frozen=True, eq=False)
class Focus:
    sigma: float = 0  # of the nearest Gaussian blur
    boost: np.ndarray | None = None  # for each frequency of a patch, the factor that undoes the blur
    noise: np.ndarray | float = 0  # its power at each frequency

    def restored(self, image: np.ndarray) -> np.ndarray:
        """Wiener's inverse of the blur: a frequency is raised only as far as the picture has more there than noise."""
        if self.boost is None or min(image.shape[:2]) < PATCH:
            return image
        planes = []
        # Brightness is never smoothed, since its grain may be the subject's own texture.
        for plane, least in zip(cv2.split(cv2.transform(image, OPPONENT)), (1, 0.3, 0.3), strict=True):
            patches = _patches(_detail(plane))
            power = _mean(np.abs(_spectra(patches[:: len(patches) // EDGE_PATCHES + 1])) ** 2)
            response = np.clip(self.boost * (1 - self.noise / (GREY_NOISE * power + 1e-12)), least, MAX_BOOST)
            response = np.where(FREQUENCY < 0.6, self.boost.clip(1, 1.1), response)
            response[0, 0] = 1
            kernel = np.fft.fftshift(np.fft.ifft2(response).real)
            planes.append(cv2.filter2D(plane, -1, kernel, borderType=cv2.BORDER_REFLECT))
        return cv2.transform(cv2.merge(planes), OPPONENT.T)

    def softened(self, image: np.ndarray, scale: float) -> np.ndarray:
        """The blur, put on a picture with `scale` times the resolution that it was measured at."""
        share = (self.sigma * scale) ** 2 / 4  # two passes of three taps: a sampled Gaussian this narrow does nothing
        three = np.array([share, 1 - 2 * share, share])
        taps = np.convolve(three, three)
        return cv2.sepFilter2D(image, -1, taps, taps, borderType=cv2.BORDER_REFLECT)


def find_focus(original: np.ndarray, sampled: np.ndarray, depth: np.ndarray, scale: float) -> Focus:
    """Compare aligned grey pictures away from the placement. `depth` is the reach's.

    The model worked with `scale` pixels to one of theirs.
    """
    free = depth < 0.8
    usable = np.flatnonzero(_patches(free).all(axis=(1, 2)))
    if len(usable) < 8:
        return Focus()
    before, after = (_patches(_detail(image))[usable] for image in (original, sampled))
    order = np.argsort(np.einsum("nij,nij->n", before, before))
    edges, calm = order[-EDGE_PATCHES:], order[: min(len(order) // 4, EDGE_PATCHES)]
    was, now = _spectra(before[edges]), _spectra(after[edges])

    # Correlation after each trial blur. It is blind to contrast, and noise lowers all trials alike.
    passed = np.exp(-((FREQUENCY * SIGMAS[:, None, None]) ** 2) / 2)
    shared, power = (was * now.conj()).real, np.abs(now) ** 2
    energy = np.einsum("sij,nij->sn", passed**2, np.abs(was) ** 2) * power.sum(axis=(1, 2))
    likeness = np.einsum("sij,nij->sn", passed, shared) / np.sqrt(energy + 1e-18)
    related = likeness.max(axis=0) > RELATED
    if related.sum() < 8:
        return Focus()
    trial = int(np.median(likeness[:, related].argmax(axis=0)))

    sigma = float(SIGMAS[trial])
    if sigma > np.hypot(MOST_BLUR / scale, RESAMPLING):  # the model itself has softened the background
        return Focus(sigma)

    noise = _mean(np.abs(_spectra(after[calm]) - _spectra(before[calm]) * passed[trial]) ** 2) + 1e-9
    shared, power = _mean(shared[related]), np.maximum(_mean(power[related]) - noise, 0)
    middle = (FREQUENCY > 1) & (FREQUENCY < 2)
    explained = shared**2 / (_mean(np.abs(was[related]) ** 2) + 1e-12)
    if not trial or explained[middle].sum() < FAITHFUL * power[middle].sum():
        return Focus(sigma)
    # The least-squares inverse on the edges; at frequencies where they are weak, the Gaussian's.
    low = FREQUENCY < 0.6
    contrast = max((shared * passed[trial])[low].sum() / (power[low].sum() + 1e-12), 0.5)
    boost = (shared / contrast + noise * np.minimum(1 / passed[trial], MAX_BOOST)) / (power + noise)
    # A model may blur the background alone. The subject is sharpened only as far as it is itself softer than the scene.
    sharp, soft, own = _acutance(original, free), _acutance(sampled, free), _acutance(sampled, depth >= 1)
    share = float(ramp(np.array((sharp - own) / max(sharp - soft, 1e-3)), *AS_SOFT))
    return Focus(sigma, 1 + share * (boost - 1), noise) if share else Focus(sigma)


def _acutance(image: np.ndarray, where: np.ndarray) -> float:
    """How much steeper the sharpest of the strong edges are than their blurred selves."""
    fine, coarse = (
        cv2.magnitude(*(cv2.Scharr(one, cv2.CV_32F, *order) for order in ((1, 0), (0, 1))))[where]
        for one in (image, blur(image, 1.2))
    )
    if not len(coarse):
        return 0
    strong = coarse >= np.quantile(coarse[::5], 0.95)
    return float(np.quantile(fine[strong] / (coarse[strong] + 1e-3), 0.9))


def _detail(image: np.ndarray) -> np.ndarray:
    return image - blur(image, 2.0)


def _patches(image: np.ndarray) -> np.ndarray:
    rows, columns = image.shape[0] // PATCH, image.shape[1] // PATCH
    tiles = image[: rows * PATCH, : columns * PATCH].reshape(rows, PATCH, columns, PATCH)
    return tiles.swapaxes(1, 2).reshape(-1, PATCH, PATCH)


def _spectra(patches: np.ndarray) -> np.ndarray:
    return np.fft.fft2(patches * np.outer(np.hanning(PATCH), np.hanning(PATCH)))


def _mean(spectra: np.ndarray) -> np.ndarray:
    """The mean over patches, and over the mirror images and quarter turns that a blur cannot tell apart."""
    mean = spectra.mean(axis=0)
    mean = mean + np.roll(mean[::-1], 1, axis=0)
    return (mean + mean.T) / 4

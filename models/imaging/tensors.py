"""The door for tensors: every layout that nodes really send becomes one kind of array."""

import numpy as np
import torch

from ..arrays import Size, size_of, split_alpha, to_float
from ..errors import InputError
from ..io.photo import Photo
from ..io.reading import check_size

PLACEHOLDER = (64, 64)  # the size of the blank mask that Load Image gives for a file with no alpha
SAME_SHAPE = 0.03  # aspects this close are one picture: rounding sides to multiples of 16 or 32 moves them as far


def image_batch(image: torch.Tensor, role: str) -> np.ndarray:
    """B×H×W×3, or ×4 with alpha. It shares the tensor's memory where it can, so never write to it."""
    array = _array(image)
    if array.ndim == 2 or (array.ndim == 3 and array.shape[2] > 4):
        array = array[..., None]
    if array.ndim == 3:
        array = array[None]
    if array.ndim == 5:  # a video VAE's frames
        array = array.reshape(-1, *array.shape[2:])
    if array.ndim != 4 or not 1 <= array.shape[3] <= 4 or not array.size:
        raise InputError(f"The {role} has shape {tuple(image.shape)}. An image is batch × height × width × channels.")
    check_size(array.shape[2], array.shape[1], f"The {role}")
    return to_float(in_colour(array))


def scene_batch(scene: torch.Tensor | Photo) -> np.ndarray:
    """The same for a scene, except that a photo stays in its own samples."""
    return in_colour(scene.pixels)[None] if isinstance(scene, Photo) else image_batch(scene, "scene")


def in_colour(array: np.ndarray) -> np.ndarray:
    """With grey on three channels."""
    return np.ascontiguousarray(array[..., [0, 0, *range(array.shape[-1])]] if array.shape[-1] < 3 else array)


def colour_batch(image: torch.Tensor, role: str) -> list[np.ndarray]:
    """Each image as H×W×3."""
    return [np.ascontiguousarray(split_alpha(one)[0]) for one in image_batch(image, role)]


def mask_batch(mask: torch.Tensor, role: str) -> np.ndarray:
    """B×H×W, from two to four dimensions, with the channel first or last."""
    array = _array(mask)
    if array.ndim == 4:
        array = array[..., 0] if array.shape[3] <= 4 else array[:, 0]
    if array.ndim == 3 and array.shape[2] == 1 and array.shape[0] > 1:
        array = array[..., 0]
    if array.ndim == 2:
        array = array[None]
    if array.ndim != 3 or not array.size:
        raise InputError(f"The {role} has shape {tuple(mask.shape)}. A mask is batch × height × width.")
    check_size(array.shape[2], array.shape[1], f"The {role}")
    return array.astype(np.float32, copy=False) if array.dtype.kind == "f" else to_mask(array)


def to_mask(samples: np.ndarray) -> np.ndarray:
    """Booleans, zeros and ones, or 8- and 16-bit levels as floats in 0..1."""
    return np.divide(samples, max(int(samples.max()), 1), dtype=np.float32)


def is_placeholder(mask: np.ndarray) -> bool:
    return size_of(mask) == PLACEHOLDER and not mask.any()


def check_aspect(size: Size, wanted: Size, role: str, other: str, tolerance: float = SAME_SHAPE) -> None:
    """Two pictures may differ in size, as long as scaling one onto the other distorts nothing."""

    def same_shape(width: int, height: int) -> bool:
        wider = width * wanted[1] / (height * wanted[0])
        return max(wider, 1 / wider) - 1 <= tolerance + 1e-3

    swapped = size != wanted and size[::-1] == wanted
    if same_shape(*size) and not swapped:
        return
    sizes = f"The {role} is {size[0]}×{size[1]} but the {other} is {wanted[0]}×{wanted[1]}"
    if same_shape(*size[::-1]):
        raise InputError(
            f"{sizes}: width and height are swapped. The likely cause is rotation (EXIF orientation) that was applied "
            "to only one of them. Rotate it to match."
        )
    raise InputError(f"{sizes}, another aspect ratio. Make the {role} from this {other}, or crop them alike.")


def batch_length(**counts: int) -> int:
    """The length of batches that go together, where a single item serves for all."""
    length = max(counts.values())
    if any(count not in (1, length) for count in counts.values()):
        stated = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in counts.items() if count > 1)
        raise InputError(f"The batches don't pair up: {stated}. Give one of a kind, or as many as the others.")
    return length


def _array(tensor: torch.Tensor) -> np.ndarray:
    tensor = tensor.detach().cpu()
    return (tensor.float() if tensor.is_floating_point() else tensor).numpy()

"""DINOv2, SAM 2.1, DETR, the face models and other encoders, behind calls on plain arrays.

Each is read from disk on first use, and then shared by all `Networks` of the process that have the same residence.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..arrays import Size, resize, size_with_area, stacked
from ..errors import MissingModelError
from ..io.disk_cache import DiskCache
from .backbones import IMAGENET, Backbone, load_backbone, normalised
from .devices import default_device, fast_dtype
from .download import Release
from .face_models import FaceDetector, FaceEncoder
from .folding import fold_batch_norms, shorten_products
from .pretrained import load_own
from .residence import Residence, Summon
from .weights import DETECTOR, ENCODER, OUTLINER, default_folders, find_face_model, find_weights

GRID = 32  # DINOv2 patches a side
PATCH = 14
FOR_SAM = "transformers>=4.56"  # ComfyUI accepts older ones, and install.py upgrades nothing
SAM_SIDE = 1024
SAM_STRIDES = 4, 8, 16  # of its three levels of features
DETR_SIDE = 448  # a third of the pixels that it was trained on; it then misses only what is too small to be a view
CORNERS = (2, 3)  # SAM's labels for a box's first and last corner; 1 is a point on the thing, 0 one off it
KEPT_BACKBONES = 2  # they may be gigabytes each

Prompt = Sequence[tuple[float, float, int]]  # x and y in 0..1, and a label
# A picture's boxes: their edges in 0..1, how sure DETR is that each is any object at all, and their classes.
Guesses = tuple[torch.Tensor, torch.Tensor, list[str]]


class Networks:
    def __init__(
        self,
        folders: Sequence[Path] = (),
        device: torch.device | None = None,
        residence: Residence | None = None,
        cache: DiskCache | None = None,
    ) -> None:
        """A `residence` brings its own device. The `cache` keeps the outlines that are found with them."""
        device = device or default_device()
        self.folders = list(folders) or default_folders()
        self.residence = residence or Residence(device, fast_dtype(device))
        self.device = self.residence.device
        self.cache = cache or DiskCache.default()

    def features(self, image: np.ndarray, grid: int = GRID) -> torch.Tensor:
        """`grid`² × 384 unit vectors, one for each patch of the picture squeezed to a square."""
        return self.tokens(resize(image, (grid * PATCH, grid * PATCH))[None])[0, 1:]

    def tokens(self, images: np.ndarray) -> torch.Tensor:
        """DINOv2's unit vectors for a batch of pictures: the class token, then the patches."""
        return self.tokens_on_device(images).cpu()

    def tokens_on_device(self, images: np.ndarray) -> torch.Tensor:
        encoder = self._summoned(ENCODER)
        with self._running():
            tokens = encoder(normalised(images, IMAGENET, self.device)).last_hidden_state
        return torch.nn.functional.normalize(tokens.float(), dim=2)

    def detect(self, image: np.ndarray) -> Guesses:
        return self.detect_each([image])[0]

    def detect_each(self, images: Sequence[np.ndarray]) -> list[Guesses]:
        """DETR's guesses for each picture. Pictures of about one shape make one batch."""
        detector, guesses = self._summoned(DETECTOR), {}
        sizes = [size_with_area(one.shape[1] / one.shape[0], DETR_SIDE**2, 32) for one in images]
        for size in dict.fromkeys(sizes):
            numbers = [number for number, own in enumerate(sizes) if own == size]
            with self._running():
                output = detector(normalised(stacked([images[one] for one in numbers], size), IMAGENET, self.device))
            for number, logits, boxes in zip(numbers, output.logits.cpu(), output.pred_boxes.cpu(), strict=True):
                chances, (centres, sides) = logits.float().softmax(1), boxes.float().split(2, 1)
                edges = torch.cat([centres - sides / 2, centres + sides / 2], 1).clamp(0, 1)
                labels = [detector.config.id2label[n] for n in chances[:, :-1].argmax(1).tolist()]
                guesses[number] = edges, 1 - chances[:, -1], labels
        return [guesses[number] for number in range(len(images))]

    def backbone(self, path: Path) -> Backbone:
        """The encoder in a folder or file of the user's."""
        return _backbone(path, _stamp(path), self.residence)

    def embed(self, image: np.ndarray, side: int = SAM_SIDE) -> list[torch.Tensor]:
        """What `outlines` needs to know of a picture. This is the slow part of SAM. `side` is a multiple of 32."""
        outliner = self._outliner_at(side)
        with self._running():
            return outliner.get_image_embeddings(self._input(image, (side, side)))

    def outlines(self, embedding: list[torch.Tensor], prompts: Sequence[Prompt]) -> tuple[torch.Tensor, torch.Tensor]:
        """Three readings of each prompt, as logits with a quarter of the side, and SAM's estimate of each one's IoU."""
        outliner = self._outliner_at(embedding[-1].shape[-1] * SAM_STRIDES[-1])
        logits: dict[int, torch.Tensor] = {}
        quality: dict[int, torch.Tensor] = {}
        for length in {len(prompt) for prompt in prompts}:  # prompts of one length make a batch
            indices = [index for index, prompt in enumerate(prompts) if len(prompt) == length]
            points = torch.tensor([[prompts[index] for index in indices]], dtype=torch.float32, device=self.device)
            with self._running():
                output = outliner(
                    image_embeddings=embedding,
                    input_points=points[..., :2] * SAM_SIDE,
                    input_labels=points[..., 2].long(),
                )
            logits |= dict(zip(indices, output.pred_masks[0].float().cpu(), strict=True))
            quality |= dict(zip(indices, output.iou_scores[0].float().cpu(), strict=True))
        order = range(len(prompts))
        return torch.cat([logits[index] for index in order]), torch.cat([quality[index] for index in order])

    @cached_property
    def face_detector(self) -> FaceDetector:
        return self._face_model(FaceDetector, "yunet")

    @cached_property
    def face_encoder(self) -> FaceEncoder | None:
        """None if SFace is in no folder and cannot be downloaded."""
        try:
            return self._face_model(FaceEncoder, "sface")
        except MissingModelError:
            return None

    def _face_model(self, kind: type, word: str) -> Any:
        file = find_face_model(word, self.folders, self.residence.download_progress)
        return _face_model(kind, file, _stamp(file))

    def _outliner_at(self, side: int) -> Any:
        """Its weights serve at any size, but transformers fixes the grids when it builds the model."""
        grids = [(side // stride, side // stride) for stride in SAM_STRIDES]
        outliner = self._summoned(OUTLINER)
        outliner.backbone_feature_sizes, outliner.prompt_encoder.image_embedding_size = grids, grids[-1]
        return outliner

    def _summoned(self, release: Release) -> Any:
        """On the device. Another call may move it off again, so it is summoned for each use."""
        folder = find_weights(release, self.folders, self.residence.download_progress)
        network, summon = _resident(release, folder, self.residence)
        summon()
        return network

    def _input(self, image: np.ndarray, size: Size) -> torch.Tensor:
        return normalised(resize(image, size)[None], IMAGENET, self.device)

    @contextmanager
    def _running(self) -> Iterator[None]:
        short = self.residence.dtype == torch.bfloat16
        with torch.no_grad(), torch.autocast(self.device.type if short else "cpu", torch.bfloat16, enabled=short):
            yield


@cache
def _resident(release: Release, folder: Path, residence: Residence) -> tuple[Any, Summon]:
    import transformers
    from transformers.utils.versions import require_version

    if release is OUTLINER:  # of the video model, only the image part is built
        require_version(FOR_SAM, f'To cut subjects out, run this with the same Python: pip install "{FOR_SAM}"')
        network = load_own(transformers.Sam2Model, folder, model_type="sam2")
    elif release is DETECTOR:  # it would first download ImageNet weights for its backbone, only to overwrite them
        network = load_own(transformers.DetrForObjectDetection, folder, use_pretrained_backbone=False)
        fold_batch_norms(network)
        network.to(memory_format=torch.channels_last)
    else:
        network = load_own(transformers.Dinov2Model, folder)
    if release is not OUTLINER:
        shorten_products(network, residence.dtype)
    return network, residence.admit(network)


@lru_cache(KEPT_BACKBONES)
def _backbone(path: Path, stamp: tuple[int, ...], residence: Residence) -> Backbone:
    return load_backbone(path, residence)


@cache
def _face_model(kind: type, file: Path, stamp: tuple[int, ...]) -> Any:
    return kind(file)


def _stamp(path: Path) -> tuple[int, ...]:
    """It changes when the user replaces a file, so that the new one is read."""
    return tuple(file.stat().st_mtime_ns for file in (path, *sorted(path.glob("*"))) if file.is_file())

"""DINOv2, SAM 2.1, DETR, the face models and other encoders, each loaded on first use, behind calls on plain arrays."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from ..arrays import Size, resize, size_of, size_with_area
from ..errors import MissingModelError
from .backbones import IMAGENET, Backbone, load_backbone, normalised
from .devices import default_device, fast_dtype
from .face_models import FaceDetector, FaceEncoder
from .pretrained import load_own
from .weights import DETECTOR, ENCODER, OUTLINER, default_folders, find_face_model, find_weights

GRID = 32  # DINOv2 patches a side
PATCH = 14
SAM_SIDE = 1024
SAM_STRIDES = 4, 8, 16  # of its three levels of features
DETR_SIDE = 448  # a third of the pixels that it was trained on; it then misses only what is too small to be a view
CORNERS = (2, 3)  # SAM's labels for a box's first and last corner; 1 is a point on the thing, 0 one off it

Prompt = Sequence[tuple[float, float, int]]  # x and y in 0..1, and a label


class Networks:
    def __init__(self, folders: Sequence[Path] = (), device: torch.device | None = None) -> None:
        self.folders = list(folders) or default_folders()
        self.device = device or default_device()
        self._backbones: dict[Path, Backbone] = {}

    def features(self, image: np.ndarray, grid: int = GRID) -> torch.Tensor:
        """`grid`² × 384 unit vectors, one for each patch of the picture squeezed to a square."""
        return self.tokens(resize(image, (grid * PATCH, grid * PATCH))[None])[0, 1:]

    def tokens(self, images: np.ndarray) -> torch.Tensor:
        """DINOv2's unit vectors for a batch of pictures: the class token, then the patches."""
        with self._running():
            tokens = self._encoder(normalised(images, IMAGENET, self.device)).last_hidden_state
        return torch.nn.functional.normalize(tokens.float().cpu(), dim=2)

    def detect(self, image: np.ndarray) -> tuple[torch.Tensor, torch.Tensor, list[str]]:
        """DETR's guesses: their edges in 0..1, how sure it is that each is any object at all, and their classes."""
        width, height = size_of(image)
        detector = self._detector
        with self._running():
            output = detector(self._input(image, size_with_area(width / height, DETR_SIDE**2, 32)))
        chances, (centres, sizes) = output.logits[0].float().cpu().softmax(1), output.pred_boxes[0].cpu().split(2, 1)
        edges = torch.cat([centres.float() - sizes / 2, centres.float() + sizes / 2], 1).clamp(0, 1)
        return edges, 1 - chances[:, -1], [detector.config.id2label[n] for n in chances[:, :-1].argmax(1).tolist()]

    def backbone(self, path: Path) -> Backbone:
        """The encoder in a folder or file of the user's."""
        if path not in self._backbones:
            self._backbones[path] = load_backbone(path, self.device)
        return self._backbones[path]

    def embed(self, image: np.ndarray, side: int = SAM_SIDE) -> list[torch.Tensor]:
        """What `outlines` needs to know of a picture. This is the slow part of SAM. `side` is a multiple of 32."""
        outliner = self._outliner_at(side)
        with self._running():
            return outliner.get_image_embeddings(self._input(image, (side, side)))

    def outlines(self, embedding: list[torch.Tensor], prompts: Sequence[Prompt]) -> tuple[torch.Tensor, torch.Tensor]:
        """Three readings of each prompt, as logits with a quarter of the side, and SAM's estimate of each one's IoU."""
        outliner = self._outliner_at(embedding[-1].shape[-1] * SAM_STRIDES[-1])
        logits, quality = [], []
        for prompt in prompts:
            points = torch.tensor([[prompt]], device=self.device)
            with self._running():
                output = outliner(
                    image_embeddings=embedding,
                    input_points=points[..., :2] * SAM_SIDE,
                    input_labels=points[..., 2].long(),
                )
            logits.append(output.pred_masks[0, 0].float().cpu())
            quality.append(output.iou_scores[0, 0].float().cpu())
        return torch.cat(logits), torch.cat(quality)

    @cached_property
    def face_detector(self) -> FaceDetector:
        return FaceDetector(find_face_model("yunet", self.folders))

    @cached_property
    def face_encoder(self) -> FaceEncoder | None:
        """None if SFace is in no folder and cannot be downloaded."""
        try:
            file = find_face_model("sface", self.folders)
        except MissingModelError:
            return None
        return FaceEncoder(file)

    @cached_property
    def _encoder(self) -> Any:
        from transformers import Dinov2Model

        return self._load(Dinov2Model, ENCODER)

    @cached_property
    def _outliner(self) -> Any:
        from transformers import Sam2Model

        return self._load(Sam2Model, OUTLINER, model_type="sam2")  # of the video model, only the image part is built

    @cached_property
    def _detector(self) -> Any:
        from transformers import DetrForObjectDetection

        # Or it would first download ImageNet weights for its backbone, only to overwrite them.
        model = self._load(DetrForObjectDetection, DETECTOR, use_pretrained_backbone=False)
        return model.to(memory_format=torch.channels_last)

    def _outliner_at(self, side: int) -> Any:
        """Its weights serve at any size, but transformers fixes the grids when it builds the model."""
        grids = [(side // stride, side // stride) for stride in SAM_STRIDES]
        self._outliner.backbone_feature_sizes, self._outliner.prompt_encoder.image_embedding_size = grids, grids[-1]
        return self._outliner

    def _load(self, architecture: Any, repository: str, **changes: Any) -> Any:
        return load_own(architecture, find_weights(repository, self.folders), **changes).to(self.device)

    def _input(self, image: np.ndarray, size: Size) -> torch.Tensor:
        return normalised(resize(image, size)[None], IMAGENET, self.device)

    @contextmanager
    def _running(self) -> Iterator[None]:
        short = fast_dtype(self.device) == torch.bfloat16
        with torch.no_grad(), torch.autocast(self.device.type if short else "cpu", torch.bfloat16, enabled=short):
            yield

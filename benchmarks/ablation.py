"""Which features find the same object: of the whole photo or of the object, and ResNet's, ViT's, DINOv2's or ours."""

from pathlib import Path

import common
import numpy as np
from huggingface_hub import snapshot_download

from scenemate.models.arrays import size_of
from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_reduced
from scenemate.models.networks import Networks
from scenemate.models.recurrence import Catalogue, Library, index_photos
from scenemate.models.vision import open_encoder
from scenemate.models.vision.embedding.descriptors import Sighting, embed
from support.comfyui import CACHE

ENCODERS = {
    "ResNet-50": "microsoft/resnet-50",
    "ViT-B/16": "google/vit-base-patch16-224",
    "DINOv2-S": "facebook/dinov2-small",
    "ours": None,
}


def figures(vectors, subjects):
    scores = (vectors @ vectors.T).fill_diagonal_(-9)
    right = subjects[scores.argsort(1, descending=True)[:, :-1].numpy()] == subjects[:, None]
    average = (right * right.cumsum(1) / np.arange(1, len(subjects))).sum(1) / right.sum(1)
    return f"{right[:, 0].mean():.3f}, {average.mean():.3f}"


folder, networks = common.photos() / "subjects", Networks()
(CACHE / "retrieval").mkdir(parents=True, exist_ok=True)
library = Library.open(CACHE / "retrieval" / "library.sqlite", create=True)
index_photos(library, [folder], networks=networks)
catalogue, whole, objects = Catalogue.read(library, [folder]), [], []
main = np.flatnonzero(catalogue.prominence == 1)
for index in main:
    image, size = read_reduced(catalogue.path(index), 640)
    whole.append(Sighting(image, Box(0, 0, *size_of(image))))
    objects.append(Sighting(image, catalogue.box(index).rescaled(size, size_of(image))))
subjects = np.array([catalogue.path(index).parent.name for index in main])

common.table("Features", "Whole photo: top-1, mAP", "Object: top-1, mAP")
for name, repository in ENCODERS.items():
    encoder = open_encoder(
        repository and Path(snapshot_download(repository, allow_patterns=["*.json", "model.safetensors"]))
    )
    common.row(name, *(figures(embed(some, encoder, networks), subjects) for some in (whole, objects)))

"""Libraries that are quick to make: annotated photos, and an encoder that is a 4×4 thumbnail.

As a script it indexes FOLDER into LIBRARY, on a disk that is full at BYTES if that is given.
"""

import json
import sys
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from scenemate.models.networks.backbones import Backbone
from scenemate.models.recurrence import Library, index_photos
from scenemate.models.recurrence.store.annotations import read_annotations
from scenemate.models.vision.embedding.encoder import Band, Encoder

TINY = Encoder("4×4", "4x4", Band(0.9, 0.99), Backbone(4, lambda images: torch.tensor(images).flatten(1) - 127.5))


def save_noise(file, seed):
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)).resize((80, 60)).save(file)


def annotate(folder):
    """Two objects in each picture that the folder holds now."""
    files = sorted(file.relative_to(folder.parent).as_posix() for file in folder.rglob("*.png"))
    document = {
        "images": [{"id": n, "file_name": name, "width": 80, "height": 60} for n, name in enumerate(files)],
        "annotations": [{"image_id": n, "bbox": [x, 5, 40, 50]} for n in range(len(files)) for x in (0, 40)],
    }
    folder.with_suffix(".json").write_text(json.dumps(document))
    return read_annotations(folder.with_suffix(".json")) if files else None


if __name__ == "__main__":
    folder, file = Path(sys.argv[1]), Path(sys.argv[2])
    if sys.argv[3:]:
        import resource

        resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv[3]),) * 2)
    library, annotations = Library.open(file, TINY, create=True), read_annotations(folder.with_suffix(".json"))
    index_photos(library, [folder], annotations, progress=lambda done, _: print(done, flush=True))

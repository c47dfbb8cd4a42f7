"""Embedding JPEG files with DINOv2-S at 224 px, beside transformers' documented recipe, and the whole indexing rate."""

from pathlib import Path
from tempfile import TemporaryDirectory

import common
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from scenemate.models.arrays import size_of
from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_reduced
from scenemate.models.networks import Networks
from scenemate.models.networks.weights import ENCODER
from scenemate.models.recurrence import Library, index_photos
from scenemate.models.recurrence.store.analysing import SIDE
from scenemate.models.vision import open_encoder
from scenemate.models.vision.embedding.descriptors import Sighting, embed

COUNT = 24


def documented(files, processor, model):
    with torch.no_grad():
        outputs = [model(**processor(images=Image.open(file), return_tensors="pt")) for file in files]
    return torch.nn.functional.normalize(torch.cat([one.pooler_output for one in outputs]), dim=1)


def centre(file):
    """What the recipe's processor cuts out: 224 px from a picture whose short side is 256."""
    image, _ = read_reduced(file, SIDE)
    (width, height), side = size_of(image), min(size_of(image)) * 224 / 256
    return Sighting(image, Box((width - side) / 2, (height - side) / 2, side, side))


common.table("Photo", "Recipe, ms", "Ours, ms", "Recipe ÷ ours", "Lowest cosine", "All of indexing, s")
with TemporaryDirectory() as scratch:
    processor, model = (
        AutoImageProcessor.from_pretrained(ENCODER.repository),
        AutoModel.from_pretrained(ENCODER.repository),
    )
    for part in (processor, model):
        part.save_pretrained(Path(scratch, "encoder"))
    encoder, networks = open_encoder(Path(scratch, "encoder")), Networks()
    originals = sorted((common.photos() / "subjects").glob("*/0[01].jpg"))[:COUNT]
    for side in (1024, 3456, 4896):
        folder = Path(scratch, str(side))
        folder.mkdir()
        files = [folder / f"{number}.jpg" for number in range(COUNT)]
        for original, file in zip(originals, files, strict=True):
            Image.open(original).resize((side, side), Image.Resampling.BICUBIC).save(file, quality=92)
        jobs = lambda f=files: documented(f, processor, model), lambda f=files: embed(map(centre, f), encoder, networks)
        cosine = float((jobs[0]() * jobs[1]()).sum(1).min())
        theirs, ours = (common.timed(job, 1)[0] / COUNT * 1000 for job in jobs)
        library = Library.open(folder / "library", create=True)
        index_photos(library, files[:1], networks=networks)
        whole = common.timed(lambda: index_photos(library, files[1:9], networks=networks), 1)[0] / 8  # noqa: B023
        common.row(
            f"{side**2 / 1e6:.0f} MP",
            f"{theirs:.0f}",
            f"{ours:.0f}",
            f"{theirs / ours:.1f}",
            f"{cosine:.4f}",
            f"{whole:.2f}",
        )

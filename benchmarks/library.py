"""Indexing 10,000 unchanged photos again, and searching and mining 100,000 objects."""

import subprocess
import sys
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import common
import numpy as np
import torch
from PIL import Image
from torch.nn.functional import normalize

from scenemate.models.imaging.copies import Thumbnail
from scenemate.models.recurrence import Catalogue, Library, Query, find, index_photos, mine
from scenemate.models.recurrence.store.library import File, Picture
from scenemate.models.vision.embedding.patches import packed_patches
from support.photos import backdrop
from support.vectors import embeddings

PHOTOS, OBJECTS, DIMENSIONS = 10_000, 10, 478
PATCHES = packed_patches(
    np.random.default_rng(0).standard_normal((256, 384)), np.ones((256, 3)), np.ones(256)
)  # the most

with TemporaryDirectory() as scratch:
    library, stream = Library.open(Path(scratch, "again"), create=True), BytesIO()
    Image.new("RGB", (64, 64), "red").save(stream, "JPEG")
    for number in range(PHOTOS):
        file = Path(scratch, "photos", str(number % 100), f"{number}.jpg")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(stream.getvalue())
    index_photos(library, [Path(scratch, "photos")])
    command = [sys.executable, "-m", "scenemate.models.cli", "index", f"{scratch}/photos", "--library", library.file]
    in_python = common.timed(lambda: index_photos(library, [Path(scratch, "photos")]))[1]
    by_command = common.timed(lambda: subprocess.run(command, check=True, capture_output=True))[1]
    common.table("Job", "Seconds")
    common.row(f"index {PHOTOS:,} unchanged photos, from Python", f"{in_python:.2f}")
    common.row("the same by the command, from start to exit", f"{by_command:.2f}")

    library, vectors = Library.open(Path(scratch, "large"), create=True), embeddings(PHOTOS * OBJECTS, DIMENSIONS)
    for number, own in enumerate(vectors.half().split(OBJECTS)):
        objects = [(40, 30, 200, 180, "", 1.0, vector.numpy().tobytes()) for vector in own]
        picture = Picture((400, 300), Thumbnail.of(backdrop(seed=number)).jpeg, objects, patches=[PATCHES] * OBJECTS)
        library.add(File(f"{scratch}/{number}.jpg", "", ""), str(number), "", picture)
    loading, catalogue = common.timed(lambda: Catalogue.read(library), 1)[0], Catalogue.read(library)
    recurring = ((vectors[:300] @ vectors.T > 0.75).sum(1) > 3).nonzero().flatten()[:20].tolist()
    queries = [
        Query(vectors[[n]], [(catalogue.thumbnail(n), catalogue.box(n))], torch.ones(1), [PATCHES]) for n in recurring
    ]
    times = sorted(common.timed(lambda query=query: find(catalogue, query), 1)[0] for query in queries)
    common.row(f"read {len(vectors):,} objects from the file", f"{loading:.2f}")
    common.row("search them with the second stage, after embedding: the median of 20", f"{times[len(times) // 2]:.3f}")
    common.row("the slowest of those", f"{times[-1]:.3f}")
    crowd = replace(catalogue, vectors=normalize(catalogue.vectors + 2 * queries[0].vectors, dim=1))
    common.row("the same when all objects are in the band", f"{common.timed(lambda: find(crowd, queries[0]))[0]:.3f}")
    common.row("check the file for damage, as each `index` does", f"{common.timed(library.check, 1)[0]:.2f}")
    common.row(
        "mine them, with the check for copies and the second stage",
        f"{common.timed(lambda: mine(catalogue), 1)[0]:.0f}",
    )

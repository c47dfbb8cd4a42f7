"""A Ray cluster of two nodes on loopback, and a library of made-up vectors both as a file and as shards."""

import os
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
import ray
from ray.cluster_utils import Cluster

from scenemate.models.cluster.shards import Shards, write_shard
from scenemate.models.imaging.copies import Thumbnail
from scenemate.models.recurrence import Library
from scenemate.models.recurrence.store.library import File, Picture
from scenemate.models.vision.embedding.patches import packed_patches

from .comfyui import ROOT
from .photos import backdrop
from .vectors import embeddings

PATHS = filter(None, [str(ROOT / "tests"), os.environ.get("PYTHONPATH")])
ENVIRONMENT = {"RAY_USAGE_STATS_ENABLED": "0", "PYTHONPATH": os.pathsep.join(PATHS)}


@contextmanager
def two_nodes():
    with patch.dict(os.environ, ENVIRONMENT):
        cluster, node = (
            Cluster(),
            {"num_cpus": 1, "num_gpus": 0, "object_store_memory": 200 * 2**20, "node_ip_address": "127.0.0.1"},
        )
        try:
            cluster.add_node(**node, include_dashboard=False)
            cluster.add_node(**node)
            yield cluster
        finally:
            ray.shutdown()
            cluster.shutdown()


def _noise(random, objects):
    """Of such strengths that some objects' patches match well, and others' badly."""
    return random.uniform(0.3, 1.3, (objects, 1, 1)) * random.standard_normal((objects, 16, 384))


def twin_libraries(folder, photos, objects=3, shard=25, dimensions=96):
    """Every tenth photo is there again as a smaller copy."""
    pictures, random = [], np.random.default_rng(0)
    shared = random.standard_normal((16, 384))
    for number, own in enumerate(embeddings(photos * objects, dimensions).half().split(objects)):
        thumbnail, rows = (
            Thumbnail.of(backdrop(100, 75, number)).jpeg,
            [(10 * n, 5, 60, 50, "cup", 1.0, one.numpy().tobytes()) for n, one in enumerate(own)],
        )
        patches = [packed_patches(shared + noise, np.ones((16, 3)), np.ones(16)) for noise in _noise(random, objects)]
        pictures.append((File(f"{folder}/{number}.jpg", "", ""), Picture((100, 75), thumbnail, rows, patches=patches)))
    pictures += [
        (File(file.path + ".png", "", ""), Picture((99, 74), one.thumbnail, one.objects, patches=one.patches))
        for file, one in pictures[::10]
    ]
    library, shards = Library.open(folder / "file", create=True), Shards.open(folder / "shards", create=True)
    for file, picture in pictures:
        library.add(file, file.path, "", picture)
    names = [f"{first:08d}" for first in range(0, len(pictures), shard)]
    for name in names:
        write_shard(shards.shard(name), pictures[int(name) :][:shard])
    shards.finish(names)
    return library, shards

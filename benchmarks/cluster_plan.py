"""ObjectMate's web collection, planned from the rates of one core."""

import tracemalloc
from math import ceil, comb, log
from pathlib import Path
from tempfile import TemporaryDirectory

import common
import psutil
import torch

from scenemate.models.cluster.sharded_indexing import SHARD
from scenemate.models.cluster.sharded_mining import BLOCK, _agreements_of, _copies_among
from scenemate.models.cluster.shards import Contents, Shards, write_shard
from scenemate.models.datasets.backgrounds import backgrounds_from
from scenemate.models.datasets.from_library import Recurring, cutter, mined_examples
from scenemate.models.imaging.box import Box
from scenemate.models.networks import Networks
from scenemate.models.recurrence import band_neighbours
from scenemate.models.recurrence.mining import NEIGHBOURS, SPARE, SUSPECTS
from scenemate.models.recurrence.store.analysing import analysed
from scenemate.models.recurrence.store.library import File
from scenemate.models.vision.embedding.encoder import DEFAULT
from support.vectors import embeddings

PHOTOS, OBJECTS, WITH_ONE, WITH_THREE = 47_992_480, 55_232_441, 0.18, 0.082  # the paper's
MACHINES, CORES = 16, 32
PATH = 100  # characters
PASSES = 4  # three rounds against copies, and the search itself
TIMED = 50_000, 400_000  # vectors; the time for two blocks is carried on from these by their power law

torch.set_num_threads(1)
files, networks, pictures = sorted(common.photos().glob("subjects/*/01.jpg")), Networks(), []
next(analysed([(files[0], None)], DEFAULT, networks))
indexing = common.timed(lambda: pictures.extend(analysed([(file, None) for file in files], DEFAULT, networks)), 1)[
    0
] / len(files)
indexer = psutil.Process().memory_info().rss
with TemporaryDirectory() as scratch:
    write_shard(
        Path(scratch, "shard"), [(File(str(file), "", ""), one) for file, one in zip(files, pictures, strict=True)]
    )
    stored = Path(scratch, "shard").stat().st_size / len(files)
    rows = [(File(f"{row:0{PATH}}", "", ""), pictures[row % len(files)]) for row in range(SHARD)]
    write_shard(Path(scratch, "shard"), rows)
    shards = Shards.open(Path(scratch, "library"), create=True)
    write_shard(shards.shard("one"), rows)
    shards.finish(["one"])
    Contents.read(shards)
    tracemalloc.start()
    Contents.read(shards)
    contents = tracemalloc.get_traced_memory()[1] / SHARD * PHOTOS
    tracemalloc.stop()
    seen = [
        (
            Path(scratch, "shard"),
            row,
            pictures[row % len(files)].size,
            Box(*pictures[row % len(files)].objects[0][:4]),
            0,
        )
        for row in range(SHARD)
    ]
    suspects = [((0, 0), seen[row // SUSPECTS], seen[-1 - row]) for row in range(200)]
    checking = common.timed(lambda: _copies_among(suspects), 1)[0] / len(suspects)
    matching = common.timed(lambda: _agreements_of(suspects), 1)[0] / len(suspects)

dimensions, band = len(pictures[0].objects[0][-1]) // 2, DEFAULT.band
small, large = (
    common.timed(lambda vectors=vectors: band_neighbours(vectors, band.low, band.high, SPARE * NEIGHBOURS), 1)[0]
    for vectors in (embeddings(count, dimensions) for count in TIMED)
)
task = large * (2 * BLOCK / TIMED[1]) ** (log(large / small) / log(TIMED[1] / TIMED[0]))
tasks = comb(ceil(OBJECTS / BLOCK), 2) * PASSES

objects = [Recurring(file, box, "", 0, ((file, box),) * 3) for file, (*_, box, _) in zip(files, seen, strict=False)]
make = lambda some, cut=cutter(networks): list(mined_examples(some, backgrounds_from("none"), cut, None, []))  # noqa: E731, B008
make(objects[:1])
example = common.timed(lambda: make(objects[1:5]), 1)[0] / 4

common.table(
    "Stage", "Measured, on one core", "How many", "Core-hours", f"Hours on {MACHINES} machines of {CORES} cores"
)
for stage, seconds, unit, many in (
    (f"`index`, into {stored * PHOTOS / 1e9:.0f} GB of shards", indexing, "a photo", PHOTOS),
    ("`mine`: the search", task, "two blocks", tasks),
    ("`mine`: the check for copies", checking, "a pair", OBJECTS * WITH_ONE * SUSPECTS),
    ("`mine`: the second stage's patches", matching, "a pair", OBJECTS * WITH_ONE * SPARE * NEIGHBOURS),
    ("`dataset`, without backgrounds", example, "an example", OBJECTS * WITH_THREE),
):
    hours = seconds * many / 3600
    common.row(stage, f"{seconds:.3g} s {unit}", f"{many:,.0f}", f"{hours:,.0f}", f"{hours / MACHINES / CORES:.1f}")

print()
common.table("Process", "GB")
common.row("an `index` worker, one to a core", f"{indexer / 1e9:.1f}")
common.row("a search task, at three times its vectors", f"{3 * 2 * BLOCK * dimensions * 4 / 1e9:.0f}")
common.row("`mine` itself: paths and boxes", f"{contents / 1e9:.0f}")
common.row("`mine` itself: two copies of the neighbours", f"{2 * OBJECTS * SPARE * NEIGHBOURS * 12 / 1e9:.0f}")

"""`mine` on a cluster. The vectors lie in blocks, and each task searches two of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import combinations, pairwise
from math import ceil
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import ray
import torch

from ..arrays import Size
from ..imaging.box import Box
from ..imaging.copies import Thumbnail, is_copy
from ..io.atomic import whole_file
from ..io.progress import Progress, silent
from ..recurrence.mining import Pair, Recurrences, search_among
from ..recurrence.search.band import Engine
from ..recurrence.store.catalogue import unpacked_vectors
from ..vision.embedding.patches import Patches, agreement
from .ray_jobs import distributed
from .shards import Contents, read_shard, read_vectors

BLOCK = 1_000_000  # objects; two blocks of the default encoder's take a task 4 GB
LEAST_BLOCKS = 4
PAIRS_A_TASK = 2000

Seen = tuple[Path, int, Size, Box, int]  # an object's shard, its photo's row and size, and its box and number


@dataclass(frozen=True, eq=False)
class _Block:
    files: list[Path]
    first: int  # the number of its first object
    kept: np.ndarray  # those that take part, counted from that
    groups: np.ndarray


@dataclass(frozen=True, eq=False)
class ClusterSearcher:
    contents: Contents
    engine: Engine = "auto"
    progress: Progress = silent

    def search(
        self, kept: torch.Tensor, groups: np.ndarray, low: float, high: float, k: int
    ) -> tuple[torch.Tensor, torch.Tensor]:
        # A block is sent to the cluster once, however many tasks read it.
        blocks = [ray.put(one) for one in self._blocks(kept.numpy(), groups)]
        tasks: list[tuple[int, ...]] = list(combinations(range(len(blocks)), 2)) or [(0,)]
        found, scores = torch.full((len(groups), k), -1), torch.full((len(groups), k), -1.0)
        for outcome in distributed(
            partial(_search_blocks, blocks, low, high, k, self.engine), tasks, self.progress, on_gpu=True
        ):
            rows, columns, similarities = map(torch.tensor, outcome)
            # Two objects of one block meet in every task that has it.
            similarities.masked_fill_((columns[..., None] == found[rows][:, None]).any(2), -1)
            scores[rows], order = torch.cat([scores[rows], similarities], 1).topk(k)
            found[rows] = torch.cat([found[rows], columns], 1).gather(1, order).masked_fill(scores[rows] == -1, -1)
        return found[kept], scores[kept]

    def copies(self, pairs: Sequence[Pair], are_joined: Callable[[Pair], bool]) -> Iterator[Pair]:
        return (pair for found in distributed(_copies_among, self._parts(pairs), self.progress) for pair in found)

    def agreements(self, pairs: Sequence[Pair]) -> list[float]:
        outcomes = distributed(_agreements_of, self._parts(pairs), self.progress)
        by_pair = {pair: value for part in outcomes for pair, value in part}
        return [by_pair[pair] for pair in pairs]

    def _parts(self, pairs: Sequence[Pair]) -> list[list[tuple[Pair, Seen, Seen]]]:
        ordered = sorted(pairs)  # so that one of the two photos is mostly at hand
        return [
            [(pair, self._seen(pair[0]), self._seen(pair[1])) for pair in ordered[first : first + PAIRS_A_TASK]]
            for first in range(0, len(ordered), PAIRS_A_TASK)
        ]

    def _blocks(self, kept: np.ndarray, groups: np.ndarray) -> Iterator[_Block]:
        starts = self.contents.first_objects
        count = max(ceil(starts[-1] / BLOCK), LEAST_BLOCKS)
        cuts = np.unique([0, *np.searchsorted(starts, np.arange(1, count) * starts[-1] / count), len(starts) - 1])
        for first, last in pairwise(cuts):
            own = kept[(kept >= starts[first]) & (kept < starts[last])]
            if len(own):
                yield _Block(self.contents.files[first:last], int(starts[first]), own - starts[first], groups[own])

    def _seen(self, index: int) -> Seen:
        catalogue, starts = self.contents.catalogue, self.contents.first_pictures
        picture, number = catalogue.place(index)
        shard = int(np.searchsorted(starts, picture, "right")) - 1
        return (
            self.contents.files[shard],
            picture - int(starts[shard]),
            catalogue.photos[picture][1:],
            catalogue.box(index),
            number,
        )


def write_pairs(mined: Recurrences, path: Path) -> None:
    """Each object with each of its neighbours: their photos and boxes, and the similarity."""
    catalogue, (rows, ranks) = mined.catalogue, (mined.neighbours >= 0).nonzero().numpy().T
    paths = pa.array(
        [catalogue.photos.get(n, ("",))[0].encode(errors="replace") for n in range(max(catalogue.photos) + 1)],
        pa.large_string(),
    )
    columns = {}
    for side, objects in (("a", rows), ("b", mined.neighbours.numpy()[rows, ranks])):
        columns[side] = paths.take(catalogue.pictures[objects])
        columns[f"{side}_box"] = pa.FixedSizeListArray.from_arrays(catalogue.boxes[objects].ravel(), 4)
    with whole_file(path) as unfinished:
        pq.write_table(pa.table(columns | {"similarity": mined.similarities.numpy()[rows, ranks]}), unfinished)


def _search_blocks(
    references: list, low: float, high: float, k: int, engine: Engine, task: tuple[int, ...]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The objects that have any neighbour in these blocks, those neighbours, and their similarities."""
    blocks = ray.get([references[number] for number in task])
    packed = []
    for block in blocks:
        own = [vector for file in block.files for vector in read_vectors(file)]
        packed += [own[index] for index in block.kept.tolist()]
    numbers = torch.from_numpy(np.concatenate([block.first + block.kept for block in blocks]))
    groups = np.concatenate([block.groups for block in blocks])
    found, scores = search_among(
        unpacked_vectors(packed, blocks[0].files[0].parent), numbers, groups, low, high, k, engine
    )
    some = found[:, 0] >= 0
    return numbers[some].numpy(), found[some].numpy(), scores[some].numpy()


def _agreements_of(pairs: list[tuple[Pair, Seen, Seen]]) -> list[tuple[Pair, float]]:
    @lru_cache(64)
    def patches(seen: Seen) -> Patches | None:
        file, row, *_, number = seen
        own = read_shard(file, "patches", row=row)["patches"][0].as_py()
        return Patches.unpacked(own[number]) if own else None

    return [(pair, agreement(patches(a), patches(b))) for pair, a, b in pairs]


def _copies_among(pairs: list[tuple[Pair, Seen, Seen]]) -> list[Pair]:
    @lru_cache(64)
    def shown(file: Path, row: int, size: Size, box: Box, _: int) -> tuple[Thumbnail, Box]:
        return Thumbnail(read_shard(file, "thumbnail", row=row)["thumbnail"][0].as_py(), size), box

    return [pair for pair, a, b in pairs if is_copy(*shown(*a), *shown(*b))]

"""Comparing blocks of unit vectors, and keeping each one's best neighbours in the band.

Blocks are screened in a short float, which is several times faster, and what passes is scored again in fp32: short
scores alone lose 3% of the pairs at the band's edges.
"""

from math import ceil, sqrt

import torch

from ...networks.devices import fast_dtype

BLOCK = {"cpu": (1024, 2048), "cuda": (8192, 16384)}  # rows and columns at once; on a CPU, they stay in its cache
SLACK = 0.006  # more than bf16 can be wrong by in a cosine
SKETCH, DEVIATIONS, MOST_ERROR = 128, 3.3, 0.07  # a sketch's least dimensions, and the error allowed for in its cosines
CROWDED = 48  # scoring one pair by itself costs as much as this many cells of an fp32 product
PAIRS = 4096  # scored at once
PENDING = 2_000_000  # pairs held back before they are merged
NONE = -2.0  # below any cosine


class Join:
    def __init__(
        self, vectors: torch.Tensor, groups: torch.Tensor, low: float, high: float, k: int, exact: bool
    ) -> None:
        self.vectors, self.groups, self.k = vectors, groups, k
        self.low, self.high = max(low, -1.5), high if high < 1 else 2  # a cosine may round to just over 1
        self.short, self._slack = _shortened(vectors, 0 if exact else low)
        self.indices = torch.full((len(vectors), k), -1, device=vectors.device)
        self.similarities = torch.full((len(vectors), k), NONE, device=vectors.device)
        self._pending: list[tuple[torch.Tensor, torch.Tensor, torch.Tensor]] = []
        self._held = 0
        self._block = BLOCK.get(vectors.device.type, BLOCK["cpu"])
        self._buffer = self.short.new_empty(self._block[0] * self._block[1])

    def compare(self, rows: torch.Tensor, columns: torch.Tensor) -> None:
        """Look for the neighbours of the vectors `rows` among the vectors `columns`."""
        if not len(rows) or not len(columns):
            return
        height, width = self._block
        for left in range(0, len(columns), width):
            some = columns[left : left + width]
            theirs = self.short.index_select(0, padded(some))
            for top in range(0, len(rows), height):
                ours = self.short.index_select(0, padded(rows[top : top + height]))
                scores = torch.mm(ours, theirs.T, out=self._buffer[: len(ours) * len(theirs)].view(len(ours), -1))
                if rows is columns:  # each vector would pass for its own sake
                    scores.diagonal(top - left).fill_(NONE)
                self._screen(rows[top : top + height], some, scores)

    def offer(self, rows: torch.Tensor, columns: torch.Tensor) -> None:
        """Score these pairs, and keep those that belong."""
        apart = self.groups[rows] != self.groups[columns]
        for a, b in zip(rows[apart].split(PAIRS), columns[apart].split(PAIRS), strict=True):
            self._add(a, b, torch.linalg.vecdot(self.vectors.index_select(0, a), self.vectors.index_select(0, b)))

    def result(self) -> tuple[torch.Tensor, torch.Tensor]:
        self.merge()
        return self.indices, self.similarities.clamp(-1, 1)

    def merge(self) -> None:
        """Take the pending pairs into each vector's best k."""
        if not self._pending:
            return
        rows, columns, scores = (torch.cat(parts) for parts in zip(*self._pending, strict=True))
        self._pending, self._held = [], 0
        rows, columns, scores = torch.cat([rows, columns]), torch.cat([columns, rows]), scores.repeat(2)
        better = (scores > self.similarities[:, -1][rows]).nonzero().flatten()
        rows, columns, scores = rows[better], columns[better], scores[better]
        while len(rows):
            # Each round takes every vector's best pending pair, so k rounds settle all but repeats and ties.
            best = scores.new_full((len(self.vectors),), NONE).scatter_reduce_(0, rows, scores, "amax")
            column = torch.full_like(self.groups, -1, dtype=torch.long)
            leads = scores == best[rows]
            column.scatter_reduce_(0, rows[leads], columns[leads], "amax")
            touched = (column >= 0).nonzero().flatten()
            self._insert(touched, column[touched], best[touched])
            left = ((columns != column[rows]) & (scores > self.similarities[:, -1][rows])).nonzero().flatten()
            rows, columns, scores = rows[left], columns[left], scores[left]

    def _insert(self, rows: torch.Tensor, columns: torch.Tensor, scores: torch.Tensor) -> None:
        indices, similarities = self.indices[rows], self.similarities[rows]
        scores = scores.masked_fill((indices == columns[:, None]).any(1), NONE)[:, None]
        place = (similarities >= scores).sum(1, keepdim=True)
        rank = torch.arange(self.k, device=rows.device)
        for table, old, new in ((self.indices, indices, columns[:, None]), (self.similarities, similarities, scores)):
            table[rows] = torch.where(rank < place, old, torch.where(rank == place, new, old.roll(1, 1)))

    def _screen(self, rows: torch.Tensor, columns: torch.Tensor, scores: torch.Tensor) -> None:
        scores = scores[: len(rows), : len(columns)]
        floors = self.similarities[:, -1][rows].clamp(min=self.low) - self._slack
        if self.low > self._slack:
            # Positive floats are in the same order as their bits, which are compared several times faster.
            scores, floors = as_integers(scores), as_integers(floors.to(scores.dtype))
        active = (scores.amax(1) >= floors).nonzero().flatten()
        if not len(active):
            return
        passed = scores.index_select(0, active) >= floors[active, None]
        if int(passed.count_nonzero()) * CROWDED > passed.numel():
            self._exactly(rows[active], columns)
        else:
            row, column = passed.nonzero().unbind(1)
            self.offer(rows[active[row]], columns[column])

    def _exactly(self, rows: torch.Tensor, columns: torch.Tensor) -> None:
        scores = self.vectors.index_select(0, rows) @ self.vectors.index_select(0, columns).T
        scores.masked_fill_((scores > self.high) | (self.groups[rows, None] == self.groups[columns]), NONE)
        best, where = scores.topk(min(self.k, len(columns)), sorted=False)
        self._add(rows[:, None].expand_as(where).flatten(), columns[where.flatten()], best.flatten())

    def _add(self, rows: torch.Tensor, columns: torch.Tensor, scores: torch.Tensor) -> None:
        inside = ((scores >= self.low) & (scores <= self.high)).nonzero().flatten()
        self._pending.append((rows[inside], columns[inside], scores[inside]))
        self._held += len(inside)
        if self._held > PENDING:
            self.merge()


def _shortened(vectors: torch.Tensor, low: float) -> tuple[torch.Tensor, float]:
    """What to screen with, and how far below the truth its cosines may be from `low` up.

    A random projection to d dimensions moves a cosine c by about (1 − c²)/√d, so a high band needs few of them.
    """
    dtype, spread = fast_dtype(vectors.device), DEVIATIONS * (1 - max(low, 0) ** 2)
    dimensions = max(ceil((spread / MOST_ERROR) ** 2 / 32) * 32, SKETCH)
    if dimensions > 0.7 * vectors.shape[1]:
        return vectors.to(dtype), SLACK
    random = torch.randn(vectors.shape[1], dimensions, generator=torch.Generator().manual_seed(0))
    axes = torch.linalg.qr(random).Q.to(vectors.device, dtype)
    sketch = vectors.new_empty(len(vectors), dimensions, dtype=dtype)
    for some, out in zip(vectors.split(PAIRS), sketch.split(PAIRS), strict=True):
        out.copy_(torch.nn.functional.normalize((some.to(dtype) @ axes).float(), dim=1))
    return sketch, SLACK + spread / sqrt(dimensions)


def as_integers(scores: torch.Tensor) -> torch.Tensor:
    return scores.view(torch.int16 if scores.element_size() == 2 else torch.int32)


def padded(indices: torch.Tensor) -> torch.Tensor:
    """Lengthened to a multiple of 64, since the CPU's library compiles a kernel for each new shape of product."""
    return torch.nn.functional.pad(indices, (0, -len(indices) % 64))

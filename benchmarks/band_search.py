"""`band_neighbours` beside ScaNN, on made-up embeddings: python benchmarks/band_search.py [COUNT ...]

Times are CPU-seconds for building and searching. Each engine runs in a process of its own, for its peak memory.
"""

import sys
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import common
import torch

from scenemate.models.recurrence import band_neighbours
from support.vectors import embeddings, recall, true_neighbours

K, SAMPLE, TARGET = 5, 5000, 0.98
BANDS = {"the paper's": (0.93, 0.975), "the default": (0.705, 0.982)}
SEARCHED = 20_000  # of ScaNN's queries are timed, and that is scaled to all; its build is timed whole


def truth(vectors, band):
    return torch.cat([true_neighbours(vectors, *band, K, rows)[0] for rows in torch.arange(SAMPLE).split(100)])


def ours(count, band):
    vectors, found = embeddings(count), []
    seconds = common.timed(lambda: found.append(band_neighbours(vectors, *band, K)[0]), 1)[0]
    peak = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    return seconds, found[0][:SAMPLE], peak


def with_scann(vectors, band, true, configure, searches):
    """The fastest of the `searches` that reaches the target, or else the last."""
    import scann

    built, found = [], []
    builder = configure(scann.scann_ops_pybind.builder(vectors.numpy(), 2 * K + 1, "dot_product"))
    building = common.timed(lambda: built.append(builder.build()), 1)[0]
    for options in searches:
        indices, scores = (torch.tensor(one) for one in built[0].search_batched(vectors[:SAMPLE].numpy(), **options))
        reached = recall(indices.long().masked_fill((scores < band[0]) | (scores > band[1]), -2), true)
        if reached >= TARGET:
            break
    queries = vectors[:SEARCHED].numpy()
    searching = common.timed(lambda: found.append(built[0].search_batched(queries, **options)), 1)[0]
    return building + searching * len(vectors) / len(queries), reached


def main(count):
    vectors, root = embeddings(count), round(count**0.5)
    for name, band in BANDS.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as pool:
            seconds, found, peak = pool.submit(ours, count, band).result()
        true = truth(vectors, band)
        widths = [{"leaves_to_search": leaves} for leaves in (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64)]
        tuned = min(
            with_scann(
                vectors,
                band,
                true,
                lambda builder, leaves=leaves: builder.tree(
                    leaves, 1, training_sample_size=25 * leaves, training_iterations=4, spherical=True
                ).score_brute_force(),
                widths,
            )
            for leaves in (root, 2 * root)
        )
        rivals = [tuned]
        if band == BANDS["the paper's"]:
            # As in ScaNN's example notebook, with the leaves that its guide gives for this size.
            plain = with_scann(
                vectors,
                band,
                true,
                lambda builder: (
                    builder.tree(root, root // 20, training_sample_size=250_000)
                    .score_ah(2, anisotropic_quantization_threshold=0.2)
                    .reorder(100)
                ),
                [{}],
            )
            rivals.append(plain)
        cells = [f"{spent:.1f}, {reached:.3f}, {spent / seconds:.1f}×" for spent, reached in rivals]
        memory = f"{peak:.2f} of {3 * vectors.nbytes / 1e9 + 1:.2f}"
        common.row(f"{count:,}", name, f"{seconds:.2f}, {recall(found, true):.3f}", *[*cells, "not run"][:2], memory)


if __name__ == "__main__":
    common.table("Vectors", "Band", "Ours", "ScaNN, tuned", "ScaNN, as documented", "Our peak and its limit, GB")
    for count in sys.argv[1:] or (100_000, 1_000_000):
        main(int(count))

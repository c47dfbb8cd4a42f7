"""The two ways in which references enter a UNet. Both runtimes, and training, go through these functions.

`references` is a tensor n×C×h×w of clean latents for each picture of the batch, or one for all. Dropped, n is 0.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

import torch
from torch.nn import functional

MAX_VIEWS = 3  # the grid's other cells

Attended = tuple[torch.Tensor, torch.Tensor]  # keys and values


def attend(queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, heads: int) -> torch.Tensor:
    """One set of keys and values may serve a whole batch."""
    q, k, v = (
        one.expand(len(queries), -1, -1).unflatten(2, (heads, -1)).transpose(1, 2) for one in (queries, keys, values)
    )
    return functional.scaled_dot_product_attention(q, k, v).transpose(1, 2).flatten(2)


def scene_channels(background: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
    """What follows the noisy latent, in the order of inpainting UNets: the B×H×W mask in cells, then the background."""
    cells = functional.adaptive_avg_pool2d(mask[:, None], (background.shape[2], background.shape[3]))
    return torch.cat([cells.to(background), background], dim=1)


def as_input(latents: torch.Tensor, channels: int) -> torch.Tensor:
    """References have no mask and no background."""
    return functional.pad(latents, (0, 0, 0, 0, 0, channels - latents.shape[1]))


def on_grid(target: torch.Tensor, references: Sequence[torch.Tensor]) -> torch.Tensor:
    """ObjectMate's 2×2 grid, with the target at the top left. A cell with no reference is zero."""
    batch, channels, height, width = target.shape
    views = [functional.pad(as_input(one, channels), (0,) * 7 + (MAX_VIEWS - len(one),)) for one in references]
    cells = torch.cat([target[:, None], torch.stack(views).to(target).expand(batch, -1, -1, -1, -1)], dim=1)
    return cells.unflatten(1, (2, 2)).permute(0, 3, 1, 4, 2, 5).reshape(batch, channels, 2 * height, 2 * width)


def target_cell(grid: torch.Tensor) -> torch.Tensor:
    return grid[..., : grid.shape[-2] // 2, : grid.shape[-1] // 2]


@dataclass(frozen=True, eq=False)
class ReferenceCache:
    """Cached reference attention: each self-attention layer's keys and values, B×tokens×width.

    All references go through the UNet once, as one batch: clean, at timestep 0 and with zeros for text. So what is kept
    depends on neither the step nor the prompt.
    """

    pictures: int = 1  # whose references that batch holds, as many of each
    layers: dict[Hashable, Attended] = field(default_factory=dict)

    def keep(self, layer: Hashable, keys: torch.Tensor, values: torch.Tensor) -> Attended:
        """For the references' pass, in which each attends to itself alone."""
        self.layers[layer] = _by_picture(keys, self.pictures), _by_picture(values, self.pictures)
        return keys, values

    def extend(self, layer: Hashable, keys: torch.Tensor, values: torch.Tensor) -> Attended:
        """For the target's pass: its own keys and values, then the references'."""
        kept_keys, kept_values = self.layers[layer]
        return _joined(keys, kept_keys), _joined(values, kept_values)


def in_one_pass(tokens: torch.Tensor, counts: Sequence[int]) -> list[torch.Tensor]:
    """The keys or values that `ReferenceCache` would give, where a batch holds the targets and then their references.

    There is a tensor for each run of targets with equally many references, and a last one for the references. Padding
    would make them one tensor, but with a mask attention cannot use its fastest kernel.
    """
    runs = [(len(list(same)), count) for count, same in groupby(counts)]
    targets, references = tokens.split([len(counts), sum(counts)])
    own, theirs = targets.split([size for size, _ in runs]), references.split([size * count for size, count in runs])
    attended = [_joined(a, _by_picture(b, len(a))) if len(b) else a for a, b in zip(own, theirs, strict=True)]
    return [*attended, references]


def _by_picture(tokens: torch.Tensor, pictures: int) -> torch.Tensor:
    return tokens.reshape(pictures, -1, tokens.shape[2])


def _joined(own: torch.Tensor, references: torch.Tensor) -> torch.Tensor:
    return torch.cat([own, references.expand(len(own), -1, -1)], dim=1)

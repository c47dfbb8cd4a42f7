"""The two ways in which references enter a UNet. Both runtimes, and training, go through these functions.

`references` is a tensor n×C×h×w of clean latents for each picture of the batch, or one for all. Dropped, n is 0.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

import torch
from torch.nn import functional

MAX_VIEWS = 3  # the grid's other cells

Attended = tuple[torch.Tensor, torch.Tensor, torch.Tensor | None]  # keys, values, and which of them count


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

    counts: Sequence[int]  # how many of that batch belong to each picture
    layers: dict[Hashable, Attended] = field(default_factory=dict)

    def keep(self, layer: Hashable, keys: torch.Tensor, values: torch.Tensor) -> Attended:
        """For the references' pass, in which each attends to itself alone."""
        mask = None
        if len(set(self.counts)) > 1:
            filled = torch.tensor(self.counts, device=keys.device)[:, None] * keys.shape[1]
            mask = torch.arange(max(self.counts) * keys.shape[1], device=keys.device) < filled
        # Gradient checkpointing runs a layer again, and must not replace what the graph holds.
        self.layers.setdefault(layer, (self._by_picture(keys), self._by_picture(values), mask))
        return keys, values, None

    def extend(self, layer: Hashable, keys: torch.Tensor, values: torch.Tensor) -> Attended:
        """For the target's pass: its own keys and values, then the references'."""
        kept_keys, kept_values, mask = self.layers[layer]
        return (
            torch.cat([keys, kept_keys.expand(len(keys), -1, -1)], dim=1),
            torch.cat([values, kept_values.expand(len(keys), -1, -1)], dim=1),
            None if mask is None else functional.pad(mask, (keys.shape[1], 0), value=True)[:, None, None],
        )

    def _by_picture(self, tokens: torch.Tensor) -> torch.Tensor:
        most = max(self.counts)
        padded = [functional.pad(one, (0, 0, 0, 0, 0, most - len(one))) for one in tokens.split(list(self.counts))]
        return torch.stack(padded).flatten(1, 2)

"""From a rough likelihood or a box to an outline: SAM proposes, and the best fit is kept."""

import numpy as np
import torch
from torch.nn.functional import adaptive_avg_pool2d

from ...arrays import size_of
from ...imaging.box import Box
from ...imaging.outlines import Candidates, box_prompt
from ...imaging.pixels import components, distance_to, grow, shrink, stretch
from ...networks.networks import Prompt
from .likelihood import CELLS, nearest

POINTS = 4
COMPLETE = 0.7  # the quality from which a proposal may complete a part; SAM is less sure in a rough look
FAIRLY = 0.45  # the likelihood of a back or a tail that few of the photos show
KINSHIP = -0.15  # on the DreamBooth photos, bodies and straps score above −0.11; props and reflections below −0.29


def cover_of(logits: torch.Tensor) -> torch.Tensor:
    """The share of each DINOv2 patch that an outline covers."""
    return adaptive_avg_pool2d((logits > 0).float()[None], CELLS)[0]


def likely_box(likelihood: torch.Tensor, level: float = 0.5) -> Box:
    """The patches that the subject may well span."""
    return Box.around(_main_area(likelihood.numpy(), level))


def prompts_for(likelihood: torch.Tensor) -> list[Prompt]:
    """Boxes around the likeliest area, tight and loose, and points spread over it."""
    areas = [_main_area(likelihood.numpy(), level) for level in (0.4, 0.6, 0.75, 0.22)]
    boxes = [box_prompt(box, (CELLS, CELLS)) for box in dict.fromkeys(Box.around(area) for area in areas)]
    places = (np.argwhere(areas[2])[:, ::-1] + 0.5) / CELLS
    strength = likelihood.numpy()[areas[2]] ** 4
    distance = 1 - np.linalg.norm(places - places.mean(axis=0), axis=1)
    points = []
    for count in range(POINTS):
        x, y = place = places[np.argmax(distance * strength)]
        points.append((float(x), float(y), 1))
        distance = np.minimum(distance if count else 1, np.linalg.norm(places - place, axis=1))
    fringe = (np.argwhere(areas[3])[:, ::-1] + 0.5) / CELLS
    x, y = fringe[np.linalg.norm(fringe[:, None] - places, axis=2).min(axis=1).argmax()].tolist()
    with_tip = [*box_prompt(Box.around(areas[3]).grown(1), (CELLS, CELLS)), *points[:2], (x, y, 1)]
    return [*boxes, [*boxes[0], *points], points, with_tip]


def best_fit(proposals: Candidates, likelihood: torch.Tensor, features: torch.Tensor, is_shared: bool) -> torch.Tensor:
    """The logits that best cover the likelihood. A thing that SAM sees as several, like a full bowl, is joined.

    A likelihood that `is_shared` comes from other photos, and not from this one's alone.
    """
    target = ((likelihood - 0.45) / 0.35).clamp(0, 1)

    def fit(covers: torch.Tensor) -> torch.Tensor:
        return torch.minimum(covers, target).sum((-2, -1)) / torch.maximum(covers, target).sum((-2, -1)).clamp(min=1)

    covers, similarity = cover_of(proposals.logits), features @ features.T
    best = int((fit(covers) * proposals.quality).argmax())
    best = _whole(proposals.quality, covers.flatten(1), best, similarity, likelihood.flatten() * is_shared)
    logits, cover = proposals.logits[best], covers[best]
    # What is joined must be held by the thing, or be more of the same, like a second lens. A prop beside it is neither.
    held = torch.zeros(CELLS, CELLS)
    held[Box.around(cover.numpy() > 0).slices] = 1
    belongs = torch.maximum(held, (nearest(similarity, cover.flatten() >= cover.max() / 2) > 0.7).view(CELLS, CELLS))
    added = (covers - cover).clamp(min=0)
    fitting = ((added * belongs).sum((1, 2)) > 0.6 * added.sum((1, 2))) & (proposals.quality > 0.7)
    joined = fit(torch.maximum(covers, cover)) * fitting
    if joined.max() > fit(cover) + 0.05:
        logits = torch.maximum(logits, proposals.logits[joined.argmax()])
    return _with_thin_parts(proposals, logits, likelihood)


def _whole(
    quality: torch.Tensor, covers: torch.Tensor, part: int, similarity: torch.Tensor, shared: torch.Tensor
) -> int:
    """The proposal that completes `part`. Photos share an animal's head more clearly than its back.

    What it adds must look about as much like the part as like the background, which a hand or a prop does not;
    or else be fairly likely by what the photos have `shared`.
    """
    inside = covers[part]
    like_part = nearest(similarity, inside >= inside.max() / 2)
    best, highest = part, KINSHIP
    for index, cover in enumerate(covers):
        added, lost = (cover - inside).clamp(min=0), (inside - cover).clamp(min=0)
        surer = quality[index] > quality[part] - 0.03
        if (
            quality[index] > COMPLETE
            and added.sum() > (0.04 if surer else 0.15) * inside.sum()
            and lost.sum() < 0.1 * inside.sum()
        ):
            like_rest = nearest(similarity, cover <= 0.1)
            kinship = float((like_part - like_rest) @ added / added.sum())
            kinship += float(shared @ added > FAIRLY * added.sum())
            score = kinship + float(quality[index] - quality[part])
            if kinship > KINSHIP and score > highest:
                best, highest = index, score
    return best


def _with_thin_parts(proposals: Candidates, logits: torch.Tensor, likelihood: torch.Tensor) -> torch.Tensor:
    """Add the straight rods, such as aerials, that stick out in a sure proposal. They are too small to sway the fit."""
    inside = grow(shrink(logits.numpy() > 0, 1), 1)  # without the stumps and specks of such a rod
    near, fine = grow(inside, 1), stretch(likelihood.numpy(), size_of(inside))
    for other, quality in zip(proposals.logits, proposals.quality, strict=True):
        its = other.numpy() > 0
        if quality < 0.8 or (its & inside).sum() < 0.9 * inside.sum():
            continue
        labels, stats = components(its & ~near)
        for label in np.unique(labels[grow(near, 1)])[1:]:
            extra = labels == label
            if stats[label, 4] < 5 or stats[label, 4] > 0.08 * inside.sum() or fine[extra].mean() < 0.2:
                continue
            across, along = np.sqrt(np.linalg.eigvalsh(np.cov(np.nonzero(extra))).clip(0))
            if along > 4 * across and distance_to(inside)[extra].max() > max(5, 2.5 * along):
                logits = torch.where(torch.from_numpy(grow(extra, 2)), torch.maximum(logits, other), logits)
    return logits


def _main_area(likelihood: np.ndarray, level: float) -> np.ndarray:
    labels, _ = components(likelihood >= level * likelihood.max())
    return labels == 1 + np.bincount(labels.ravel(), likelihood.ravel() ** 3)[1:].argmax()

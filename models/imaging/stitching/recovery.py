"""One aligned window's change, as layers on the scene, with what the artist should know of it."""

import numpy as np

from ...arrays import size_of
from ...errors import MissingModelError
from ...networks import Networks
from ..box import Box
from ..composite import Layers
from ..layer import Layer
from ..pixels import distance_to, grey, locate, ramp, reframe, spread
from ..window import Crop, Window
from .alignment import Alignment
from .change import Change, around_removal, around_subject, feathered
from .difference import Pair
from .light_change import not_light
from .subject_matte import Clues, find_subject

MARGIN = 20  # pixels beyond the reach that are compared too: the model's noise is read there
EDGE = 0.15  # the outer share of the reach, in which a change is faded for the most part
OVERRUN = 0.02  # a change that covers this share of that edge has run over it
VISIBLE = 0.06  # a change of brightness that is missed where it ends
CONTINUED = 0.04  # of the window: where the drift pushed its edge out of view, the nearest change goes on this far

OVERRUN_NOTE = "The subject runs over the edge of the reach and is faded out there. Raise the reach or enlarge the box."
CUT_NOTE = (
    "A shadow or a reflection goes on beyond the reach, and is faded out there. Raise the reach to keep all of it."
)
LEFT_NOTE = "A shadow or a reflection goes on beyond the reach, so its end is still there. Raise the reach."
UNCHANGED_NOTE = "The sampled window shows nothing new, so the scene is unchanged. Try another seed or prompt."
REDRAWN_NOTE = (
    "The model redrew the background. The scene was kept, and only the placement's content was feathered in. Another "
    "seed may fit better."
)
ROUGH_NOTE = "The matte is rough, since SAM is missing. {}"


def recovered(window: Window, crop: Crop, aligned: Alignment, networks: Networks) -> tuple[Layers, list[str]]:
    work = Box.around(aligned.depth > 0).grown(MARGIN).clipped(aligned.size)
    compared = work & aligned.seen if (work & aligned.seen).area else work
    pair, notes = Pair(*aligned.pair(compared), aligned.depth[compared.slices]), list[str]()
    evidence, line = not_light(pair), aligned.line[compared.slices]
    if is_removal := window.task == "removal":
        subject = crop.placement(crop.frame, aligned.size)[compared.slices] > 0
    else:
        subject = _subjects(crop, aligned, compared, pair, evidence * ~line, networks, notes)

    if is_removal:
        change = around_removal(pair, evidence, subject)
    else:
        change = feathered(pair, subject) if aligned.is_redrawn else around_subject(pair, evidence, subject, line)
    reach = crop.depth(crop.frame, aligned.size)[compared.slices]
    notes += [REDRAWN_NOTE] if aligned.is_redrawn else _notes(pair, change, reach, is_removal)
    return _layers(crop, aligned, change, compared, work, is_removal), notes


def _subjects(
    crop: Crop,
    aligned: Alignment,
    compared: Box,
    pair: Pair,
    evidence: np.ndarray,
    networks: Networks,
    notes: list[str],
) -> np.ndarray:
    """Those of all the crop's regions, in the pixels that are compared."""

    def picture(box: Box) -> np.ndarray:
        return aligned.full[box.moved(compared.x, compared.y).rescaled(aligned.size, size_of(aligned.full)).slices]

    drafts = crop.silhouettes(locate(compared, aligned.size, crop.frame), compared.size) > 0.5
    subjects = np.zeros(evidence.shape, bool)
    for region in crop.regions:
        place = region.box.within(crop.frame).rescaled(crop.frame.size, aligned.size).within(compared)
        clues, draft = Clues.of(pair, evidence, place.clipped(compared.size), aligned.is_redrawn), np.zeros_like(drafts)
        draft[clues.place.slices] = drafts[clues.place.slices]
        try:
            subjects |= find_subject(clues, draft if draft.any() else None, picture, networks)
        except MissingModelError as error:
            subjects |= clues.solid
            notes.append(ROUGH_NOTE.format(error))
    return subjects


def _notes(pair: Pair, change: Change, depth: np.ndarray, is_removal: bool) -> list[str]:
    edge = (depth > 0) & (depth < EDGE)
    was, now = grey(pair.before), grey(pair.after)
    taken = (change.ground > 0.5) | (change.subject > 0.5) | (change.gain[..., 1] != 1)
    visible = taken & (np.abs(now - was) > VISIBLE * (was + 0.1))
    if not (visible.any() or change.subject.any()):
        return [UNCHANGED_NOTE]
    if not edge.any():
        return []
    if change.subject[edge].mean() > OVERRUN:
        return [OVERRUN_NOTE]
    return [LEFT_NOTE if is_removal else CUT_NOTE] if visible[edge].mean() > OVERRUN else []


def _layers(crop: Crop, aligned: Alignment, change: Change, compared: Box, work: Box, is_removal: bool) -> Layers:
    fields = [change.subject, change.ground, change.gain - 1, change.added]
    if compared != work:
        seen, margin = np.zeros(work.size[::-1], bool), CONTINUED * max(aligned.size)
        seen[compared.within(work).slices] = True
        known = 1 - ramp(distance_to(seen), margin / 2, margin)
        fields = [
            reframe(one, compared, work, work.size) * (spread(known) if one.ndim == 3 else known) for one in fields
        ]
    subject, ground, light, added = fields
    rect = locate(work, aligned.size, crop.frame)

    def cut_out(cover: np.ndarray, added: np.ndarray | None = None) -> Layer | None:
        """The model's pixels under `cover`, at their own resolution."""
        covered = Box.around(cover > 0 if added is None else (cover > 0) | (added[..., 1] != 0))
        if not covered.area:
            return None
        size = size_of(aligned.full)
        box = (covered.grown(2).moved(work.x, work.y) & work).rescaled(aligned.size, size)
        place = locate(box, size, crop.frame)
        cover = reframe(cover, rect, place, box.size)
        colours = aligned.colours(box, is_ground=added is not None) * spread(cover)
        if added is not None:
            colours += reframe(added, rect, place, box.size)
        return Layer(np.dstack([colours, cover]), place)

    lit = Box.around((light[..., 0] != 0) | (light[..., 1] != 0)).grown(1).clipped(work.size)
    gain = Layer(1 + light[lit.slices], locate(lit, work.size, rect))
    return (
        Layers(gain, cut_out(ground, added)) if is_removal else Layers(gain, cut_out(subject), cut_out(ground, added))
    )

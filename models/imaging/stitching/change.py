"""What a model changed, in three parts: the subject, the light around it, and its other effects."""

from dataclasses import dataclass

import numpy as np

from ...arrays import capped, size_of
from ..box import Box
from ..composite import relight
from ..pixels import blur, carried_in, components, distance_to, filled, grey, grow, mix, ramp, shrink, spread, stretch
from .difference import LIKELY, SURE, Pair, joined
from .light_change import darkening, find_gain

RIM = 2  # pixels around a subject's outline in which its edge, or its hair, may still lie
# The blur of the matte's edge, in pixels. In a scene that was redrawn, no difference bears the outline out.
SURE_EDGE, UNSURE_EDGE = 0.6, 1.5
DEEP = 0.3  # a shadow that leaves less light cannot be told from a dark thing, and hides the floor's texture anyway
BRIGHTER = 1.35  # ground that gained more had something dark on it, which a gain would leave as a ghost
LIFTED = 1.08  # in a removal, ground that is this much brighter lay in the thing's shadow
# In sizes of the placement: gaps in an effect that are closed, and the margin in which the model's pixels fade out.
EFFECT_GAP, EFFECT_MARGIN = 0.03, 0.02
REMOVAL_GAP, REMOVAL_MARGIN = 0.25, 0.1
FAINT_LIGHT = 0.5  # a removal's change of light fades out over this distance from what was drawn anew
MEMBRANE_SIDE = 96
OTHER_THING = 0.15  # a step in colour that is this large lies between two things, and is no cast
CONTACT = 0.2  # of a scene that was redrawn, this much around the subject comes with it


@dataclass(frozen=True, eq=False)
class Change:
    subject: np.ndarray  # h×w
    ground: np.ndarray  # h×w: the model's pixels beside it, or all that a removal drew anew
    gain: np.ndarray  # h×w×3
    added: np.ndarray  # h×w×3: hair and soft edges, which leave the scene its detail; and what makes the ground meet it


def around_subject(pair: Pair, evidence: np.ndarray, subject: np.ndarray, unknown: np.ndarray) -> Change:
    """`evidence` is that of `not_light`. The `unknown` pixels tell nothing, and follow their neighbours."""
    rim = grow(subject, RIM)
    kept = darkening(pair, ~rim & ~unknown)
    no_shadow = (kept < DEEP) | (_ratio(pair) > BRIGHTER)
    evidence = np.maximum(evidence, pair.differs * no_shadow) * (~subject & ~unknown & (pair.depth > 0))
    other = joined(evidence > LIKELY, evidence > SURE, subject, pair.side)
    # What only lines the outline is the subject's own edge.
    other = _closed(other | subject, EFFECT_GAP * pair.side) & grow(other & ~grow(rim, RIM), 2 * RIM) | other & ~rim
    other = filled(other | subject) & ~filled(subject) | other
    gain = find_gain(pair, ~rim & ~other & ~unknown, rim | other)
    effects = _fading(other, 1, max(EFFECT_MARGIN * pair.side, 3))
    # Under the effects the gain is hidden. It still tells the shadow's layer how dark it is there.
    gain = mix(gain, spread(kept), ramp(effects, 0.9, 1))
    matte = blur(subject.astype(np.float32), SURE_EDGE)
    beside = ramp(blur(grow(rim, RIM).astype(np.float32), 1.2), 0.1, 0.9) * (1 - effects) * ~unknown
    return Change(matte, effects, gain, (pair.sampled - relight(pair.original, gain)) * spread(beside))


def around_removal(pair: Pair, evidence: np.ndarray, marked: np.ndarray) -> Change:
    """All that was marked is the model's pixels, and so is a shadow or a reflection that went with it."""
    ratio = _ratio(pair)
    evidence = np.maximum(evidence, pair.differs * (np.maximum(ratio, 1 / ratio) > LIFTED)) * (pair.depth > 0)
    gone, margin = joined(evidence > LIKELY, evidence > SURE, marked, pair.side), REMOVAL_MARGIN * pair.side
    # The faint parts of a shadow or a reflection hide in texture that the model drew anew. Within its bounds, the scene
    # stays only where the model's picture bears it out.
    _, stats = components(shrink(gone & ~grow(marked, RIM) & (pair.differs > SURE), RIM))
    if len(stats) > 1:
        effect = Box(*stats[1 + stats[1:, 4].argmax(), :4].tolist()).grown(margin).clipped(size_of(gone)).slices
        gone[effect] |= pair.is_retextured[effect]
    gone = filled(_closed(gone | marked, REMOVAL_GAP * pair.side))
    ground, near = _fading(gone, margin / 2 + RIM, margin), _fading(gone, margin, FAINT_LIGHT * pair.side)
    gain = mix(np.ones_like(pair.original), find_gain(pair, ~gone, gone), near)
    return Change(0 * ground, ground, gain, _seamless(relight(pair.original, gain), pair.sampled, ground))


def feathered(pair: Pair, subject: np.ndarray) -> Change:
    """For a scene that came back as another picture: the subject, and what it stands on."""
    matte, around = blur(subject.astype(np.float32), UNSURE_EDGE), _fading(subject, RIM, CONTACT * pair.side)
    return Change(matte, around, np.ones_like(pair.original), _seamless(pair.original, pair.sampled, around))


def _ratio(pair: Pair) -> np.ndarray:
    """Of the new brightness to the old. The offset keeps noise on black from counting."""
    return (grey(pair.after) + 0.05) / (grey(pair.before) + 0.05)


def _seamless(scene: np.ndarray, sampled: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """What must be added to the model's pixels under `cover`, so that at its edge they have the scene's colours."""
    size = capped(size_of(cover), MEMBRANE_SIDE)
    step, outside = stretch(scene - sampled, size), stretch(cover, size) < 0.9
    trust = outside / (1 + grey(step * step) / OTHER_THING**2) ** 2
    return stretch(carried_in(step, trust, 1.5), size_of(cover)) * spread(cover)


def _fading(mask: np.ndarray, whole: float, fade: float) -> np.ndarray:
    """1 up to `whole` pixels from the mask, and 0 after `fade` more."""
    return 1 - ramp(distance_to(mask), whole, whole + fade)


def _closed(mask: np.ndarray, radius: float) -> np.ndarray:
    return shrink(grow(mask, radius), radius) | mask

"""An object's parts in a few kilobytes, and how well those of two objects match.

A vector says what kind of thing an object is. With the object's mean taken out of its patches, what is left says how
each part differs from the rest, and that agrees far better between two views of one thing than between two of a kind.
"""

from dataclasses import dataclass

import numpy as np

# Libraries store these, so a change needs a new format.
MOST, LEAST = 112, 16  # patches of an object
BITS = 384  # the sign of each of a patch's features
COLOUR_UNIT = 48  # steps of a stored colour to the object's own brightness

ON_OBJECT = 0.3  # of a patch
COLOUR = 0.15  # what a difference in colour takes from the likeness of two patches
SEEN_IN_BOTH = 1 / 3  # of the patches: another view shows other sides


def packed_patches(features: np.ndarray, colours: np.ndarray, cover: np.ndarray) -> bytes:
    """From each patch's features, its colour in 0..1, and how surely it is the object."""
    kept = np.argsort(-cover, kind="stable")[: np.clip((cover > ON_OBJECT).sum(), LEAST, MOST)]
    features, colours = features[kept], colours[kept]
    colours = colours / (np.sqrt((colours.max(1) ** 2).mean()) + 0.05)  # whatever the exposure
    signs = np.packbits(features > features.mean(0), axis=1)
    return np.hstack([signs, np.rint(colours * COLOUR_UNIT).clip(0, 255).astype(np.uint8)]).tobytes()


@dataclass(frozen=True, eq=False)
class Patches:
    signs: np.ndarray  # N×BITS, each row of length 1
    colours: np.ndarray  # N×4: brightness, and each channel's lead over it, which counts double

    @staticmethod
    def unpacked(packed: bytes) -> "Patches | None":
        """None where there are none."""
        if not packed or len(packed) % (BITS // 8 + 3):
            return None
        rows = np.frombuffer(packed, np.uint8).reshape(-1, BITS // 8 + 3)
        signs = (np.unpackbits(rows[:, :-3], axis=1) - np.float32(0.5)) * np.float32(2 / BITS**0.5)
        colours = rows[:, -3:] / np.float32(COLOUR_UNIT)
        brightness = colours.mean(1, keepdims=True)
        return Patches(signs, np.hstack([brightness, 2 * (colours - brightness)]))


def agreement(ours: Patches | None, theirs: Patches | None) -> float:
    """The mean likeness of the best-matched patches of both to their matches, up to 1. NaN if either has none."""
    if ours is None or theirs is None:
        return np.nan
    squares = (ours.colours**2).sum(1)[:, None] + (theirs.colours**2).sum(1) - 2 * ours.colours @ theirs.colours.T
    likeness = ours.signs @ theirs.signs.T - COLOUR * np.sqrt(np.abs(squares))
    best = np.sort(np.concatenate([likeness.max(0), likeness.max(1)]))
    return float(best[-round(SEEN_IN_BOTH * len(best)) :].mean())

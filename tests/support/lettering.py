"""Real photos of lettered things, with the lettering mirrored or scrambled."""

import numpy as np

from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo

# Each photo's object and lettering, as edges in percent. They are model-labelled.
LETTERED = {
    "can": {
        "00": ((32, 15, 69, 81), (35, 26, 63, 35)),
        "01": ((31, 17, 68, 85), (36, 30, 65, 41)),
        "02": ((38, 29, 60, 70), (39, 34, 58, 41)),
        "03": ((55, 23, 76, 61), (56, 28, 73, 35)),
        "04": ((32, 25, 68, 91), (40, 40, 66, 50)),
        "05": ((49, 43, 71, 87), (50, 51, 66, 57)),
    },
    "berry_bowl": {
        "00": ((22, 15, 99, 87), (65, 52, 90, 76)),
        "01": ((11, 25, 78, 82), (50, 47, 70, 70)),
        "02": ((12, 18, 87, 84), (45, 64, 70, 81)),
        "04": ((11, 38, 82, 90), (41, 60, 66, 84)),
        "05": ((25, 21, 88, 74), (58, 52, 78, 70)),
    },
    "clock": {
        "02": ((30, 24, 81, 83), (42, 52, 74, 80)),
        "03": ((21, 11, 77, 83), (30, 40, 68, 79)),
        "04": ((21, 10, 78, 94), (31, 40, 69, 77)),
        "05": ((36, 41, 70, 87), (44, 61, 63, 80)),
    },
}
LETTERS = 10  # upright strips that a label is cut into


def lettered(data, name):
    """Each photo, with its object's box and its lettering's."""
    for stem, edges in LETTERED[name].items():
        photo = read_photo(data / "subjects" / name / f"{stem}.jpg").srgb()
        yield photo, *(Box.between(*one).rescaled((100, 100), photo.shape[1::-1]) for one in edges)


def spoiled(photo, label, seed=0):
    """By the name of the fault."""
    strips = np.array_split(photo[label.slices], LETTERS, axis=1)
    order = np.random.default_rng(seed).permutation(LETTERS)
    faults = {"mirrored": photo[label.slices][:, ::-1], "scrambled": np.hstack([strips[one] for one in order])}
    pictures = {name: photo.copy() for name in faults}
    for name, pixels in faults.items():
        pictures[name][label.slices] = pixels
    return pictures

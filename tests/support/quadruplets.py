"""ObjectMate's insertion benchmark, rendered."""

import numpy as np

from scenemate.models.io.photo import Photo
from scenemate.models.io.writing import write_photo
from scenemate.models.proof.vases import SHOTS, Take, Vase

from .proof import SCENE, SEED


def write_quadruplets(folder, names):
    """Each object in four scenes, with and without it, and with its true matte."""
    for number, name in enumerate(names):
        random = np.random.default_rng([SEED, 1, number])
        thing = Vase.random(random)
        for index in range(SHOTS):
            shot = Take.random(random, thing.aspect, SCENE).of(thing)
            files = {f"with/{index}": shot.image, f"with/{index}-mask": shot.matte, f"without/{index}": shot.background}
            for file, pixels in files.items():
                (path := folder / name / f"{file}.png").parent.mkdir(parents=True, exist_ok=True)
                write_photo(path, Photo.of(pixels))
    (folder / "prompts_and_classes.txt").write_text("".join(f"{name},vase\n" for name in names))
    return folder


def judges(folder, **given):
    """The options that name the metrics' models. Those that are not given are missing, and the hub is not asked."""
    return [f"--{role}={given.get(role, folder / 'missing')}" for role in ("clip", "dino", "detector", "inception")]

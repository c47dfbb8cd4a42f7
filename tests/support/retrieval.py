"""How well `find`, `mine` and `score` do on photos in a folder for each subject."""

from itertools import permutations

import cv2
import numpy as np
import torch
from PIL import Image, ImageOps

from scenemate.models.imaging.box import Box
from scenemate.models.recurrence import Catalogue, Query, find
from scenemate.models.recurrence.finding import PROMINENT

SAME_ROOM = "000000554625.jpg"  # another of the everyday photos shows the same children at the same desk
PASTED = 0.12  # a pasted subject's longer side, as a share of the side of a square with the scene's area


def halves(data):
    """The subjects that the thresholds were chosen on, and the others."""
    subjects = sorted(path for path in (data / "subjects").iterdir() if path.is_dir())
    return subjects[::2], subjects[1::2]


def everyday_halves(data):
    """The same for the photos that have nothing to do with each other."""
    files = (file for folder in ("clutter", "scenes") for file in (data / folder).glob("*.jpg"))
    ordered = sorted((file for file in files if file.name != SAME_ROOM), key=lambda file: file.name)
    return ordered[::2], ordered[1::2]


def pasted(cutout, scene, random):
    """A scene with an RGBA cut-out somewhere in its lower two thirds, and the box of that."""
    scale = PASTED * np.sqrt(scene.shape[0] * scene.shape[1]) / max(cutout.shape[:2])
    small = Image.fromarray(cutout).resize([round(side * scale) for side in cutout.shape[1::-1]], Image.LANCZOS)
    picture = Image.fromarray(scene)
    x, y = (random.uniform((0.05, 0.3), 0.95) * np.subtract(picture.size, small.size)).astype(int).tolist()
    picture.paste(small, (x, y), small)
    return picture, Box(x, y, *small.size)


def query_from(catalogue, file):
    """What `Query.of_photo` gives for a photo that is in the library."""
    own = [n for n, level in enumerate(catalogue.prominence) if level >= PROMINENT and catalogue.path(n) == file]
    origins = [(catalogue.thumbnail(n), catalogue.box(n)) for n in own]
    return Query(
        catalogue.vectors[own],
        origins,
        torch.tensor(catalogue.prominence[own]),
        catalogue.patches(own),
        [catalogue.labels[n] for n in own],
    )


def search_figures(library, subjects, everything):
    """Top-1, mAP, and how often nothing is found with the subject's own photos taken away."""
    catalogue, rows = Catalogue.read(library, everything), []
    for subject in subjects:
        without = Catalogue.read(library, [folder for folder in everything if folder != subject])
        for file in (files := sorted(subject.iterdir())):
            query = query_from(catalogue, file)
            right = np.array([match.path.parent == subject for match in find(catalogue, query, 20).matches])
            average = (right * right.cumsum() / np.arange(1, len(right) + 1)).sum() / (len(files) - 1)
            rows.append((right[:1].any(), average, not find(without, query).matches))
    return np.mean(rows, axis=0)


def mining_figures(mined, subjects):
    """Precision and recall over ordered pairs of photos, and the share of pairs that are copies."""
    path, names = mined.catalogue.path, {subject.name for subject in subjects}
    shots = [[(path(n).parent.name, path(n).stem.split()[0]) for n in pair[:2]] for pair in mined.pairs()]
    pairs = {(a, b) for a, b in shots if a[0] in names}
    true = {pair for s in subjects for pair in permutations([(s.name, f.stem) for f in s.iterdir()], 2)}
    return len(pairs & true) / len(pairs), len(pairs & true) / len(true), np.mean([a == b for a, b in shots])


def write_copies(file, folder, random):
    """The photo mirrored, cropped, and reduced and saved badly."""
    photo = ImageOps.exif_transpose(Image.open(file))
    folder.mkdir(parents=True, exist_ok=True)
    (width, height), share = photo.size, random.uniform(0.65, 0.95)
    left, top = random.uniform(0, 1 - share, 2)
    ImageOps.mirror(photo).save(folder / f"{file.stem} mirrored.jpg")
    photo.crop((left * width, top * height, (left + share) * width, (top + share) * height)).save(
        folder / f"{file.stem} cropped.jpg"
    )
    photo.resize((width // 2, height // 2)).save(folder / f"{file.stem} saved.jpg", quality=50)


def hue_shifted(image, degrees):
    hsv = cv2.cvtColor(np.ascontiguousarray(image), cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0].astype(int) + degrees // 2) % 180
    return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)

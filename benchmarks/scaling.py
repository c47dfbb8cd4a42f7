"""Each node and command at its usual size and at ten times that. With a word, only the jobs that have it."""

import shutil
import sys
from functools import cache, partial
from itertools import count
from types import SimpleNamespace

import common
import cv2
import torch
from direct_nodes import HERE, node

from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import plan_insertion
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.io.disk_cache import DiskCache
from scenemate.models.io.photo import Photo
from scenemate.models.io.writing import write_photo
from scenemate.models.networks import Networks
from scenemate.models.recurrence import Catalogue
from scenemate.models.vision.people.bystanders import with_bystanders
from support import labels
from support.cli import succeeds
from support.cluster import twin_libraries
from support.photos import balls, load, save_ball
from support.quadruplets import judges, write_quadruplets
from support.training import train_line
from support.trials import batch

DATA, PHOTOS, names = common.photos(), sorted(common.photos().glob("subjects/*/*.jpg")), count()


def command(*line):
    """`NEW` stands for a name that is not taken."""
    return lambda: succeeds(*(HERE / f"{next(names)}{one[3:]}" if str(one)[:3] == "NEW" else one for one in line))


@cache
def placed(megapixels, scenes=1):
    """The can, at a fifth of the scene's width and a half of its height."""
    size = round(1225 * megapixels**0.5), round(816 * megapixels**0.5)
    scene, box = (
        cv2.resize(load(DATA / "scenes" / "000000252219.jpg"), size),
        Box(500, 300, 230, 400).rescaled((1225, 816), size),
    )
    file, around, _ = labels.LABELLED["can"]
    made = SimpleNamespace(scene=batch(scene).repeat(scenes, 1, 1, 1), mask=box_mask(size, [[box]]), box=box)
    made.subject, made.window = (
        labels.subject_in(DATA / "subjects" / file, around),
        node("CropWindow", scene=made.scene, mask=made.mask)()[0],
    )
    made.image, made.matte, made.shadow = node("Paste", window=made.window, subject=made.subject)().args
    made.sampled = node("CropToWindow", window=made.window, image=made.image)()[0]
    return made


def on(name, inputs, **renamed):
    """A node whose inputs are those of `placed`."""
    return lambda *size: node(name, **{one: getattr(placed(*size), renamed.get(one, one)) for one in inputs.split()})


def folder_of(files):
    (folder := HERE / str(next(names))).mkdir()
    for number, file in enumerate(files):
        shutil.copy(file, folder / f"{number}{file.suffix}")
    return folder


@cache
def library(objects):
    return twin_libraries(folder_of([]), objects // 10, 10, dimensions=478)[0]


@cache
def rendered(objects):
    return succeeds("dataset", "--rendered", objects, "--output", HERE / f"rendered {objects}")["output"]


def inserting(megapixels):
    write_photo(HERE / "scene.jpg", Photo.of(placed(megapixels).scene[0].numpy()))
    save_ball(HERE / "ball.png", (1000, 1000))
    return command(
        "insert",
        HERE / "scene.jpg",
        "--reference",
        HERE / "ball.png",
        "--box",
        placed(megapixels).box,
        "--output",
        "NEW.png",
    )


def guarding(megapixels):
    return partial(with_bystanders, placed(megapixels).window, Networks(cache=DiskCache(None)))


def evaluating(objects):
    data = write_quadruplets(folder_of([]), list(map(str, range(objects))))
    return command("evaluate", "insertion", data, "--output", "NEW", "--model", "paste", *judges(HERE))


IMAGING = {
    "Crop Window": on("CropWindow", "scene mask"),
    "Crop To Window": on("CropToWindow", "window image"),
    "Stitch": on("Stitch", "window image", image="sampled"),
    "Paste": on("Paste", "window subject"),
    "Restore Detail": on("RestoreDetail", "subject image mask", mask="matte"),
    "Split Layers": on("SplitLayers", "scene image matte shadow"),
    "Pick Best": on("PickBest", "subject image mask"),
    "Conditioning's pictures": lambda *size: partial(
        plan_insertion, PRESETS["FLUX.2 klein"], balls(3), placed(*size).window, Request()
    ),
}
JOBS = [
    *((name, "MP", 2.4, job) for name, job in IMAGING.items()),
    ("Box Mask", "MP", 2.4, lambda n: node("BoxMask", image=placed(n).scene, box=vars(placed(n).box))),
    ("Shape Mask", "MP", 2.4, on("ShapeMask", "mask")),
    ("Protecting faces", "MP", 2.4, guarding),
    ("`insert`", "MP", 2.4, inserting),
    *((name, "scene of 1 MP", 1, partial(job, 1)) for name, job in IMAGING.items()),
    ("Embed", "images", 4, lambda n: node("Embed", image=torch.rand(n, 512, 512, 3))),
    (
        "Load Scenes",
        "photos",
        10,
        lambda n: node(
            "LoadScenes", photos=folder_of(PHOTOS[:n]).name, left=9, top=9, width=9, height=9, part_megapixels=2000
        ),
    ),
    ("Load References", "photos", 2, lambda n: node("LoadReferences", photos=folder_of((PHOTOS[:5] * 4)[:n]).name)),
    (
        "Find Recurrences",
        "objects",
        2000,
        lambda n: node("FindRecurrences", library=Catalogue.read(library(n)), subject=balls()),
    ),
    ("`index`", "photos", 3, lambda n: command("index", folder_of(PHOTOS[:n]), "--library", "NEW")),
    ("`find`", "objects", 2000, lambda n: command("find", PHOTOS[0], "--library", library(n).file)),
    ("`mine`", "objects", 2000, lambda n: command("mine", "--library", library(n).file)),
    ("`score`", "photos", 2, lambda n: command("score", *PHOTOS[:n], "--reference", HERE / "ball.png")),
    ("`dataset`", "rendered objects", 30, lambda n: command("dataset", "--rendered", n, "--output", "NEW")),
    (
        "`dataset --people`",
        "photos",
        4,
        lambda n: command(
            "dataset", "--people", folder_of(sorted(DATA.glob("portraits/*")) * (n // 4)), "--output", "NEW"
        ),
    ),
    ("`train`, two steps", "rendered objects", 30, lambda n: command(*train_line(rendered(n), "NEW"))),
    ("`evaluate`", "object", 1, evaluating),
]

save_ball(HERE / "ball.png")
common.table("Job", "Usual size", "CPU-s", "At ten times", "Ratio")
for name, unit, usual, build in (job for job in JOBS if "".join(sys.argv[1:]) in job[0]):
    (small := build(usual))()  # the first run pays for imports
    before, after = (common.timed(job, 1)[0] for job in (small, build(10 * usual)))
    common.row(name, f"{usual:,} {unit}", f"{before:.2f}", f"{after:.2f}", f"{after / before:.1f}")

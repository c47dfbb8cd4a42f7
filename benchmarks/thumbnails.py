"""Makes the templates' thumbnails from the sample photos: python benchmarks/thumbnails.py

A template that needs no diffusion model shows its result. Any other shows what its model is given, and says so.
"""

import colorsys
from dataclasses import replace
from functools import cache

import common  # noqa: F401
import numpy as np
import torch
from PIL import Image, ImageDraw, ImageOps

from scenemate.models.arrays import to_bytes
from scenemate.models.generation.recipes.paste import paste
from scenemate.models.imaging import Placement, crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.lettering import write_caption
from scenemate.models.io.reading import read_photo
from scenemate.models.sample_photos import FOLDER
from scenemate.models.vision import Click, Reference, make_subject, things_in_front
from support.comfyui import ROOT

SIDE, BAND = 400, 100
BOXES = {
    "teapot": Box(76, 86, 450, 292),
    "teapot_turned": Box(158, 80, 318, 294),
    "teapot_from_behind": Box(80, 82, 414, 296),
    "evening": Box(38, 30, 112, 212),  # its vase
}
TEAPOTS = list(BOXES)[:3]
PLACES = {
    "table": Placement(Box(215, 250, 470, 300)),
    "terrace": Placement(Box(105, 185, 300, 210), shadow_to=(455, 340), shadow_softness=0.1, white=(485, 150)),
    "evening": Placement(Box(160, 128, 285, 182), mirror=True, reflection=0.7, exposure=1.6, warmth=-0.2),
    "sunny_tiles": Placement(Box(165, 110, 260, 240), shadow_to=(205, 305), shadow_softness=0.05),
    "marble_table": Placement(Box(150, 150, 270, 250), shadow_to=(205, 345), shadow_softness=0.9),
}
DRAFT, GIVEN = "the paste that it finishes", "what it is given"


def photo(name):
    return Image.fromarray(read_photo(FOLDER / f"{name}.jpg").srgb())


@cache
def subject(name):
    return make_subject([Reference(name, np.array(photo(name)), box=BOXES.get(name))])


def pasted(name, scene, onto=None, **changes):
    pixels = torch.from_numpy(np.array(onto or photo(scene), np.float32) / 255)
    result = paste(crop_window(pixels, placement=replace(PLACES[scene], **changes)), subject(name))
    return Image.fromarray(to_bytes(result.image[0].numpy()))


def clicked(x, y):
    return things_in_front(read_photo(FOLDER / "table.jpg").tensor(), [Click(x, y)]).numpy()


def cut_out(name):
    view, ground = subject(name).views[0], Image.new("RGB", (400, 300), (232, 230, 226))
    pixels = ImageOps.contain(Image.fromarray(to_bytes(np.dstack([view.image, view.matte]))), (220, 250))
    ground.paste(pixels, ((400 - pixels.width) // 2, (300 - pixels.height) // 2), pixels)
    return ground


def boxed(scene, box=None):
    picture = photo(scene)
    ImageDraw.Draw(picture).rectangle(
        (box or PLACES[scene].box).edges, outline=(47, 140, 255), width=picture.width // 70
    )
    return picture


def tiled(*pictures, columns=2):
    rows, sheet = -(-len(pictures) // columns), Image.new("RGB", (SIDE, SIDE - BAND))
    size = -(-SIDE // columns), (SIDE - BAND) // rows
    for index, one in enumerate(pictures):
        sheet.paste(ImageOps.fit(one, size), (index % columns * size[0], index // columns * size[1]))
    return sheet


LEMON, PERSON = Box(672, 515, 196, 162), Box(365, 170, 147, 330)
THUMBNAILS = {
    "Paste with no model": lambda: pasted("teapot", "table"),
    "Paste with a shadow and a reflection": lambda: pasted(
        "teapot", "evening", shadow_to=(390, 270), shadow_softness=0.7
    ),
    "Insert with FLUX.2 klein": lambda: (pasted("teapot", "terrace"), "FLUX.2 klein", DRAFT),
    "Insert with FLUX 3 klein": lambda: (pasted("cup", "sunny_tiles"), "FLUX 3 klein", DRAFT),
    "Insert with FLUX Kontext": lambda: (pasted("cup", "marble_table"), "FLUX Kontext", DRAFT),
    "Insert with Qwen-Image-Edit": lambda: (pasted(TEAPOTS[1], "table"), "Qwen-Image-Edit", DRAFT),
    "Insert with Qwen-Image 2.1": lambda: (pasted(TEAPOTS[1], "evening"), "Qwen-Image 2.1", DRAFT),
    "Use any other model": lambda: (tiled(pasted("cup", "sunny_tiles"), cut_out("cup")), "Any other model", GIVEN),
    "Blend with SD1.5": lambda: (pasted(TEAPOTS[2], "terrace"), "SD1.5", DRAFT),
    "Blend with SDXL and a depth ControlNet": lambda: (
        tiled(pasted("teapot", "table"), photo("table_depth")),
        "SDXL and depth",
        GIVEN,
    ),
    "Insert with FLUX Fill": lambda: (tiled(boxed("table"), *map(cut_out, TEAPOTS)), "FLUX Fill", GIVEN),
    "Insert with ACE++": lambda: (tiled(cut_out("cup"), boxed("sunny_tiles")), "ACE++", GIVEN),
    "Insert with Insert Anything": lambda: (tiled(cut_out(TEAPOTS[1]), boxed("evening")), "Insert Anything", GIVEN),
    "Insert with an ObjectMate checkpoint": lambda: (
        tiled(boxed("terrace"), *map(photo, TEAPOTS)),
        "ObjectMate",
        GIVEN,
    ),
    "Insert with views from a photo library": lambda: (
        tiled(*map(photo, ["cat", TEAPOTS[0], "cup", TEAPOTS[1], "evening", TEAPOTS[2]]), columns=3),
        "Photo library",
        "the photos that it searches",
    ),
    "Insert the best of four": lambda: (tiled(*[pasted("teapot", "table")] * 4), "Best of four", DRAFT),
    "Insert several objects": lambda: (
        pasted("evening", "table", pasted("teapot", "table", box=Box(250, 250, 440, 280)), box=Box(150, 310, 180, 340)),
        "Several objects",
        "the pastes that it finishes",
    ),
    "One product in a folder of scenes": lambda: (
        tiled(cut_out("teapot"), *(pasted("teapot", one) for one in ("table", "terrace", "evening"))),
        "Many scenes",
        "the pastes that it finishes",
    ),
    "Finish at full resolution": lambda: (
        pasted("teapot", "table").crop((300, 310, 600, 535)),
        "Full resolution",
        DRAFT,
    ),
    "Generate with FLUX.2 klein": lambda: (tiled(*map(cut_out, TEAPOTS[:2]), columns=2), "Generate", GIVEN),
    "Merge three objects": lambda: (tiled(*map(photo, ["teapot", "cup", "cat"]), columns=3), "Merge", GIVEN),
    "Remove with FLUX.2 klein": lambda: (boxed("table", LEMON).crop((400, 300, 1000, 750)), "Remove", GIVEN),
    "Replace an object": lambda: (
        tiled(boxed("table", LEMON).crop((540, 350, 1000, 750)), cut_out(TEAPOTS[1])),
        "Replace",
        GIVEN,
    ),
    "Add a person to a group photo": lambda: (
        tiled(photo("astronaut"), boxed("cameraman", PERSON).crop((170, 0, 512, 512))),
        "Add a person",
        GIVEN,
    ),
    "Add a person with AddMe and a pose": lambda: (
        tiled(photo("astronaut"), photo("cameraman_pose").crop((270, 150, 512, 512))),
        "AddMe and a pose",
        GIVEN,
    ),
    "Paste behind something": lambda: pasted(
        "teapot", "table", box=Box(400, 330, 470, 300), in_front=clicked(770, 600)
    ),
    "Paste a subject with hair or fur": lambda: (photo("astronaut").crop((70, 0, 390, 240)), "Hair and fur", GIVEN),
}


def labelled(picture, title, remark, hue):
    card = Image.new("RGB", (SIDE, SIDE), tuple(round(255 * one) for one in colorsys.hsv_to_rgb(hue, 0.7, 0.42)))
    card.paste(ImageOps.fit(picture, (SIDE, SIDE - BAND)))
    pen = ImageDraw.Draw(card)
    write_caption(pen, title, (SIDE // 2, SIDE - 64), SIDE - 20, 38, 1, (255, 255, 255))
    write_caption(pen, f"Shown: {remark}", (SIDE // 2, SIDE - 24), SIDE - 20, 20, 1, (225, 225, 225))
    return card


for number, (name, make) in enumerate(THUMBNAILS.items()):
    made = make()
    card = labelled(*made, number * 0.382 % 1) if isinstance(made, tuple) else ImageOps.fit(made, (SIDE, SIDE))
    card.save(ROOT / "workflows" / f"{name}.jpg", quality=85)

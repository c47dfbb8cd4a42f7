"""Real photos that come with scikit-image and matplotlib, as H×W×3 arrays of bytes."""

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image
from skimage import data

astronaut = data.astronaut  # 512×512: Eileen Collins, by NASA
cat = data.chelsea  # 451×300, by Stefan van der Walt
cup = data.coffee  # 600×400, by Rachel Michetti
CUP = [(172, 112), (190, 60), (240, 26), (295, 17), (355, 31), (398, 68), (411, 115), (400, 170), (378, 225)]
CUP += [(335, 275), (262, 285), (228, 307), (198, 296), (198, 262), (208, 232), (180, 175)]
CAT = [(40, 10), (370, 0), (362, 90), (366, 170), (335, 240), (290, 298), (170, 298), (70, 230), (25, 130)]


def admiral():
    """512×600: Grace Hopper, by the US Navy."""
    return np.array(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)))


def launch_pad(size=(640, 427)):
    """A scene with no face and nothing red, by SpaceX."""
    return cv2.resize(data.rocket(), size)


def saved(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def cut_out(thing):
    """The cup or the cat's head, with alpha."""
    photo, outline = {"cup": (cup(), CUP), "cat": (cat(), CAT)}[thing]
    pixels = np.dstack([photo, cv2.fillPoly(np.zeros(photo.shape[:2], np.uint8), [np.int32(outline)], 255)])
    return pixels[tuple(map(slice, np.min(outline, 0)[::-1], np.max(outline, 0)[::-1] + 1))]


def shot(thing, number):
    """400×300: that thing on another bluish ground, and at another angle, for each number from 0 to 3."""
    pixels = cut_out(thing)
    middle = (np.array(pixels.shape[1::-1]) - 1) / 2
    matrix = cv2.getRotationMatrix2D(middle, (0, 16, -18, 32)[number], (200, 180, 190, 170)[number] / len(pixels))
    matrix[:, 2] += (200 + 15 * (-1) ** number, 150) - middle
    pixels = cv2.warpAffine(pixels, matrix, (400, 300))[:, :: (1, 1, -1, -1)[number]]
    ground = (data.gravel, data.grass, data.brick, data.moon)[number]()[:300, :400, None] * np.float32((0.8, 0.9, 1))
    return np.uint8(ground + (pixels[..., :3] - ground) * (pixels[..., 3:] / 255))


def save_shots(folder, thing="cup", count=3):
    """As 00.jpg, 01.jpg and so on."""
    for number in range(count):
        saved(folder / f"{number:02}.jpg", shot(thing, number))
    return folder


def group():
    """768×300: the astronaut, the admiral and a man at a camera, side by side."""
    people = astronaut()[:, :436], admiral(), np.dstack([data.camera()[:400, :340]] * 3)
    return np.hstack([cv2.resize(one, (256, 300), interpolation=cv2.INTER_AREA) for one in people])

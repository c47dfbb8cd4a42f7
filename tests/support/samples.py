"""Real photos that come with scikit-image and matplotlib, as H×W×3 arrays of bytes."""

import cv2
import numpy as np
from matplotlib.cbook import get_sample_data
from PIL import Image
from skimage import data

astronaut = data.astronaut  # 512×512: Eileen Collins, by NASA
cat = data.chelsea  # 451×300, by Stefan van der Walt
cup = data.coffee  # 600×400, by Rachel Michetti


def admiral():
    """512×600: Grace Hopper, by the US Navy."""
    return np.array(Image.open(get_sample_data("grace_hopper.jpg", asfileobj=False)))


def garage():
    """741×500, with a red motorcycle, from Middlebury's stereo benchmark."""
    return data.stereo_motorcycle()[0]


def launch_pad(size=(640, 427)):
    """A scene with no face and nothing red, by SpaceX."""
    return cv2.resize(data.rocket(), size)


def saved(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)
    return path


def save_cups(folder):
    """Three pictures of one cup: 00.jpg, and the same photo mirrored and foreshortened."""
    for number, pixels in enumerate([cup(), cup()[:, ::-1], cv2.resize(cup(), (600, 320))]):
        saved(folder / f"{number:02}.jpg", pixels)
    return folder

"""The pack's editors in a page, worked with the mouse as an artist would."""

from io import BytesIO

import numpy as np
from PIL import Image
from playwright.sync_api import expect

NO_HANDLES = ".scenemate-stage :is(.frame, .handle, .ray) { visibility: hidden }"
# An earlier test's message may still be up. Older frontends draw it with PrimeVue, and newer ones with Reka.
NO_TOASTS = ".p-toast, [data-swipe-direction] { opacity: 0 !important; transition: none !important }"


def red_edges(pixels):
    """Left, top, right and bottom of what is red, to a fraction of a pixel, on a scene with no red."""
    redness = pixels[..., 0].astype(float) - pixels[..., 1]
    level = np.median(redness[redness > redness.max() / 2]) / 2

    def ends(profile):
        first, last = np.flatnonzero(profile > level)[[0, -1]]
        beyond = [(profile[at] - level) / (profile[at] - profile[at + out]) for at, out in ((first, -1), (last, 1))]
        return first + 0.5 - beyond[0], last + 0.5 + beyond[1]

    (left, right), (top, bottom) = ends(redness.max(axis=0)), ends(redness.max(axis=1))
    return np.array([left, top, right, bottom])


class Editor:
    """Points are in the pixels of the editor's picture."""

    def __init__(self, frontend, name, large=False):
        self.page = frontend.page
        self.element = (
            self.page.locator(f"{'.scenemate-large ' * large}.scenemate-{name}").locator("visible=true").first
        )
        self.picture, self.status = (self.element.locator(one) for one in ("image.picture", ".scenemate-status"))

    def button(self, name):
        return self.element.get_by_role("button", name=name, exact=True)

    def shows(self, size):
        expect(self.picture).to_have_attribute("width", str(size[0]))
        expect(self.picture).to_have_attribute("height", str(size[1]))
        expect(self.element.locator(".scenemate-cover")).to_be_hidden()

    def settled(self):
        self.page.wait_for_timeout(150)  # the editors look for changes that often
        expect(self.status).not_to_have_attribute("data-kind", "busy")

    @property
    def scale(self):
        """Screen pixels to one of the picture's."""
        return self.picture.bounding_box()["width"] / float(self.picture.get_attribute("width"))

    def on_screen(self, point):
        """A point, or the middle of the handle of that name."""
        if isinstance(point, str):
            box = self.element.locator(f"[data-handle='{point}']").bounding_box()
            return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        box, scale = self.picture.bounding_box(), self.scale
        return box["x"] + point[0] * scale, box["y"] + point[1] * scale

    def click(self, point, **options):
        self.page.mouse.click(*self.on_screen(point), **options)

    def drag(self, start, end, release=True):
        self.page.mouse.move(*self.on_screen(start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(end), steps=2)
        if release:
            self.page.mouse.up()

    def _screenshot(self):
        box = self.picture.bounding_box()
        clip = {name: round(value) for name, value in box.items()}
        pixels = np.array(Image.open(BytesIO(self.page.screenshot(clip=clip, style=NO_HANDLES + NO_TOASTS))))
        return pixels, [clip[axis] - box[axis] for axis in "xyxy"]

    def has_red(self):
        pixels = self._screenshot()[0].astype(int)
        return bool((pixels[..., 0] - pixels[..., 1] > 60).any())

    def red_edges(self):
        """As the screen shows them."""
        pixels, offset = self._screenshot()
        return (red_edges(pixels) + offset) / self.scale

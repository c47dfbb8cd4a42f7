"""A result as a retoucher's document: the scene, the shadow in multiply, the effects, and each subject whole.

The layers that were laid give each sheet its shape, and the colours of what is hidden. What shows is then solved from
the flat result, from the top down, so that the sheets add up to it whatever was done to it afterwards.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch

from ..arrays import Size, size_of, split_alpha, to_float, to_samples
from ..io.formats.psd import Patch, Sheet
from ..io.photo import Photo
from .box import Box
from .composite import Laid, Layers
from .layer import Layer, strips_of
from .pixels import edges_of
from .regions import Region
from .split_layers import split_layers
from .tensors import in_colour
from .window import Crop

ROUNDING = 0.85  # levels: a sheet is not changed for less, or it would be speckled with the flat result's rounding
GLANCE = 128  # samples along a side, by which a picture is known again
SOLVED = 0.02  # the least share of a pixel from which a sheet's colour is worked out

Tone = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class _Drawing:
    """A sheet's samples, to be filled strip by strip."""

    box: Box
    pixels: np.ndarray

    def put(self, strip: Box, values: np.ndarray) -> np.ndarray:
        """Returns the values as they were rounded."""
        samples, shared = to_samples(values, self.pixels.dtype), strip & self.box
        if shared.area:
            self.pixels[shared.within(self.box).slices] = samples[shared.within(strip).slices]
        return to_float(samples)

    def patch(self, marked: np.ndarray) -> Patch | None:
        """Cropped to what is marked."""
        part = Box.around(marked)
        return Patch(self.pixels[part.slices], self.box.x + part.x, self.box.y + part.y) if part.area else None


def _as_it_is(colours: np.ndarray) -> np.ndarray:
    return colours


def sheets_of(scene: Photo, flat: Photo, laid: Sequence[Laid], tone: Tone = _as_it_is) -> list[Sheet]:
    """From the bottom up. `tone` takes the layers' colours into the scene's profile, if they are not in it."""
    size, kind, count = scene.size, scene.pixels.dtype, 1 if scene.is_grey else 3
    white, frame = np.iinfo(kind).max, Box(0, 0, *size)
    crops = list(dict.fromkeys(one.crop for one in laid))
    subjects = [(one, one.layers.subject) for one in laid if one.layers.subject]
    places = [Box.between(*edges_of(layer.rect)) & one.crop.bounds & frame for one, layer in subjects]
    changed = _changed(scene.pixels, flat.pixels)
    whole = [Box.between(*edges_of(one.layers.gain.rect)) & one.crop.bounds & frame for one in laid if one.layers.gain]
    bounds = Box.union([box for box in (changed, *places, *whole) if box.area] or [changed])
    shadow, effects, *drawings = (
        _Drawing(box, np.zeros((box.height, box.width, channels), kind))
        for box, channels in ((bounds, count), (bounds, count + 1), *((place, count + 1) for place in places))
    )

    def colours(values: np.ndarray) -> np.ndarray:
        return values.mean(axis=2, keepdims=True) if scene.is_grey else values

    def unmultiplied(one: Laid, layer: Layer, box: Box) -> tuple[np.ndarray, np.ndarray]:
        pixels = _over(layer, box, 0, cubic=True)
        alpha = pixels[..., 3:].clip(0, 1)
        colour = colours(tone((pixels[..., :3] / np.maximum(alpha, 1e-6)).clip(0, 1)))
        return colour, to_float(to_samples(alpha * one.fade(box)[..., None], kind))

    def exposed(box: Box) -> np.ndarray:
        return to_float(to_samples(_exposed(crops, box, size), kind))

    for box in strips_of(bounds):
        before, target, shown = to_float(scene.pixels[box.slices]), to_float(flat.pixels[box.slices]), exposed(box)
        ground = before[..., count:] if scene.has_alpha else np.ones_like(shown)
        before, target = before[..., :count], target[..., :count]
        gain, glow, glow_alpha = np.ones_like(before), np.zeros_like(before), np.zeros_like(shown)
        for one in laid:
            if one.layers.gain:
                gain *= 1 - colours(1 - _over(one.layers.gain, box, 1)).clip(0, 1) * one.fade(box)[..., None]
            if one.layers.effects:
                colour, alpha = unmultiplied(one, one.layers.effects, box)
                alpha = alpha * shown
                glow_alpha = glow_alpha + alpha * (1 - glow_alpha)
                glow += (colour - glow) * _share(alpha, glow_alpha)

        # What the layers add up to, under each subject.
        opacity = glow_alpha + ground * (1 - glow_alpha)
        under, stack = before * (1 - (1 - gain) * shown), []
        under += (glow - under) * _share(glow_alpha, opacity)
        for (one, layer), drawing in zip(subjects, drawings, strict=True):
            if (drawing.box & box).area:
                colour, alpha = unmultiplied(one, layer, box)
                opacity = opacity + alpha * shown * (1 - opacity)
                stack.append((drawing, colour, alpha, cover := _share(alpha * shown, opacity), under))
                under = under + (colour - under) * cover

        matters = opacity  # how much of a change of colour shows in the result
        for drawing, colour, alpha, cover, under in reversed(stack):
            solved = under + (target - under) / np.maximum(cover, SOLVED)
            is_off = (cover > SOLVED) & (np.abs(solved - colour) * cover * matters > ROUNDING / white)
            colour = drawing.put(box, np.dstack([np.where(is_off, solved, colour) * (alpha > 0), alpha]))[..., :count]
            target = np.where(cover < 1, (target - colour * cover) / np.maximum(1 - cover, 1e-6), under).clip(0, 1)
            matters = matters * (1 - cover)

        leeway = ROUNDING / white / np.maximum(matters, 1e-6)
        lacking = _beyond(target - before * (1 - (1 - gain) * shown), leeway) * (
            (glow_alpha < SOLVED) & (shown > SOLVED)
        )
        gain = shadow.put(box, gain + lacking / np.maximum(before * shown, 1e-6))
        under = before * (1 - (1 - gain) * shown)

        # Multiplying cannot brighten, so what is left goes into the effects, at the least alpha that holds it.
        change = target - under
        room = np.maximum(np.where(change > 0, 1 - under, under), 1e-6)
        least = np.abs(_beyond(change, leeway + 0.5 / white)) / room
        alpha = np.ceil(np.maximum(least.max(axis=2, keepdims=True) * ground, glow_alpha).clip(0, 1) * white - 0.01)
        alpha = alpha / np.float32(white)
        cover = _share(alpha, alpha + ground * (1 - alpha))
        effects.put(box, np.dstack([(under + change / np.maximum(cover, 1e-6)) * (alpha > 0), alpha]))

    mask, sheets = _mask(crops, bounds, size, kind), [Sheet("scene", Patch(scene.pixels))]
    if patch := shadow.patch(shadow.pixels.min(axis=2) < white):
        sheets.append(Sheet("shadow", patch, mask, multiplies=True, is_clipped=scene.has_alpha))
    if patch := effects.patch(effects.pixels[..., -1]):
        sheets.append(Sheet("effects", patch))
    patches = filter(None, (one.patch(one.pixels[..., -1]) for one in drawings))
    return sheets + [Sheet(f"subject {n}" if n > 1 else "subject", one, mask) for n, one in enumerate(patches, 1)]


def laid_from(scene: torch.Tensor, image: torch.Tensor, matte: torch.Tensor, shadow: torch.Tensor) -> list[Laid]:
    """For one result of which only the pixels are known. What was hidden of its subject is lost."""
    split = split_layers(scene, image, matte, shadow)
    frame = Box(0, 0, *size_of(split.matte[0].numpy()))
    gain, subject, effects = (one[0].numpy() for one in (split.shadow, split.subject, split.effects))
    for layer in (subject, effects):
        layer[..., :3] *= layer[..., 3:]
    everywhere = Crop(0, frame, (Region(frame, np.broadcast_to(True, gain.shape[:2])),), 0, None)
    return [Laid(Layers(*(Layer(one, frame) for one in (gain, subject, effects))), everywhere, 0)]


def in_photo(photo: Photo, scene: np.ndarray, image: np.ndarray) -> tuple[Photo, Tone] | None:
    """If the floats of `scene` were read from `photo`, with or without its profile: the photo, changed as `image` is.

    What did not change keeps its bits, also where sRGB or 8 bits could not hold it.
    """
    if photo.size != size_of(scene) or photo.bits > 16:
        return None
    step = max(photo.size) // GLANCE + 1
    glance, read = replace(photo, pixels=np.ascontiguousarray(photo.pixels[::step, ::step])), scene[::step, ::step, :3]
    for numbers, tone in ((split_alpha(glance.pixels)[0], _as_it_is), (glance.srgb(), photo.from_srgb)):
        if np.abs(to_float(numbers[..., :3]) - read).max() <= 1.01 / 255:
            pixels, count = photo.pixels.copy(), 1 if photo.is_grey else 3
            for box in strips_of(_changed(scene[..., :3], image[..., :3])):
                was, now = (tone(np.ascontiguousarray(one[box.slices][..., :3])) for one in (scene, image))
                own = to_float(in_colour(pixels[box.slices])[..., :3])
                pixels[box.slices][..., :count] = photo.samples(own + (now - was))
                if photo.has_alpha and image.shape[2] == 4:
                    pixels[box.slices][..., -1] = to_samples(image[box.slices][..., 3], pixels.dtype)
            return replace(photo, pixels=pixels), tone
    return None


def _changed(before: np.ndarray, after: np.ndarray) -> Box:
    rows = ((one != other).ravel() for one, other in zip(before, after, strict=True))
    columns, changed = np.zeros(before[0].size, bool), []
    for number, row in enumerate(rows):
        if row.any():
            columns |= row
            changed.append(number)
    across = Box.around(columns.reshape(1, -1, before.shape[2]).max(axis=2))
    return Box.between(across.x, changed[0], across.right, changed[-1] + 1) if changed else across


def _beyond(difference: np.ndarray, leeway: np.ndarray) -> np.ndarray:
    return difference - difference.clip(-leeway, leeway)


def _share(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part / np.maximum(whole, 1e-9)


def _over(layer: Layer, box: Box, beyond: float, cubic: bool = False) -> np.ndarray:
    """The layer in `box`, with the value `beyond` where it has no pixels."""
    values = np.full((box.height, box.width, layer.pixels.shape[2]), beyond, np.float32)
    if (shared := Box.between(*edges_of(layer.rect)) & box).area:
        values[shared.within(box).slices] = layer.over(shared, cubic)
    return values


def _exposed(crops: Sequence[Crop], box: Box, size: Size) -> np.ndarray:
    """h×w×1: 0 under what is in front. Within its reach, each crop's own protect mask counts."""
    shown = np.ones((box.height, box.width), np.float32)
    own = [(crop, shown.copy() if crop.protect is None else crop.exposed(box, size)) for crop in crops]
    for _, exposed in own:
        np.minimum(shown, exposed, out=shown)
    for crop, exposed in own:
        if (part := (crop.bounds & box).within(box)).area:
            shown[part.slices] = exposed[part.slices]
    return shown[..., None]


def _mask(crops: Sequence[Crop], bounds: Box, size: Size, kind: np.dtype) -> Patch | None:
    """All that is in front, also far from the subject, so that it can be moved anywhere.

    It covers the sheets' `bounds` as well, since ImageMagick misreads what lies beyond a mask.
    """
    protects = [crop.protect for crop in crops if crop.protect is not None and crop.protect.any()]
    if not protects:
        return None
    box = Box.union([bounds, *(Box.around(one).grown(2).rescaled(size_of(one), size) for one in protects)]).clipped(
        size
    )
    drawing = _Drawing(box, np.zeros((box.height, box.width, 1), kind))
    for strip in strips_of(box):
        drawing.put(strip, _exposed(crops, strip, size))
    return Patch(drawing.pixels, box.x, box.y)

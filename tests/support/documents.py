"""A PSD as PhotoshopAPI reads it, which shares no code with the library that writes it."""

import numpy as np
import photoshopapi

from scenemate.models.arrays import to_float


def on_canvas(pixels, centre, size, beyond):
    canvas = np.full(size[::-1], beyond, np.float32)
    left, top = (round(middle - side / 2) for middle, side in zip(centre, pixels.shape[::-1], strict=True))
    canvas[top : top + pixels.shape[0], left : left + pixels.shape[1]] = to_float(pixels)
    return canvas[..., None]


def read_layers(path):
    """The profile, and by name from the bottom up each layer's colours, alpha and mask, and whether it multiplies."""
    document = photoshopapi.LayeredFile.read(str(path))
    size, layers = (document.width, document.height), {}
    for layer in reversed(document.layers):
        planes, centre = layer.get_image_data(), (layer.center_x, layer.center_y)
        colours = np.dstack([on_canvas(planes[n], centre, size, 0) for n in sorted(planes) if n >= 0])
        alpha = on_canvas(planes.get(-1, np.ones(planes[0].shape)), centre, size, 0)
        mask = np.ones_like(alpha)
        if layer.has_mask():
            place = layer.mask_position.x, layer.mask_position.y
            mask = on_canvas(layer.mask, place, size, layer.mask_default_color / 255)
        layers[layer.name] = colours, alpha, mask, layer.blend_mode == photoshopapi.enum.BlendMode.multiply
    return bytes(document.icc), layers


def flattened(layers):
    """Colour times alpha, and then alpha."""
    colour, opacity = 0, 0
    for colours, alpha, mask, multiplies in layers.values():
        cover = alpha * mask
        if multiplies:
            colour = colour * (1 - cover * (1 - colours))
        else:
            colour, opacity = colour + cover * (colours - colour), opacity + cover * (1 - opacity)
    return np.dstack([colour, opacity])


def levels_off(layers, flat):
    """The most by which the layers miss a photo's pixels, in 255ths."""
    pixels = to_float(flat.pixels)
    colour, alpha = (pixels[..., :-1], pixels[..., -1:]) if flat.has_alpha else (pixels, np.ones_like(pixels[..., :1]))
    return 255 * np.abs(flattened(layers) - np.dstack([colour * alpha, alpha])).max()

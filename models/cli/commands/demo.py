"""`scenemate demo`."""

from ...sample_photos import FOLDER
from ..output import JsonOption, report, unused_name

TILE = 600, 450


def demo(as_json: JsonOption = False) -> None:
    """Write a picture of two subjects, each cut out and pasted into two scenes, into the current folder."""
    from skimage import data

    from ...arrays import to_float
    from ...generation.recipes.paste import paste
    from ...imaging import Placement, crop_window
    from ...imaging.box import Box
    from ...imaging.contact_sheet import contact_sheet
    from ...io.photo import Photo
    from ...io.reading import read_photo
    from ...io.writing import write_photo
    from ...networks import Networks
    from ...vision import Reference, make_subject

    cup = Reference("One photo", data.coffee()[:, 12:545])  # by Rachel Michetti, CC0
    teapot = Reference("One picture, rendered", read_photo(FOLDER / "teapot.jpg").srgb())
    rows = {
        cup: [
            (
                "sunny_tiles",
                "in the sun, its shadow aimed",
                Placement(Box(165, 110, 260, 240), shadow_to=(205, 305), shadow_softness=0.05),
            ),
            (
                "marble_table",
                "by a window",
                Placement(Box(150, 150, 270, 250), shadow_to=(205, 345), shadow_softness=0.9),
            ),
        ],
        teapot: [
            (
                "terrace",
                "in low sun",
                Placement(Box(105, 185, 300, 210), shadow_to=(455, 340), shadow_softness=0.1, white=(485, 150)),
            ),
            (
                "evening",
                "in lamplight, with a reflection",
                Placement(Box(160, 125, 285, 185), mirror=True, reflection=0.7, exposure=1.6, warmth=-0.2),
            ),
        ],
    }
    networks, tiles = Networks(), []
    for reference, jobs in rows.items():
        subject = make_subject([reference], networks=networks)
        tiles.append((to_float(reference.image), reference.label))
        for name, caption, placement in jobs:
            window = crop_window(read_photo(FOLDER / f"{name}.jpg").tensor(), placement=placement)
            tiles.append((paste(window, subject).image[0].numpy(), f"Pasted {caption}"))

    output = unused_name("scenemate-demo")
    write_photo(output, Photo(contact_sheet(tiles, TILE, 3)))
    report(as_json, {"output": str(output), "recipe": "paste"}, f"Pasted with no diffusion model. Wrote {output}")

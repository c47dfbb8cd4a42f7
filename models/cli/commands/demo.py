"""`scenemate demo`."""

from ..output import JsonOption, report, unused_name


def demo(as_json: JsonOption = False) -> None:
    """Write a before-and-after picture, made from sample photos, into the current folder."""
    from skimage import data

    from ...arrays import size_of, to_float
    from ...generation.recipes.paste import paste
    from ...imaging import crop_window
    from ...imaging.box import Box
    from ...imaging.contact_sheet import contact_sheet
    from ...imaging.masks import box_mask
    from ...io.photo import Photo
    from ...io.writing import write_photo
    from ...networks import Networks
    from ...vision import Reference, make_subject

    # All four are in the public domain or CC0. Photos by Rachel Michetti, CC0Textures, NASA and SpaceX.
    jobs = [
        (Reference("found by itself", data.coffee()), data.brick()[170:, :, None].repeat(3, 2), Box(130, 70, 250, 215)),
        (
            Reference("picked with a box", data.astronaut(), box=Box(352, 0, 112, 285)),
            data.rocket(),
            Box(150, 265, 70, 162),
        ),
    ]
    networks, tiles = Networks(), []
    for reference, scene, place in jobs:
        window = crop_window(Photo(scene).tensor(), box_mask(size_of(scene), [[place]]))
        after = paste(window, make_subject([reference], networks=networks)).image[0].numpy()
        tiles += [
            (to_float(reference.image), f"subject, {reference.label}"),
            (to_float(scene), "before"),
            (after, "after"),
        ]

    output = unused_name("scenemate-demo")
    write_photo(output, Photo(contact_sheet(tiles, (540, 360), 3)))
    report(as_json, {"output": str(output), "recipe": "paste"}, f"Pasted with no diffusion model. Wrote {output}")

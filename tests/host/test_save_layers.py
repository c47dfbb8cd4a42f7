import numpy as np
import pytest
import torch

from scenemate.models.arrays import to_float, to_samples
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.io.photo import Photo
from scenemate.models.io.writing import write_photo
from support.documents import flattened, levels_off, read_layers
from support.photos import backdrop
from support.profiles import ADOBE_RGB, rgb_profile, to_srgb
from support.setups import Setup

PLACE, POST = (box_mask((400, 300), [[box]]) for box in (Box(150, 100, 100, 100), Box(190, 0, 20, 300)))


def saved(setup, scene, name, through=lambda matte: matte):
    """The layers of a paste behind a post, the PSD's profile, and the flat result."""
    where = {"scene": scene, "mask": setup.give(PLACE), "protect": setup.give(POST)}
    pasted = setup.add("SceneMateInsert", subject=setup.subject, **where)
    result = {"image": pasted[0], "matte": through(pasted[1]), "shadow": pasted[2]}
    setup.add("SceneMateSaveLayers", scene=scene, **result, filename_prefix=f"layers/{name}")
    (image,) = setup.values(pasted[0])
    return *read_layers(setup.host.output / "layers" / f"{name}_00001_.psd"), image[0].numpy()


@pytest.mark.parametrize("loader", ["LoadImage", "SceneMateLoadScenes"])
def test_the_psd_has_the_whole_subject_and_the_profile_of_the_scenes_file(host, loader):
    pixels = to_samples(backdrop(), "u1" if loader == "LoadImage" else "u2")
    write_photo(host.input / "wide.png", Photo(pixels, rgb_profile(ADOBE_RGB)))
    setup, box = Setup(host), {"left": 9, "top": 9, "width": 9, "height": 9}
    scene = setup.add(loader, **({"image": "wide.png"} if loader == "LoadImage" else {"photos": "wide.png", **box}))
    profile, layers, image = saved(setup, scene[0], loader)
    assert profile == rgb_profile(ADOBE_RGB) and np.array_equal(layers["scene"][0], to_float(pixels))
    _, alpha, mask, _ = layers["subject"]
    assert alpha[175, 200] == 1 and mask[175, 200] == 0
    flat = flattened(layers)[..., :3]
    error = np.abs((flat if loader == "LoadImage" else to_srgb(flat, ADOBE_RGB)) - image)
    assert np.quantile(error[100:220, 140:260], 1 if loader == "LoadImage" else 0.99) <= 2 / 255


def test_a_matte_from_elsewhere_still_gives_layers_and_the_prefix_stays_in_the_output_folder(host):
    setup = Setup(host)
    scene = setup.give(torch.from_numpy(backdrop())[None])

    def copied(matte):
        return setup.add("InvertMask", mask=setup.add("InvertMask", mask=matte)[0])[0]

    _, layers, image = saved(setup, scene, "plain", copied)
    assert {"shadow", "subject"} <= layers.keys() and levels_off(layers, Photo.of(image)) <= 2
    setup.graph[setup.graph.keys_of("SceneMateSaveLayers")[0]]["inputs"]["filename_prefix"] = "../outside"
    assert "outside the output folder" in host.attempt(setup.graph).error and not list(host.base.glob("outside*"))

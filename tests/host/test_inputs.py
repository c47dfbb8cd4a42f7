"""The nodes that bring photos, masks and boxes in."""

import pytest
import torch

from scenemate.models.arrays import to_bytes
from support.graphs import Graph
from support.photos import ball, save_ball, two_balls
from support.samples import saved
from support.setups import SCENE
from support.trials import batch


def mattes(host, graph, subject):
    (found,) = host.values(graph, graph.add("SceneMatePreviewSubject", subject=subject)[2])
    return found if isinstance(found, list) else [found]


def loaded(host, photos):
    graph = Graph()
    return mattes(host, graph, graph.add("SceneMateLoadReferences", photos=photos)[0])


def test_references_come_from_files_and_folders_at_their_own_sizes(host):
    save_ball(host.input / "mixed" / "a.png", (200, 100))
    save_ball(host.input / "mixed" / "b.png", (100, 300))
    save_ball(host.base / "shoot" / "c.png")
    found = loaded(host, f'mixed\r\n\r\n  "{host.base / "shoot" / "c.png"}" \n')
    assert [round(matte.shape[2] / matte.shape[1], 1) for matte in found] == [2.0, 0.3, 1.0]
    assert len(loaded(host, "mixed\\a.png")) == 1


def test_a_changed_folder_is_read_again(host):
    save_ball(host.input / "growing" / "a.png")
    assert len(loaded(host, "growing")) == 1
    save_ball(host.input / "growing" / "b.png")
    assert len(loaded(host, "growing")) == 2


@pytest.mark.parametrize(
    "name", ["../private.png", "..\\private.png", "{base}/private.png", "..", "linked", "linked/a.png"]
)
def test_a_workflow_cannot_read_outside_comfyuis_folders(host, name):
    save_ball(host.base / "private.png")
    if not (link := host.input / "linked" / "a.png").parent.exists():
        link.parent.mkdir()
        link.symlink_to(host.base / "private.png")
    graph = Graph()
    subject = graph.add("SceneMateLoadReferences", photos=name.format(base=host.base))[0]
    assert "outside ComfyUI's" in host.error(graph, subject)


@pytest.mark.parametrize(
    ("photos", "message"), [("", "upload photos"), ("gone", "no 'gone'"), ("broken.jpg", "broken.jpg is damaged")]
)
def test_a_missing_or_damaged_photo_is_named(host, photos, message):
    (host.input / "broken.jpg").write_bytes(b"\xff\xd8\xff")
    graph = Graph()
    assert message in host.error(graph, graph.add("SceneMateLoadReferences", photos=photos)[0])


def test_load_images_inverted_mask_and_a_removers_plain_one_give_the_same_matte(host):
    save_ball(host.input / "cut.png")
    graph = Graph()
    photo = graph.add("LoadImage", image="cut.png")
    subject = graph.add(
        "SceneMateSubjectFromImages",
        images__image_1=photo[0],
        masks__mask_1=photo[1],
        images__image_2=photo[0],
        masks__mask_2=graph.add("InvertMask", mask=photo[1])[0],
    )
    first, second = mattes(host, graph, subject[0])
    assert torch.allclose(first, second, atol=1e-5)
    assert first[0, 48, 48] == 1 and first[0, 0, 0] == 0


def test_a_mask_goes_to_the_image_that_it_was_made_from(host):
    save_ball(host.input / "wide.png", (200, 100))
    graph = Graph()
    photo = graph.add("LoadImage", image="wide.png")
    inputs = {"images__image_1": host.give(graph, batch(ball())), "images__image_2": photo[0]}
    subject = graph.add("SceneMateSubjectFromImages", masks__mask_1=graph.add("InvertMask", mask=photo[1])[0], **inputs)
    assert [round(matte.shape[2] / matte.shape[1]) for matte in mattes(host, graph, subject[0])] == [1, 2]


def test_a_list_of_images_makes_one_subject(host):
    graph = Graph()
    images = graph.add("RebatchImages", images=host.give(graph, batch(ball()).repeat(3, 1, 1, 1)), batch_size=1)
    assert len(mattes(host, graph, graph.add("SceneMateSubjectFromImages", images__image_1=images[0])[0])) == 3


def test_a_box_picks_the_subject_in_the_photo_that_it_is_for(host, networks):
    graph = Graph()
    image = host.give(graph, batch(two_balls()))
    box = graph.add("SceneMateBoxMask", image=image, box={"x": 225, "y": 12, "width": 70, "height": 136})
    inputs = {"images__image_1": host.give(graph, batch(ball())), "images__image_2": image, "boxes__box_1": box[1]}
    _, picked = mattes(host, graph, graph.add("SceneMateSubjectFromImages", **inputs)[0])
    assert abs(picked.shape[2] - 66) <= 4 and abs(picked.shape[1] - 130) <= 4
    misplaced = graph.add("SceneMateSubjectFromImages", box_photos="3", **inputs)
    assert "A box is for photo 3" in host.error(graph, misplaced[0])


@pytest.mark.parametrize("way", ["drawn", "drawn on a larger copy", "detected", "saved by name", "saved by number"])
def test_a_box_on_the_third_photo_is_not_applied_to_the_first(host, networks, way):
    save_ball(host.input / "three" / "a.png")
    save_ball(host.input / "three" / "b.png", (200, 100))
    saved(host.input / "three" / "c.png", to_bytes(two_balls()))
    graph, box = Graph(), {"x": 225, "y": 12, "width": 70, "height": 136}
    image = graph.add("LoadImage", image="three/c.png")[0]
    if way == "drawn on a larger copy":
        image = graph.add("ImageScaleBy", image=image, upscale_method="bilinear", scale_by=2)[0]
        box = {name: 2 * value for name, value in box.items()}
    if way.startswith("drawn"):
        inputs = {"boxes__box_1": graph.add("SceneMateBoxMask", image=image, box=box)[1]}
    elif way == "detected":  # a stock node that gives a box, with the photo among what it is made from
        width = graph.add("GetImageSize", image=image)[1]
        inputs = {"boxes__box_1": graph.add("PrimitiveBoundingBox", **box | {"height": width})[0]}
    else:
        inputs = {"drawn_boxes": f"{'three/c.png' if 'name' in way else 3}: 225,12,70,136\ngone.png: 1,1,5,5"}
    found = mattes(host, graph, graph.add("SceneMateLoadReferences", photos="three", **inputs)[0])
    assert [matte.shape[2] for matte in found] == pytest.approx([98, 162, 66], abs=4)


def test_a_box_that_was_drawn_on_none_of_the_photos_is_refused(host):
    save_ball(host.input / "lone.png")
    graph = Graph()
    box = graph.add("SceneMateBoxMask", image=host.give(graph, SCENE), box={"x": 5, "y": 5, "width": 50, "height": 50})
    subject = graph.add("SceneMateLoadReferences", photos="lone.png", boxes__box_1=box[1])
    assert "box_1 is on a picture that is none of the subject's photos" in host.error(graph, subject[0])


def test_shape_masks_seed_stays_as_it_is_unless_the_artist_says_otherwise(host):
    assert host.definitions["SceneMateShapeMask"]["input"]["optional"]["seed"][1]["control_after_generate"] == "fixed"


def test_box_mask_takes_a_typed_box_or_a_detectors_lists(host):
    graph, typed = Graph(), {"x": 390, "y": 10, "width": 50, "height": 20}
    found = {"x": 10.5, "y": 20.0, "width": 9.0, "height": 10.0, "label": "cup", "score": 0.9}
    images = host.give(graph, SCENE.repeat(2, 1, 1, 1))
    plain = graph.add("SceneMateBoxMask", image=images, box=typed)
    detected = graph.add(
        "SceneMateBoxMask", image=images, box=typed, detections=host.give(graph, [[found], [found, typed]])
    )
    shaped = graph.add("SceneMateShapeMask", mask=detected[0], seed=3)
    plain, detected, shaped = host.values(graph, plain[0], detected[0], shaped[0])
    assert plain[0, 10:30, 390:].sum() == plain.sum() == 200
    assert detected.sum(dim=(1, 2)).tolist() == [100, 300]
    assert shaped.shape == detected.shape and not torch.equal(shaped, detected)
    nothing = graph.add("SceneMateBoxMask", image=images, box=typed, detections=host.give(graph, [[found], []]))
    assert "nothing in image 2" in host.error(graph, nothing[0])


def test_every_node_is_in_its_category_and_explains_each_socket(host):
    ours = {name: node for name, node in host.definitions.items() if name.startswith("SceneMate")}
    assert len(ours) >= 13
    for name, node in ours.items():
        inputs = node["input"]["required"] | node["input"].get("optional", {})
        assert node["category"].startswith("SceneMate/") and node["description"], name
        assert all("tooltip" in options or "template" in options for _, options in inputs.values()), name
        assert all(node["output_tooltips"]), name

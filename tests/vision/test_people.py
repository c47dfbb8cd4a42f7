"""Faces, people as subjects, and bystanders, on real photos."""

from dataclasses import replace

import cv2
import numpy as np
import onnx
import pytest
import torch
from PIL import Image

from scenemate.models.arrays import size_of
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import plan_insertion
from scenemate.models.imaging import crop_window, stitch
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import read_photo
from scenemate.models.networks import Networks
from scenemate.models.networks.face_models import FaceEncoder
from scenemate.models.recurrence.face_score import judge_of
from scenemate.models.vision import Reference, make_person
from scenemate.models.vision.embedding.encoder import DEFAULT
from scenemate.models.vision.people.bystanders import with_bystanders
from scenemate.models.vision.people.face import Face, aligned, oval
from scenemate.models.vision.people.face_finding import find_faces
from scenemate.models.vision.people.person import pair_up
from support.cli import refusal, succeeds
from support.samples import admiral, astronaut, cat, group, launch_pad, saved
from support.setups import window
from support.sittings import ADAPTER, sitting

pytestmark = pytest.mark.addme


def person(image, networks, box=None, **options):
    """With a matte, so that no outline has to be found."""
    return make_person(
        [Reference("the photo", image, np.ones(image.shape[:2], np.float32), box)], networks=networks, **options
    )


def test_of_several_faces_the_largest_is_used_and_another_can_be_picked(networks):
    people = cv2.resize(group(), None, fx=2, fy=2)
    largest = person(people, networks)
    picked = person(people, networks, number=3), person(people, networks, Box(80, 20, 360, 400))
    assert [one.views[0].face.box.x // 512 for one in (largest, *picked)] == [1, 2, 0]
    assert "3 faces" in largest.notes[0] and "number 2 from the left" in largest.notes[0]
    assert not any(one.notes for one in picked)
    with pytest.raises(ValueError, match="no face 4"):
        person(people, networks, number=4)


def test_a_tiny_face_gets_a_warning_and_a_huge_one_is_found_once(networks):
    assert "px wide" in person(cv2.resize(astronaut(), (160, 160), interpolation=cv2.INTER_AREA), networks).notes[0]
    (face,) = find_faces(cv2.resize(admiral()[60:420, 130:400], (3000, 4000)), networks)
    assert face.box.width > 1500


@pytest.mark.parametrize("sample", [cat, launch_pad])
def test_no_face_in_the_reference_is_an_error_that_says_so(networks, sample, tmp_path):
    photo = saved(tmp_path / "photo.jpg", sample())
    line = ["insert", photo, "--box", "9,9,99,99", "--output", tmp_path / "out.png"]
    assert "No face was found" in refusal(*line, "--reference", photo, "--person")


def test_each_face_goes_with_the_body_that_it_tops():
    faces = [Face.in_box(Box(x, y, 20, 24)) for x, y in ((40, 10), (50, 90), (300, 10))]
    adult, child = Box(0, 0, 110, 300), Box(30, 85, 60, 150)
    assert pair_up(faces[::-1], [adult, child]) == {faces[0]: adult, faces[1]: child}


def assert_faces_come_back(photo, networks):
    faces = [face.box for face in find_faces(photo.srgb(), networks) if face.confidence > 0.8]
    beside = max(faces, key=lambda box: box.x)
    place = Box(beside.x + 2 * beside.width // 3, beside.y - 20, 200, 150)
    plain = crop_window(photo.tensor(), box_mask(size_of(photo.pixels), [[place]]), resolution=256)
    guarded, _ = with_bystanders(plain, networks)
    painted = torch.lerp(plain.image, torch.tensor([0.1, 0.9, 0.2]), plain.reach[..., None])  # all that may change
    before, after = (stitch(one, painted).image[0] != photo.tensor()[0] for one in (plain, guarded))
    assert before[beside.slices].any() and after[place.slices].float().mean() > 0.5
    assert not any(after[box.slices][oval(box.size, 0.75) > 0].any() for box in faces)


def test_bystanders_faces_come_back_bit_identical_whatever_the_model_makes(networks):
    assert_faces_come_back(Photo(group()[:, ::-1].copy()), networks)


def test_faces_in_crowded_scenes_come_back_bit_identical(data, networks):
    for scene in ("000000204805", "000000252219", "000000412151", "000000565778"):
        assert_faces_come_back(read_photo(data / "scenes" / f"{scene}.jpg"), networks)


def protected(photo, place, networks, **options):
    plain = crop_window(Photo(photo).tensor(), box_mask(size_of(photo), [[place]]), resolution=128)
    guarded, notes = with_bystanders(plain, networks, **options)
    return guarded.crops[0].protect >= 0.5, notes


def test_a_head_is_kept_by_its_outline_also_where_no_face_was_found(networks):
    """The admiral's cheek, cap and jacket, and the flag beside her cheek."""
    for given in (None, [[]]):
        protect, notes = protected(admiral(), Box(345, 100, 160, 500), networks, given=given)
        assert [protect[y, x] for x, y in ((310, 240), (260, 70), (400, 520), (375, 260))] == [1, 1, 0, 0] and not notes


def test_the_subject_stands_behind_a_person_whose_face_its_placement_would_cover(networks):
    protect, notes = protected(group(), Box(270, 10, 240, 290), networks)
    assert protect[105, 390] and protect[260, 440] and not protect[60, 490]
    assert "stands behind that person" in notes[0]


def test_a_head_above_the_new_persons_shoulder_is_kept_alone(networks):
    protect, notes = protected(group(), Box(350, 60, 300, 240), networks)
    assert protect[105, 390] and not protect[260, 440] and not notes


def test_a_head_in_profile_is_kept_whole_and_a_distant_face_is_not_covered(data, networks):
    kitchen = read_photo(data / "clutter" / "000000005802.jpg").srgb()
    protect, notes = protected(kitchen, Box(290, 120, 340, 359), networks)
    assert [protect[y, x] for x, y in ((130, 150), (208, 120), (235, 130), (428, 202))] == [1, 1, 0, 1] and notes


def test_a_placement_on_a_face_leaves_that_one_open_and_the_artists_own_mask_stays(networks):
    scene, face, own = Photo(launch_pad((640, 428))).tensor(), Box(345, 188, 21, 21), Box(330, 170, 10, 10)
    plain = crop_window(scene, *(box_mask((640, 428), [[box]]) for box in (face.grown(8), own)), resolution=128)
    protect = plain.crops[0].protect.copy()
    guarded, notes = with_bystanders(plain, networks, given=[[face, Box(375, 180, 10, 10)]])
    changed = stitch(guarded, 1 - guarded.image).image[0] != scene[0]
    assert "may change" in notes[0] and changed[face.slices].any()
    assert not changed[own.slices].any() and not changed[180:190, 375:385].any()
    assert np.array_equal(plain.crops[0].protect, protect)


@pytest.mark.parametrize(("preset", "pictures"), [("FLUX.2 klein", 3), ("Qwen-Image-Edit 2511", 3), ("FLUX Fill", 0)])
def test_a_person_gets_a_face_view_and_a_prompt_that_keeps_the_face(preset, pictures):
    subject, request = sitting(0).subject(), Request("In a chef outfit.", view_megapixels=0.05)
    thing = replace(subject, views=tuple(replace(view, face=None) for view in subject.views))
    plan, plain = (plan_insertion(PRESETS[preset], one, window(), request) for one in (subject, thing))
    assert "face and hair" in plan.prompt and plan.prompt.endswith("In a chef outfit.") and " face" not in plain.prompt
    assert len(plan.references) == pictures
    if pictures:
        assert "red outline" in plan.prompt and "red outline" not in plain.prompt and len(plain.references) == 2
    else:
        assert not torch.equal(plan.canvas.image, plain.canvas.image)


def test_without_sface_the_aligned_face_is_scored_with_the_encoder(data, networks):
    portraits = [read_photo(file).srgb() for file in sorted((data / "portraits").glob("*.jpg"))]
    networks = Networks(networks.folders)
    networks.face_encoder = None
    judge = judge_of(person(portraits[1], networks), DEFAULT, networks)
    others = [read_photo(data / "scenes" / f"{name}.jpg").srgb() for name in ("000000412151", "000000403385")]
    same, other, nobody = (judge.score(image, size_of(image)) for image in (portraits[2], *others))
    assert same.score > other.score + 0.2 and nobody.score == 0 and "aligned face" in same.encoder


def test_alignment_and_vectors_are_those_of_opencvs_own_recognizer(networks, tmp_path):
    """On a network of SFace's input and output, with random weights."""
    portrait = astronaut()
    weights = np.random.default_rng(0).standard_normal((128, 3, 7, 7)).astype(np.float32)
    layers = [
        onnx.helper.make_node("AveragePool", ["data"], ["small"], kernel_shape=[16, 16], strides=[16, 16]),
        onnx.helper.make_node("Conv", ["small", "weights"], ["mixed"], kernel_shape=[7, 7]),
        onnx.helper.make_node("Flatten", ["mixed"], ["fc1"]),
    ]
    ends = (
        [onnx.helper.make_tensor_value_info(name, 1, shape)]
        for name, shape in (("data", (1, 3, 112, 112)), ("fc1", (1, 128)))
    )
    onnx.save(
        onnx.helper.make_model(
            onnx.helper.make_graph(layers, "", *ends, [onnx.numpy_helper.from_array(weights, "weights")])
        ),
        tmp_path / "sface.onnx",
    )
    (face,), theirs = find_faces(portrait, networks), cv2.FaceRecognizerSF.create(str(tmp_path / "sface.onnx"), "")
    row = np.float32([face.box.x, face.box.y, *face.box.size, *face.landmarks.ravel(), 1])
    crop, ours = theirs.alignCrop(np.ascontiguousarray(portrait[..., ::-1]), row), aligned(portrait, face)
    assert np.abs(crop[..., ::-1].astype(int) - ours).mean() < 2
    vector = theirs.feature(crop).ravel()
    assert FaceEncoder(tmp_path / "sface.onnx")([ours])[0] @ vector / np.linalg.norm(vector) > 0.9995
    with_sface = Networks([tmp_path, *networks.folders])
    assert judge_of(person(portrait, networks), DEFAULT, with_sface).score(portrait, (512, 512)).encoder == "SFace"


@pytest.mark.proof
def test_insert_samples_with_an_adapter(networks, tmp_path):
    one, files = sitting(0), [tmp_path / name for name in ("scene.png", "face.png", "out.png")]
    for file, image in zip(files, (one.truth.background, one.reference), strict=False):
        Image.fromarray(np.rint(image * 255).astype(np.uint8)).save(file)
    line = [
        "insert",
        files[0],
        "--box",
        one.sitting.box,
        "--reference",
        files[1],
        "--reference-box",
        f"1:{one.other.face}",
    ]
    line += ["--model", ADAPTER, "--output", files[2]]
    assert succeeds(*line, "--person")["recipe"] == "addme" and one.has_its_colour(read_photo(files[2]).pixels / 255)

"""`scenemate dataset`, and the way from real photos to an insertion."""

import json
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.torch import save_file

from scenemate.models.arrays import size_of, to_float
from scenemate.models.datasets.backgrounds import Target, backgrounds_from, export_targets
from scenemate.models.datasets.captions import caption_of
from scenemate.models.datasets.examples import HELD_OUT, TRAIN, Dataset
from scenemate.models.datasets.from_library import Recurring, mined_examples, recurring_objects
from scenemate.models.datasets.held_out import held_out_groups
from scenemate.models.generation import card
from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import edit
from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask
from scenemate.models.io.photo import Photo
from scenemate.models.io.reading import read_photo
from scenemate.models.io.writing import write_photo
from scenemate.models.proof.vases import rendered_examples
from scenemate.models.recurrence import Catalogue
from scenemate.models.recurrence.mining import Recurrences
from scenemate.models.training.example_plans import plan_example
from scenemate.models.training.settings import Settings
from scenemate.models.vision.subject import Subject
from support import pipelines
from support.cli import refusal, succeeds
from support.proof import WEIGHTS, trial
from support.proof import caption_of as read_caption
from support.samples import launch_pad, save_shots, saved
from support.training import train_line, trained


def save(path, image):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_photo(path, Photo(np.rint(image * 255).astype(np.uint8)))
    return path


def opened(path):
    return to_float(read_photo(path).pixels)


@pytest.fixture
def targets(tmp_path):
    """Rendered photos in `with`, whose true backgrounds are in `without`."""
    shots = [trial(number).truth for number in range(5)]
    for number, shot in enumerate(shots):
        save(tmp_path / "without" / "shelf" / f"{number}.tif", shot.background)
    paths = [save(tmp_path / "with" / "shelf" / f"{number}.png", shot.image) for number, shot in enumerate(shots)]
    return [Target.read(path, shot.box) for path, shot in zip(paths, shots, strict=True)]


@pytest.fixture
def views(tmp_path):
    """The options that give the first trial's references."""
    return [f"--reference={save(tmp_path / f'view{n}.png', one)}" for n, one in enumerate(trial(0).references)]


def test_real_photos_go_from_index_to_a_checkpoint_to_an_insertion(networks, tmp_path, views):
    photos, library, output = tmp_path / "photos", tmp_path / "photos.db", tmp_path / "result.png"
    save_shots(photos, count=4)
    (photos / "00.txt").write_bytes("\ufeffa cup\r\nin a café\r\n".encode())
    succeeds("index", photos, "--library", library)
    line = ["dataset", "--library", library, "--output", tmp_path / "data"]
    assert "--backgrounds" in refusal(*line)
    assert "in no folder named 'with'" in refusal(*line, "--backgrounds", "pairs")
    assert not (tmp_path / "data").exists() and not list(tmp_path.glob(".*"))

    made = succeeds(*line, "--backgrounds", "classical", "--captioner", pipelines.blip(tmp_path / "blip"))
    assert "dry run" in made["backgrounds"] and read_photo(tmp_path / "data" / "sheet.png").pixels.std() > 10
    examples = [example for _, example in Dataset.open(tmp_path / "data").examples(TRAIN)]
    assert len(examples) == 4 and examples[0].caption == "a cup in a café" and all(one.caption for one in examples)
    for one in examples:
        assert 1 <= len(one.references) <= 3
        for picture in (one.target[one.box.slices], *(view[view[..., 3] > 0.5] for view in one.references)):
            assert np.median(picture[..., 0] - picture[..., 2]) > 0.15  # the cup is red, and the ground blue

    checkpoint, scene = trained(tmp_path / "data", tmp_path / "run"), saved(tmp_path / "scene.jpg", launch_pad())
    told = succeeds("insert", scene, views[0], "--box", "400,320,100,100", "--model", checkpoint, "--output", output)
    changed = (read_photo(output).pixels != read_photo(scene).pixels).any(axis=2)
    assert told["recipe"] == "objectmate" and changed[320:420, 400:500].mean() > 0.5 and not changed[:268].any()


def recurrences(pictures, pairs):
    """Of objects in these pictures, where each pair are each other's neighbours."""
    count = len(pictures)
    photos = {picture: (f"{picture}.jpg", 99, 99) for picture in pictures}
    boxes = np.array([(number, 20 * (number == 5), 9, 9) for number in range(count)])
    catalogue = Catalogue(None, None, np.array(pictures), boxes, ["cup"] * count, np.ones(count), photos, len(photos))
    lists = [[b if a == one else a for a, b in pairs if one in (a, b)] for one in range(count)]
    neighbours = torch.tensor([[*own, *[-1] * 5][:5] for own in lists])
    return Recurrences(catalogue, neighbours, neighbours.float(), catalogue.pictures)


def test_a_chain_of_recurrences_and_all_that_shares_a_photo_with_it_lie_on_one_side():
    # 0 to 4 are one thing; 5 stands beside 4 and recurs as 6; 7 and 8 are another thing, and 9 is a second box on 8;
    # 10 does not recur.
    found = recurrences([1, 2, 3, 4, 5, 5, 6, 7, 8, 8, 9], [(0, 1), (0, 2), (0, 3), (0, 4), (5, 6), (7, 8), (7, 9)])
    objects = recurring_objects(found, 1)
    assert [one.group for one in objects] == [1] * 7 + [7] * 2
    assert [box.x for _, box in objects[0].references] == [1, 2, 3]
    assert all(held_out_groups([one.group for one in objects], 0.2, seed) == {7} for seed in range(5))
    assert [one.references for one in recurring_objects(found, 0)] == [()] * 10
    with pytest.raises(ValueError, match="Too few recurrences: 1 of the library's 11 objects"):
        recurring_objects(found, 3)


def test_photos_with_only_a_doubtful_match_lie_on_one_side_but_are_not_each_others_references():
    found = recurrences(list(range(7)), [(0, 1), (2, 3), (4, 5)])
    sure, loose = (recurring_objects(one, 1) for one in (found, replace(found, alike=np.array([(2, 1)]))))
    assert [one.group for one in sure] == [0, 0, 2, 2, 4, 4] and [one.group for one in loose] == [0, 0, 0, 0, 4, 4]
    assert [one.references for one in loose] == [one.references for one in sure]


def test_a_rendered_dataset_is_split_by_object_and_the_same_for_the_same_seed(tmp_path):
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        succeeds("dataset", "--rendered", 6, "--held-out", 0.34, "--seed", seed, "--output", tmp_path / name)
    a, b, c = (Dataset.open(tmp_path / name) for name in "abc")
    train, held_out = ({one.group for _, one in a.examples(side)} for side in (TRAIN, HELD_OUT))
    assert (len(train), len(held_out), train & held_out) == (4, 2, set())
    assert a.fingerprint == b.fingerprint != c.fingerprint
    assert "exists already" in refusal("dataset", "--rendered", 1, "--output", tmp_path / "a")


def test_a_dataset_that_is_newer_damaged_or_lacks_what_the_task_needs_is_refused(tmp_path):
    succeeds("dataset", "--rendered", 1, "--output", tmp_path / "data")
    file, line = tmp_path / "data" / "dataset.json", train_line(tmp_path / "data", tmp_path / "run", task="subject")
    stated = json.loads(file.read_text())
    file.write_text(json.dumps(stated | {"version": 2}))
    assert "Update SceneMate" in refusal(*line)
    file.write_text(json.dumps(stated | {"complete": stated["complete"] | {"caption": 1}}))
    assert "3 of the 4" in refusal(*line)
    (tmp_path / "data" / "train-000000.parquet").write_bytes(b"PAR1")
    assert "is damaged, or is no part of a dataset" in refusal(*line)


def test_pairs_give_the_true_background_and_only_for_what_was_taken_away(targets):
    objects = [Recurring(one.path, one.box, "", 0, ()) for one in targets]
    bystander, skipped = replace(objects[0], box=Box(0, 0, 20, 20)), []
    examples = list(
        mined_examples([bystander, *objects], backgrounds_from("pairs"), lambda _, box: (box, None), None, skipped)
    )
    assert len(examples) == 5 and len(skipped) == 1 and "still there" in skipped[0]
    assert all(np.abs(one.background - trial(n).truth.background).max() < 0.01 for n, one in enumerate(examples))


def test_an_examples_references_are_cut_from_its_neighbours_and_never_from_its_own_photo(targets):
    own, *neighbours = ((one.path, one.box) for one in targets[:4])
    objects = [Recurring(*own, "", 0, tuple(neighbours))]
    (example,) = mined_examples(objects, backgrounds_from("none"), lambda path, box: (box, (path, box)), None, [])
    assert list(example.references) == neighbours


def test_another_tool_fills_the_exported_masks_at_its_own_size(targets, tmp_path):
    assert export_targets(tmp_path / "export", targets[:2]) == 2
    for file in (tmp_path / "export" / "images").iterdir():
        filled = opened(file) * (1 - opened(tmp_path / "export" / "masks" / file.name))
        save(tmp_path / "filled" / f"{file.stem}.webp", filled.repeat(2, 0).repeat(2, 1))
    source, first = backgrounds_from(str(tmp_path / "filled")), targets[0]
    background = source.make(first)
    assert not background[first.box.slices].any() and np.allclose(background[:20], first.image[:20], atol=0.005)
    with pytest.raises(ValueError, match="has no background named 2-"):
        source.make(targets[2])


@pytest.mark.proof
def test_the_removal_model_takes_the_shadow_that_classical_inpainting_leaves(targets):
    def shadow_left(source):
        made, truths = map(backgrounds_from(source).make, targets), (trial(number).truth for number in range(5))
        return np.mean(
            [np.abs(one - true.background)[true.shadow > 0.3].mean() for one, true in zip(made, truths, strict=False)]
        )

    assert shadow_left(str(WEIGHTS / "removal.safetensors")) < shadow_left("classical") / 3
    with pytest.raises(ValueError, match="need one for 'removal'"):
        backgrounds_from(str(WEIGHTS / "insertion-grid.safetensors"))


def test_a_caption_file_goes_before_the_model_and_one_in_another_encoding_is_named(tmp_path):
    (tmp_path / "a.jpg.txt").write_text("a cup")
    (tmp_path / "b.txt").write_text(" \n")
    (tmp_path / "c.txt").write_text("a cup", encoding="utf-16")
    assert [caption_of(tmp_path / f"{name}.jpg", None, lambda _: "seen") for name in "ab"] == ["a cup", "seen"]
    with pytest.raises(ValueError, match=r"c\.txt is not in UTF-8"):
        caption_of(tmp_path / "c.jpg", None, None)


@pytest.mark.parametrize(("pose", "label"), [("free", "/m/02p5f1q"), ("keep", "bird")])
def test_klein_is_trained_on_exactly_what_the_edit_recipe_feeds_it(pose, label):
    example, preset = replace(next(rendered_examples(1, 0)), name=label), PRESETS["FLUX.2 klein"]
    mask = box_mask(size_of(example.target), [[example.box]])
    before, after = (
        crop_window(torch.from_numpy(one)[None], mask, resolution=128) for one in (example.background, example.target)
    )
    fed, taught = (
        edit.insertion(preset, Subject(example.subject.views), before, Request(pose=pose)),
        plan_example(example, preset, Settings(cell=128, pose=pose)),
    )
    assert taught.plan.prompt == fed.prompt and label not in fed.prompt
    torch.testing.assert_close(taught.plan.references, fed.references, rtol=0, atol=0)
    torch.testing.assert_close(taught.answer, after.image, rtol=0, atol=1e-3)


@pytest.mark.proof
def test_insert_and_generate_sample_with_a_checkpoint(tmp_path, views):
    one, output = trial(0), tmp_path / "out.png"
    line = [
        "insert",
        save(tmp_path / "scene.png", one.truth.background),
        "--box",
        one.take.box,
        *views,
        "--output",
        output,
    ]
    succeeds(*line, "--model", WEIGHTS / "insertion-cached.safetensors")
    assert one.is_right(opened(output)) and one.overlap(opened(output)) > 0.5
    succeeds(
        "generate", "on clay at night", *views, "--model", WEIGHTS / "subject-cached.safetensors", "--output", output
    )
    assert read_caption(opened(output)) == "on clay at night"
    assert "Use it to Generate" in refusal(*line, "--model", WEIGHTS / "subject-cached.safetensors")
    assert "cannot be read as a safetensors" in refusal(*line, "--model", tmp_path / "scene.png")
    assert "Give --model" in refusal(*line, "--pose", "free")

    newer = tmp_path / "newer.safetensors"
    save_file({}, newer, {card.KEY: json.dumps({"version": card.FORMAT.version + 1})})
    assert "Update SceneMate" in refusal(*line, "--model", newer)


def test_insert_samples_with_klein(tmp_path, views):
    pipelines.klein(distilled=False).save_pretrained(tmp_path / "klein")
    scene, output = save(tmp_path / "scene.png", trial(0).truth.background), tmp_path / "out.png"
    small = ["--resolution", 64, "--steps", 1, "--view-megapixels", 0.01]
    told = succeeds(
        "insert", scene, "--box", "90,60,40,40", views[0], "--model", tmp_path / "klein", *small, "--output", output
    )
    changed = (opened(output) != opened(scene)).any(axis=2)
    assert told["recipe"] == "edit" and changed[60:100, 90:130].mean() > 0.5 and not changed[:, :65].any()

import numpy as np
import pytest
import torch

from scenemate.models.io.reading import read_photo
from support.graphs import Graph
from support.indexer import annotate, save_noise
from support.photos import backdrop, ball
from support.samples import saved, shot
from support.setups import SCENE, Setup
from support.trials import batch


def with_ball(colour):
    """The scene with a ball in its placement."""
    scene, cutout = backdrop(), ball(colour, (110, 70))
    scene[110:180, 150:260] += (cutout[..., :3] - scene[110:180, 150:260]) * cutout[..., 3:]
    return batch(scene)


RESULTS = torch.cat([SCENE, with_ball((0.1, 0.3, 0.9)), with_ball((0.9, 0.1, 0.1))])


def test_find_recurrences_adds_views_of_the_object_in_an_image(host, networks):
    for thing, number in (("cup", 0), ("cup", 1), ("cat", 2)):
        saved(host.base / "shoot" / "toys" / f"{thing}{number}.jpg", shot(thing, number))
    graph = Graph()
    library = graph.add("SceneMatePhotoLibrary", photos="toys")
    query = host.give(graph, read_photo(host.base / "shoot" / "toys" / "cup0.jpg").tensor())
    found = graph.add("SceneMateFindRecurrences", library=library[0], image=query)
    count, views, summary = host.values(
        graph, found[2], graph.add("SceneMatePreviewSubject", subject=found[0])[1], library[1]
    )
    assert count == 1 and len(views) == 2 and summary.startswith("3 added")
    assert all((view[..., 0] - view[..., 2]).median() > 0.1 for view in views)  # red, not the blue ground

    setup = Setup(host)
    library = setup.add("SceneMatePhotoLibrary", photos="toys")
    found = setup.add("SceneMateFindRecurrences", library=library[0], subject=setup.subject)
    assert "no other photo" in host.run(setup.graph).notes[0]
    assert library.key not in host.run(setup.graph).executed
    (host.base / "shoot" / "toys" / "cat2.jpg").unlink()
    assert "1 removed" in setup.values(library[1])[0]


def test_a_doubtful_match_becomes_a_view_only_when_it_is_accepted_and_a_sure_one_can_be_rejected(host, networks):
    for number in (1, 2):
        saved(host.base / "shoot" / "cups" / f"{number}.jpg", shot("cup", number))
    graph = Graph()
    encoder = graph.add("SceneMateLoadEncoder", encoder="default")
    library = graph.add("SceneMatePhotoLibrary", photos="shoot/cups", name="cups", encoder=encoder[0])
    query = host.give(graph, batch(shot("cup", 0) / np.float32(255)))
    found = graph.add("SceneMateFindRecurrences", library=library[0], image=query, views=1, reject="cups/1.jpg")
    inputs, views = graph[found.key]["inputs"], graph.add("SceneMatePreviewSubject", subject=found[0])[1]
    rows = host.run(graph).shown("scenemate_matches")
    assert {(one["name"], one["sure"], one["number"]) for one in rows} == {
        ("cups/1.jpg", True, None),
        ("cups/2.jpg", True, 1),
    }

    # Just below the band, the patches still speak for it.
    (host.base / "shoot" / "cups" / "2.jpg").unlink()
    inputs["reject"] = ""
    graph[encoder.key]["inputs"]["low"] = next(one["similarity"] for one in rows if one["name"] == "cups/1.jpg") + 0.01
    run = host.run(graph)
    assert [one["sure"] for one in run.shown("scenemate_matches")] == [False] and "No match is sure" in run.notes[0]
    count, alone = host.values(graph, found[2], views)
    assert count == 0 and isinstance(alone, torch.Tensor)
    inputs["accept"] = "cups/1.jpg"
    count, both = host.values(graph, found[2], views)
    assert count == 1 and isinstance(both, list) and len(both) == 2


def test_photo_library_names_what_it_skipped_and_outlives_its_file(host):
    folder, graph = host.input / "kept", Graph()
    folder.mkdir()
    library = graph.add("SceneMatePhotoLibrary", photos="kept", name="kept")
    assert "no photo that can be read in" in host.error(graph, library[1])
    save_noise(folder / "a.png", 0)
    (folder / "broken.jpg").write_text("no picture")
    graph = graph.ending_in(library[1])
    run = host.run(graph)
    assert run.shown("scenemate_report") == ["1 added, 0 unchanged, 0 removed, 1 skipped."]
    assert [note.replace("\\", "/")[:24] for note in run.notes] == ["Skipped: kept/broken.jpg"]
    assert library.key not in host.run(graph).executed
    (host.base / "user" / "scenemate" / "kept.sqlite").unlink()
    assert host.run(graph).shown("scenemate_report")[0].startswith("1 added")


@pytest.mark.parametrize("field", ["photos", "annotations", "name"])
@pytest.mark.parametrize("path", ["..", "../user", "..\\..\\x", "/etc", "C:\\Users", "C:x", "\\\\server\\share"])
def test_a_library_stays_in_the_allowed_folders(host, field, path):
    graph = Graph()
    error = host.error(graph, graph.add("SceneMatePhotoLibrary", **{"photos": "", field: path})[1])
    assert "outside ComfyUI's" in error or "There is no '" in error or "It is no path" in error


def test_a_clip_vision_indexes_annotated_photos_and_no_link_leads_out(host, tmp_path):
    folder = host.input / "noise"
    for seed, file in enumerate([folder / "a.png", folder / "b.png", tmp_path / "private" / "c.png"]):
        save_noise(file, seed)
    annotate(folder)
    (folder / "out").symlink_to(tmp_path / "private")
    setup = Setup(host)
    encoder = setup.add("SceneMateLoadEncoder", encoder="default", clip_vision=setup.add("ProbeSmallSiglip")[0])
    library = setup.add("SceneMatePhotoLibrary", photos="noise", annotations="noise.json", encoder=encoder[0])
    embedded = setup.add("SceneMateEmbed", subject=setup.subject, image=setup.scene, encoder=encoder[0])
    summary, vectors, name = setup.values(library[1], embedded[0], embedded[1])
    assert summary.startswith("2 added, 0 unchanged, 0 removed, 1 skipped") and "outside" in summary
    assert name.startswith("CLIP_VISION") and vectors["image_embeds"].shape == (3, 32)
    found = setup.add("SceneMateFindRecurrences", library=library[0], subject=setup.subject)
    assert "low on Load Encoder" in setup.error(found[2])


def test_results_are_scored_and_the_faithful_one_is_picked(host, networks):
    setup = Setup(host)
    inputs = {"subject": setup.subject, "image": setup.give(RESULTS), "mask": setup.mask}
    scored, picked = setup.add("SceneMateIdentityScore", **inputs), setup.add("SceneMatePickBest", **inputs)
    scores, report, best = setup.values(scored[0], scored[1], picked[0])
    assert scores[0] < scores[1] < scores[2] and "DINOv2" in report
    assert torch.equal(best, RESULTS[2:])
    listed = setup.add("RebatchImages", images=inputs["image"], batch_size=1)[0]
    picked = setup.add("SceneMatePickBest", **inputs | {"image": listed, "keep": 2})
    best, kept = setup.values(picked[0], picked[1])
    assert torch.equal(best, RESULTS[[2, 1]]) and kept == pytest.approx([scores[2], scores[1]])


@pytest.mark.parametrize("node", ["insert", "generate"])
def test_candidates_come_back_best_first(host, networks, node):
    setup = Setup(host)
    made = getattr(setup, node)(candidates=3, steps=1)
    run = host.run(setup.graph.ending_in(made[0]))
    (key,) = [key for key in run.executed if key.endswith("PickBest")]
    assert [data["display_node"] for data in run.of("executed") if data["node"] == key] == [made.key]
    (images,) = setup.values(made[0])
    assert len(images) == 3
    if node == "generate":
        (scores,) = setup.values(setup.add("SceneMateIdentityScore", subject=setup.subject, image=made[0])[0])
        assert scores == sorted(scores, reverse=True) and len(set(scores)) == 3

"""What the editors ask of the server, without a browser."""

from io import BytesIO

import numpy as np
import pytest
import requests
from PIL import Image

from support.graphs import Graph
from support.photos import save_ball
from support.samples import launch_pad, saved, shot
from support.setups import SCENE

SETTINGS = {"kind": "object", "face": 0, "clicks": "", "drawn_boxes": ""}


def scene(name, size=(640, 427)):
    return {"name": name, "size": size, "margins": [0, 0]}


def listed(host, photos):
    return host.ask("photos", photos=photos).json()["value"]


def test_no_route_reads_outside_the_nodes_folders(host):
    outside = saved(host.base / "private" / "secret.png", launch_pad())
    (link := host.input / "way out.png").symlink_to(outside)
    for name in ("../private/secret.png", str(outside), link.name):
        questions = {
            "photo": {"name": name, "side": 64},
            "image": {"name": name},
            "scene": {"scene": scene(f"{name} [temp]" if ".." in name else name)},
            "front": {"scene": scene(name), "clicks": "+5,5"},
            "correction": {"name": name},
            "cutouts": {"photos": [{"name": name}], **SETTINGS},
        }
        for question, body in questions.items():
            assert "is outside" in host.ask(question, **body).json()["error"], question
        assert "is outside" in listed(host, name)[0]["error"]
    link.unlink()
    answer = host.ask(
        "paste", scene=scene("scenemate_table.jpg"), view={"file": "../../private/secret.png"}, placement={}
    )
    assert "is gone" in answer.json()["error"]


def test_the_routes_keep_the_nodes_limits(host):
    for number in range(49):
        save_ball(host.input / "too many" / f"{number}.png", (16, 16))
    table = "scenemate_table.jpg"
    refused = {
        "Give from 1 to 48": host.ask("photos", photos="too many"),
        "is no file": host.ask("cutouts", photos=[{"name": "too many"}], **SETTINGS),
        "megapixels": host.ask("scene", scene=scene(table, (10**5, 10**5))),
        "the limit is 64": host.ask("correction", name=table, clicks="+1,1 " * 65),
    }
    for words, answer in refused.items():
        assert words in answer.json()["error"]
    assert host.ask("photos", photos="x" * 2**22).status_code == 413
    assert host.ask("photos", other=1).status_code == 400 and host.ask("other", other=1).status_code == 404


def test_a_scene_is_shown_upright_reduced_and_without_what_the_mask_editor_painted(host):
    pixels = np.full((1000, 3200, 4), (200, 30, 30, 0), np.uint8)
    (turned := Image.Exif())[0x112] = 6
    Image.fromarray(pixels).save(host.input / "painted.png", exif=turned)
    size = host.ask("image", name="painted.png [input]").json()["value"]["size"]
    shown = Image.open(BytesIO(host.ask("scene", scene=scene("painted.png", size)).content))
    assert size == [1000, 3200] and shown.size == (500, 1600)
    assert shown.getpixel((9, 9)) == pytest.approx((200, 30, 30), abs=3)


def test_a_photo_is_listed_with_its_mask_which_its_cut_out_follows(host):
    saved(host.input / "masked" / "pad.jpg", launch_pad())
    saved(host.input / "masked" / "pad-mask.png", np.pad(np.full((100, 50), 255, np.uint8), ((200, 127), (300, 290))))
    photos = listed(host, "masked")
    (view,) = host.ask("cutouts", photos=photos, **SETTINGS).json()["value"]["views"]
    assert [one["name"] for one in photos] == ["masked/pad.jpg"] and view["box"] == [300, 200, 50, 100]


@pytest.mark.parametrize("third", ["cup", "cat"])
def test_another_object_among_the_photos_gets_a_note_in_the_editor_and_in_a_run(host, networks, third):
    names = [f"{thing} {number}.jpg" for number, thing in enumerate(["cup", "cup", third])]
    for number, name in enumerate(names):
        saved(host.input / name, shot(name[:3], number))
    notes = host.ask("cutouts", photos=listed(host, "\n".join(names)), **SETTINGS).json()["value"]["notes"]
    graph = Graph()
    assert host.run(graph.ending_in(graph.add("SceneMateLoadReferences", photos="\n".join(names))[0])).notes == notes
    assert any("Photo 3 (cat 2.jpg) may show another thing" in note for note in notes) == (third == "cat")


def test_the_editors_are_answered_during_a_job_and_load_nothing_into_its_process(host, networks):
    saved(host.input / "meanwhile.jpg", shot("cup", 3))
    graph, loads, answers = Graph(), host.network_loads(), []
    waiting = graph.add("ProbeWait", value=host.give(graph, SCENE))

    def ask(kind, data):
        if kind == "executing" and data["node"] == waiting.key:
            answers.append(host.ask("correction", name="meanwhile.jpg", clicks="+190,150").json())
            answers.append(requests.get(f"{host.url}/queue", timeout=60).json())
            host.interrupt()

    host.attempt(graph.ending_in(waiting[0]), ask)
    assert answers[0]["value"]["outline"] and answers[1]["queue_running"] and host.network_loads() == loads

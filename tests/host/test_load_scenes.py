import numpy as np
import requests
from PIL import Image

from scenemate.models.arrays import to_bytes
from scenemate.models.generation.recipes.paste import NARROW_NOTE
from scenemate.models.imaging.box import Box
from support.photos import backdrop
from support.setups import Setup


def shoot(host, names, size=(400, 300)):
    for name in names:
        (host.input / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(to_bytes(backdrop(*size))).save(host.input / name)


def mask(host, name, box, ground=0):
    pixels = np.full((300, 400), ground, np.uint8)
    pixels[box.slices] = 255 - ground
    Image.fromarray(pixels).save(host.input / name)


def inserted(setup, photos, **options):
    scenes = setup.add("SceneMateLoadScenes", photos=photos, left=50, top=50, width=25, height=40, **options)
    return scenes, setup.add("SceneMateInsert", subject=setup.subject, scene=scenes[0], mask=scenes[1])


def test_a_shoot_goes_on_past_its_bad_files_and_each_note_names_its_scene(host):
    shoot(host, [f"job/{name}.jpg" for name in ("day/blank", "day/cut", "day/room", "night/room", "night/strip")])
    (cut := host.input / "job/day/cut.jpg").write_bytes(cut.read_bytes()[:2000])
    mask(host, "job/day/blank-mask.png", Box(0, 0, 0, 0))
    mask(host, "job/day/room-mask.png", Box(300, 20, 50, 50))
    mask(host, "job/day/room-mask (1).png", Box(20, 40, 80, 80), ground=255)
    mask(host, "job/night/strip-mask.png", Box(20, 200, 360, 12))
    setup = Setup(host)
    scenes, pasted = inserted(setup, "job")
    notes = host.run(setup.graph.ending_in(pasted[1])).notes
    for words in ("blank: blank-mask.png is blank", "Skipped cut:", "room-mask.png was replaced"):
        assert sum(words in note for note in notes) == 1, notes
    assert {note for note in notes if NARROW_NOTE in note} == {f"strip: {NARROW_NOTE}"}
    mattes, names = setup.values(pasted[1], scenes[2])
    assert names == ["day/room", "night/room", "strip"]
    found = Box.around(mattes[0][0].numpy() > 0.5)
    assert found & Box(20, 40, 80, 80) == found and found.width > 75


def test_a_large_folder_is_done_in_parts_and_an_error_stops_them(host):
    shoot(host, [f"large/{number}.jpg" for number in range(1, 8)], (800, 600))
    (host.input / "large/2.jpg").write_bytes(b"")
    setup = Setup(host)
    scenes, pasted = inserted(setup, "large", count=6, part_megapixels=1)
    setup.add("SaveImage", images=pasted[0], filename_prefix=scenes[2])
    for run in (1, 2):
        assert "2 of 7 scenes" in host.run(setup.graph).shown("scenemate_report")[0]
        host.wait_until_idle()
        assert sorted(file.name[0] for file in host.output.glob(f"?_0000{run}_.png")) == list("13456")
    (last,) = requests.get(f"{host.url}/history?max_items=1", timeout=60).json().values()
    assert "Skipped 2:" in last["outputs"][scenes.key]["scenemate_report"][1]

    setup.graph[pasted.key]["inputs"]["view"] = 9
    failure = host.attempt(setup.graph).of("execution_error")[0]
    host.wait_until_idle()
    assert list(requests.get(f"{host.url}/history?max_items=1", timeout=60).json()) == [failure["prompt_id"]]

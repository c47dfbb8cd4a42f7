"""AddMe's network, its dataset and its two stages."""

import io
import json
import shutil
import tarfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
from safetensors.torch import load_file

from scenemate.models.datasets.examples import TRAIN, Dataset
from scenemate.models.generation.addme_network import AddMe, Sizes
from scenemate.models.imaging.box import Box
from scenemate.models.inference.checkpoints import load_model
from scenemate.models.inference.diffusion_model import Condition
from scenemate.models.training.portraiture import Portraiture, augmented, window_around
from scenemate.models.training.settings import Settings, read_settings
from scenemate.models.training.trainable import model_to_train
from support.cli import refusal, succeeds
from support.parity import BOLD
from support.samples import admiral, astronaut, launch_pad, saved
from support.sittings import BASE
from support.training import train_line, trained

pytestmark = pytest.mark.addme
ADDME = {"task": "addme", "base": BASE}
ROWS = [  # url, caption, width, height, watermark, aesthetic
    ("a", "a cook, smiling", 1024, 768, 0.25, 5.5),
    ("b", "", 513, 2000, 0.49, 6.125),
    ("plain", "", 1024, 768, 0.1, 5),
    ("marked", "", 1024, 768, 0.5, 7),
    ("small", "", 1024, 512, 0.1, 7),
    ("unknown", "", 1024, 768, None, 7),
]


@pytest.fixture(scope="module")
def figures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("figures") / "data"
    succeeds("dataset", "--figures", 6, "--output", folder)
    return folder


def task_of(figures, run):
    settings = Settings(**json.loads((run / "run.json").read_text())["settings"])
    return Portraiture(model_to_train(settings, {}), settings, Dataset.open(figures), run / "latents")


def test_at_full_size_the_stages_have_the_papers_parameters():
    with torch.device("meta"):
        network = AddMe(Sizes())
    counts = {name: sum(one.numel() for one in part.parameters()) for name, part in network.named_children()}
    stages = counts["adapters"], counts["adapters"] + counts["projection"], counts["portraits"]
    assert [round(count / 1e6, 2) for count in stages] == [43.96, 46.58, 198.42] and len(network.adapters) == 16


def test_each_stage_starts_as_a_no_op_and_changes_only_its_own_weights(figures, tmp_path):
    settings = BOLD | ADDME | {"steps": 3, "drop_both": 0, "weight_decay": 0}
    first = trained(figures, tmp_path / "1", **settings, samples=1)
    second = trained(figures, tmp_path / "2", **settings, stage=2, start_from=first)
    one, two = (task_of(figures, tmp_path / name) for name in "12")
    for task, checkpoint, own in ((one, first, ("projection", "adapters")), (two, second, ("portraits",))):
        start = task.trained.state_dict()
        changed = {
            name for name, weight in load_file(checkpoint).items() if not torch.equal(weight, start[name].half())
        }
        assert all(name.startswith(own) for name in changed)
        assert changed >= {name for name, weight in start.items() if name.startswith(own) and weight.ndim > 1}
        assert not any(weight.requires_grad for weight in task.diffusion.base.denoiser.parameters())

    (draw,) = one._completed([one.draw(0, torch.Generator().manual_seed(0))])
    given, unet = ([draw.noisy], torch.tensor([500.0])), one.diffusion.base.denoiser
    plain = unet(
        torch.cat([draw.noisy, draw.condition.scene])[None], given[1], draw.condition.text["context"][None]
    ).sample[0]
    assert torch.equal(one.diffusion.predictor([draw.condition])(*given)[0], plain)
    one.trained.load_state_dict(load_file(first))
    after_one, before_two = (task.diffusion.predictor([draw.condition])(*given)[0] for task in (one, two))
    assert torch.equal(after_one, before_two) and not torch.allclose(after_one, plain, atol=1e-3)

    zeros, dropped = (
        Condition(draw.condition.text, faces, draw.condition.scene)
        for faces in ((0 * draw.condition.references[0],), ())
    )
    with torch.no_grad():
        torch.testing.assert_close(*(two.diffusion.predictor([face])(*given)[0] for face in (zeros, dropped)))


def test_an_adapter_finds_its_base_in_another_run_that_has_the_same_file_names_or_beside_it(figures, tmp_path):
    base = trained(figures, tmp_path / "base", **BOLD, task="inpainting")
    adapter, weight = trained(figures, tmp_path / "run", **BOLD, task="addme", base=base), load_file(base)
    assert adapter.name == base.name

    def finds_base(path):
        return torch.equal(load_model(str(path)).base.denoiser.conv_in.weight.cpu().half(), weight["conv_in.weight"])

    assert finds_base(adapter)
    base.rename(tmp_path / base.name)
    assert finds_base(adapter.rename(tmp_path / "adapter.safetensors"))


def test_masks_and_dropout_are_at_the_papers_rates(figures, tmp_path):
    paper = read_settings("addme")
    trained(
        figures,
        tmp_path,
        **ADDME,
        steps=1,
        **{name: getattr(paper, name) for name in ("drop_prompt", "drop_references", "drop_both")},
    )
    task = task_of(figures, tmp_path)
    draws = [task.draw(0, torch.Generator().manual_seed(seed)) for seed in range(800)]
    mute, bare = np.array([(not one.condition.text["context"].any(), one.face is None) for one in draws]).T
    is_box = [Box.around(one.mask.numpy() > 0).area == one.mask.sum() for one in draws]
    assert [np.mean(one) for one in (mute & ~bare, bare & ~mute, mute & bare)] == pytest.approx([0.05] * 3, abs=0.02)
    assert np.mean(is_box) == pytest.approx(0.5, abs=0.05)


def test_what_addme_cannot_train_on_is_said_first(figures, tmp_path):
    succeeds("dataset", "--rendered", 1, "--output", tmp_path / "objects")
    assert "--people" in refusal(*train_line(tmp_path / "objects", tmp_path / "run", **ADDME))
    assert "start_from" in refusal(*train_line(figures, tmp_path / "run", **ADDME, stage=2))
    assert "inpainting model" in refusal(*train_line(figures, tmp_path / "run", task="addme"))
    assert "no AddMe adapter" in refusal(*train_line(figures, tmp_path / "run", **ADDME, start_from=ADDME["base"]))


def test_the_face_is_on_black_and_is_flipped_turned_relit_and_blurred():
    cutout = np.ones((120, 80, 4), np.float32)
    cutout[..., :3], cutout[:, :40, 0] = 0.5, 0
    faces = np.stack([augmented(cutout, 224, np.random.default_rng(seed)).numpy() for seed in range(20)])
    red = faces[..., 0] / (faces[..., 1] + 1e-6)
    assert not faces[:, 112, :5].any() and {True, False} == set(red[:, 112, 80] > 0.5)
    assert np.ptp((red[:, 40, 70:154] > 0.5).sum(1)) > 20 and np.ptp(faces[:, 112, 112, 1]) > 0.1
    assert np.ptp(((red[:, 112, 90:134] > 0.1) & (red[:, 112, 90:134] < 0.8)).sum(1)) >= 3


def test_a_training_window_stays_in_the_photo_and_holds_the_head():
    assert window_around(Box(100, 60, 300, 1400), (512, 1500)) == Box(0, 43, 512, 512)


def test_a_list_from_a_spreadsheet_gives_what_parquet_does(tmp_path):
    names = ["URL", "TEXT", "WIDTH", "HEIGHT", "pwatermark", "AESTHETIC_SCORE"]
    pq.write_table(pa.table(list(zip(*ROWS, strict=True)), names), tmp_path / "list.parquet")
    cells = [
        [
            f"{one:,}".replace(",", "_").replace(".", ",").replace("_", ".")
            if isinstance(one, int | float)
            else one or ""
            for one in row
        ]
        for row in ROWS
    ]
    lines = ["\ufeffMy photos;;", "", ";".join(names), *map(";".join, cells), ";;;;;"]
    (tmp_path / "list.csv").write_bytes("\r\n".join(lines).encode())
    told = [
        succeeds("dataset", "--list", tmp_path / f"list.{kind}", "--output", tmp_path / kind)
        for kind in ("parquet", "csv")
    ]
    clean, saved = (pq.read_table(one["output"]).to_pylist() for one in told)
    assert (
        clean == saved
        and [row["url"] for row in clean] == ["a", "b"]
        and list(told[1]["rows"].values()) == [6, 5, 3, 2]
    )
    assert (tmp_path / "csv" / "filters.png").exists()
    for text, words in (
        ("url,width,height\na,1,1", "no column aesthetic"),
        (",".join(names) + "\na,b,wide,1,1,1", "Line 2"),
    ):
        (tmp_path / "list.csv").write_text(text)
        assert words in refusal("dataset", "--list", tmp_path / "list.csv", "--output", tmp_path / "bad")


def test_img2datasets_three_formats_become_examples_with_statistics(networks, tmp_path):
    photos, samples = tmp_path / "photos", [admiral(), astronaut(), admiral()[:, ::-1], astronaut()[:, ::-1]]
    portraits = [saved(tmp_path / f"{number}.jpg", one) for number, one in enumerate(samples)]
    (photos / "00000").mkdir(parents=True)
    for number, file in enumerate([*portraits[:2], saved(tmp_path / "nobody.jpg", launch_pad())]):
        shutil.copy(file, photos / "00000" / f"00000000{number}.jpg")
        (photos / "00000" / f"00000000{number}.txt").write_text("loose")
    with tarfile.open(photos / "00001.tar", "w") as archive:
        for name, content in (("../1.jpg", portraits[2].read_bytes()), ("../1.txt", b"packed"), ("2.jpg", b"cut off")):
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    pq.write_table(
        pa.table({"key": ["1", "2"], "caption": ["table", ""], "jpg": [portraits[3].read_bytes(), None]}),
        photos / "00002.parquet",
    )
    told = succeeds("dataset", "--people", photos, "--held-out", 0, "--output", tmp_path / "data")
    examples = [one for _, one in Dataset.open(tmp_path / "data").examples(TRAIN)]
    assert [one.caption for one in examples] == ["loose", "loose", "packed", "table"] and "00001.tar: 2" in told[
        "skipped"
    ][0]
    for one in examples:
        (face,) = one.references
        assert face[0, 0, 3] == 0 and 90 < face.shape[1] < one.box.width and one.box.bottom > 0.97 * len(one.target)
    assert json.loads((tmp_path / "data" / "statistics.json").read_text())["faces_per_photo"] == {"0": 1, "1": 4}
    assert (tmp_path / "data" / "statistics.png").exists()
    assert trained(tmp_path / "data", tmp_path / "run", **ADDME, steps=1).exists()

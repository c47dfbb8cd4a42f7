"""`scenemate evaluate` and `study`, and each metric against another implementation or a case worked by hand."""

import json
import shutil
from math import exp, log10

import numpy as np
import pytest
import scipy.linalg
import timm
import torch
import transformers
from PIL import Image
from torchmetrics.functional.multimodal import clip_image_quality_assessment, clip_score

from scenemate.models.evaluation import formulas
from scenemate.models.evaluation.metrics import HUMAN, QUALITY
from scenemate.models.evaluation.samples import Evaluation
from scenemate.models.imaging.box import Box
from scenemate.models.io.reading import read_photo
from scenemate.models.vision.embedding.descriptors import Sighting, embed
from scenemate.models.vision.embedding.encoder import DEFAULT
from support import pipelines
from support.cli import refusal, succeeds
from support.proof import WEIGHTS
from support.quadruplets import judges, write_quadruplets
from support.samples import admiral, astronaut, saved
from support.sittings import ADAPTER

pytestmark = pytest.mark.evaluation
MARKUP = "&lt;i&gt; '{{7}}'"  # a name that every file system takes
SCRIPT = '</script><img src=x onerror="document.title=1">'


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """Small networks of the real architectures, with random weights. torchmetrics knows a CLIP by its name."""
    folder = tmp_path_factory.mktemp("judges")
    torch.manual_seed(0)
    sizes = {
        "hidden_size": 16,
        "num_hidden_layers": 1,
        "num_attention_heads": 1,
        "intermediate_size": 8,
        "image_size": 32,
    }
    transformers.ViTModel(transformers.ViTConfig(**sizes), add_pooling_layer=False).save_pretrained(folder / "dino")
    transformers.ViTImageProcessor(size={"height": 32, "width": 32}).save_pretrained(folder / "dino")
    saved = {
        "clip": pipelines.save_clip,
        "detector": pipelines.save_grounding_dino,
        "inception": pipelines.save_inception,
    }
    return {role: save(folder / f"openai {role}") for role, save in saved.items()} | {"dino": folder / "dino"}


@pytest.fixture(scope="module")
def insertion(tmp_path_factory, networks):
    """The folder, the command line without methods, and the report for paste, a proof model, and the empty scenes."""
    folder = tmp_path_factory.mktemp("insertion")
    line = ["evaluate", "insertion", write_quadruplets(folder / "data", [MARKUP, "jug"]), "--output", folder / "out"]
    assert succeeds(*line)["samples"] == 8
    (folder / "empty").mkdir()
    for one in Evaluation.open(folder / "out").samples:
        Image.open(one.scene).save(folder / "empty" / f"{one.name}.tif")
    methods = "--model", "paste", "--model", WEIGHTS / "insertion-cached.safetensors", "--results", folder / "empty"
    return folder, line, succeeds(*line, *methods, *judges(folder))


def their_antonyms(image, folder, *prompts):
    """In 0..255, since torchmetrics hands the picture to CLIP's processor, which divides by 255."""
    return clip_image_quality_assessment(image[None].float(), str(folder), prompts=prompts)


def as_torchmetrics_expects(monkeypatch):
    """Its CLIP metrics take the features as transformers 4 returned them."""
    for name in ("get_image_features", "get_text_features"):
        own = getattr(transformers.CLIPModel, name)
        monkeypatch.setattr(
            transformers.CLIPModel, name, lambda *given, own=own, **named: own(*given, **named).pooler_output
        )


def test_each_photo_of_a_quadruplet_is_the_target_and_the_others_its_references(insertion):
    folder, _, report = insertion
    for one in Evaluation.open(folder / "out").samples:
        assert len({one.real, *one.photos}) == 4 and one.scene == one.real.replace("with/", "without/").replace(
            "with\\", "without\\"
        )
        assert one.place == Box.around(read_photo(folder / one.real.replace(".png", "-mask.png")).pixels[..., 0] > 5)
    means = {name: one["means"] for name, one in report["methods"].items()}
    assert means["empty"]["identity"]["mean"] + 0.1 < min(
        means[name]["identity"]["mean"] for name in ("paste", "insertion-cached")
    )
    assert means["empty"]["background PSNR"]["mean"] == 100 > means["paste"]["background PSNR"]["mean"]
    low, high = means["paste"]["identity"]["interval"]
    assert low < means["paste"]["identity"]["mean"] < high


def test_a_metric_whose_weights_are_missing_is_not_run_and_has_no_number(insertion):
    report = insertion[2]
    assert report["not_run"].keys() == {"IR", "CLIP-I", "DINO", "CLIP-IQA", "FID", "QS"}
    for method in report["methods"].values():
        assert all(
            one.keys() == {"identity", "background PSNR"} for one in (method["means"], *method["scores"].values())
        )


def test_it_resumes_and_never_mixes_two_runs_under_one_name(insertion):
    folder, line, report = insertion
    files = sorted((folder / "out").glob("*/insertion-cached/0*"))
    files[0].unlink()
    before = [file.stat().st_mtime_ns for file in files[1:]]
    line = [*line, "--model", WEIGHTS / "insertion-cached.safetensors", *judges(folder)]
    assert succeeds(*line) == report
    assert (
        sum(file.stat().st_mtime_ns != stamp for file, stamp in zip(files[1:], before, strict=True)) == 1
    )  # its score
    assert "another seed" in refusal(*line, "--seed", 1) and "whose limit is 0" in refusal(*line, "--limit", 2)
    assert "named after a sample" in refusal(*line, "--results", folder / "data")
    assert "go together" in refusal(*line, "--workflow", "flow.json")


def test_the_metrics_equal_other_implementations(insertion, models, networks, tmp_path, monkeypatch):
    data, output = insertion[0] / "data", tmp_path / "out"
    report = succeeds(
        "evaluate", "insertion", data, "--output", output, "--limit", 3, "--model", "paste", *judges(tmp_path, **models)
    )
    assert not report["not_run"]
    as_torchmetrics_expects(monkeypatch)
    samples, scores = Evaluation.open(output).samples, report["methods"]["paste"]["scores"]
    made = [Image.open(output / "results" / "paste" / f"{one.name}.png") for one in samples]
    real, own = [Image.open(one.real) for one in samples], scores[samples[0].name]

    def tensor(image):
        return torch.tensor(np.asarray(image)).movedim(2, 0)

    assert own["CLIP-I"] == pytest.approx(
        clip_score(tensor(made[0]), tensor(real[0]), str(models["clip"])).item() / 100, abs=1e-4
    )
    quality = their_antonyms(tensor(made[0]), models["clip"], QUALITY[:2], QUALITY[2:])
    assert own["CLIP-IQA"] == pytest.approx(np.mean([float(one) for one in quality.values()]), abs=1e-3)
    a, b = (
        np.array(one)[0, 0]
        for one in transformers.pipeline("image-feature-extraction", str(models["dino"]))([made[0], real[0]])
    )
    assert own["DINO"] == pytest.approx(a @ b / np.linalg.norm(a) / np.linalg.norm(b), abs=1e-5)

    inception = timm.create_model(f"local-dir:{models['inception']}", pretrained=True, num_classes=0).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(inception))
    vectors = inception(torch.stack([prepare(one) for one in (made[0], *real[1:])])).detach()
    assert own["QS"] == pytest.approx(
        float((1 / torch.cdist(vectors[:1].double(), vectors[1:].double()) ** 2).mean()), rel=1e-2
    )

    detector = transformers.pipeline("zero-shot-object-detection", str(models["detector"]))

    def found(image):
        edges = detector(image, candidate_labels=["vase."], threshold=0.25)[0]["box"]
        return embed(
            [Sighting(np.asarray(image), Box.between(*edges.values()).clipped(image.size))], DEFAULT, networks
        )[0]

    assert own["IR"] == pytest.approx(
        np.mean([found(made[0]) @ found(Image.open(one)) for one in samples[0].photos]), abs=0.03
    )
    error = (np.asarray(made[0], float) - np.asarray(Image.open(samples[0].scene))) ** 2
    error[samples[0].place.slices] = np.nan
    assert own["background PSNR"] == pytest.approx(10 * log10(255**2 / np.nanmean(error)), abs=1e-3)


def test_the_formulas_on_cases_worked_by_hand():
    image, texts = (
        torch.tensor([2.0, 0]),
        torch.tensor([[0.31, (1 - 0.31**2) ** 0.5], [0.3, 0.91**0.5], [0, 1], [0, -1]]),
    )
    assert formulas.antonym_score(image, texts) == pytest.approx((1 / (1 + exp(-1)) + 0.5) / 2, abs=1e-5)
    real = torch.tensor([[1.0], [-1], [2], [2], [-4], [100]])
    assert formulas.quality_score(torch.zeros(1), real) == pytest.approx((1 + 1 + 1 / 4 + 1 / 4 + 1 / 16) / 5)
    a, b = (torch.randn(50, 4, generator=torch.Generator().manual_seed(n)) * n + n for n in (1, 2))
    first, second = np.cov(a.T), np.cov(b.T)
    by_scipy = (a.mean(0) - b.mean(0)).square().sum() + np.trace(
        first + second - 2 * scipy.linalg.sqrtm(first @ second).real
    )
    assert formulas.frechet_distance(a, b) == pytest.approx(float(by_scipy), rel=1e-4)

    values = np.random.default_rng(0).standard_normal(400)
    for repeats in (1, 5):  # more samples of the same subjects tell nothing more
        low, high = formulas.interval(values.repeat(repeats), np.arange(400).repeat(repeats))
        assert high - low == pytest.approx(2 * 1.96 * values.std() / 20, rel=0.1)


@pytest.mark.proof
def test_addmes_protocol_has_its_eight_prompts_and_the_mask_study_its_sizes(networks, models, tmp_path, monkeypatch):
    saved(tmp_path / "data" / "faces" / "admiral.jpg", admiral()[::2, ::2])
    saved(tmp_path / "data" / "scenes" / "astronaut.jpg", astronaut()[::2, ::2])
    line = ["evaluate", "addme", tmp_path / "data", "--output", tmp_path / "out"]
    report = succeeds(*line, "--model", ADAPTER, *judges(tmp_path, clip=models["clip"]))
    own, (sample, *_) = report["methods"]["addme"], Evaluation.open(tmp_path / "out").samples
    assert (
        len(own["variants"]) == 9
        and "A person holding a piece of cake" in own["variants"]
        and own["means"]["CLIP-T"]["count"] == 8
    )
    assert "aligned face" in report["models"]["identity"] or "face identity" in own["means"]
    assert ("face identity" in report["not_run"]) != ("face identity" in own["means"])
    assert sample.place.iou(Box(10, 7, 172, 249)) > 0.7  # the astronaut
    as_torchmetrics_expects(monkeypatch)

    image, scores = (
        torch.tensor(read_photo(tmp_path / "out" / "results" / "addme" / "001-2.png").pixels).movedim(2, 0),
        own["scores"]["001-2"],
    )
    for name, part in (("CLIP-T", image), ("CLIP-T masked", image[(slice(None), *sample.place.slices)])):
        assert max(scores[name], 0) == pytest.approx(
            clip_score(part, "A person in a chef outfit", str(models["clip"])).item() / 100, abs=1e-4
        )
    assert scores["CLIP-T"] != scores["CLIP-T masked"]
    assert scores["CLIP-H"] == pytest.approx(float(their_antonyms(image, models["clip"], HUMAN)), abs=5e-3)

    succeeds("evaluate", "addme-masks", tmp_path / "data", "--output", tmp_path / "masks")
    boxes = [one.place for one in Evaluation.open(tmp_path / "masks").samples]
    assert len({box.size for box in boxes}) == 9 and {box.bottom for box in boxes} == {sample.place.bottom}


@pytest.fixture(scope="module")
def dreambench(insertion, tmp_path_factory):
    """Two methods on two subjects, one of whose prompts is markup."""
    folder = tmp_path_factory.mktemp("dreambench")
    for name, source in ((MARKUP, MARKUP), ("rex", "jug")):
        shutil.copytree(insertion[0] / "data" / source / "with", folder / "data" / name)
    lists = [f"prompt_list = [\r\n'a {{0}} {{1}} {words}'.format(a, b),\r\n]" for words in (SCRIPT, "on sand at dusk")]
    (folder / "data" / "prompts_and_classes.txt").write_bytes("\r\n".join(['\ufeff"rex";"dog";', *lists]).encode())
    shutil.copy(WEIGHTS / "subject-cached.safetensors", folder / "ours.safetensors")
    line = ["evaluate", "dreambench", folder / "data", "--output", folder / "out", *judges(folder)]
    assert "A paste needs a scene" in refusal(*line, "--model", "paste")
    (folder / MARKUP).mkdir()
    for one in Evaluation.open(folder / "out").samples:
        Image.new("RGB", (80, 80), "blue").save(folder / MARKUP / f"{one.name}.jpg")
    succeeds(*line, "--model", folder / "ours.safetensors", "--results", folder / MARKUP)
    return folder


def test_the_report_shows_its_pictures_and_markup_stays_text(dreambench, browser):
    assert Evaluation.open(dreambench / "out").samples[1].prompt == "a dog on sand at dusk"
    page = browser.new_page()
    page.goto((dreambench / "out" / "report.html").as_uri())
    text = page.inner_text("body")
    assert SCRIPT in text and text.count(MARKUP) == 3 and "not run" in text and page.title() == "dreambench benchmark"
    assert page.evaluate("[...document.images].map(image => image.naturalWidth > 0)") == [True] * 10


def test_the_study_hides_its_methods_and_counts_simulated_answers_as_such(dreambench, browser, tmp_path):
    succeeds("study", dreambench / "out", "--output", tmp_path / "study.html")
    assert "ours" not in (tmp_path / "study.html").read_text().split("const study")[1].split("base64")[0]
    page, sides, prompts = browser.new_page(), [], set()
    for participant in range(8):
        page.goto((tmp_path / "study.html").as_uri())
        page.get_by_role("button").click()  # with no choice made, it stays
        for _ in range(2):
            page.wait_for_function("[...document.images].every(image => image.naturalWidth)")
            prompts.add(page.inner_text("#prompt"))
            sides.append(
                ours := page.evaluate(
                    "[...document.querySelectorAll('#pair img')].findIndex(one => one.naturalWidth == 64)"
                )
            )
            page.check(f"[name=identity][value='{ours}']")
            page.check(f"[name=prompt][value='{ours if participant < 2 else 1 - ours}']")
            page.get_by_role("button").click()
        with page.expect_download() as download:
            page.get_by_role("link").click()
        download.value.save_as(tmp_path / "answers" / f"{participant}.json")
    assert set(sides) == {0, 1} and any(SCRIPT in one for one in prompts) and page.title() != "1"

    shutil.copy(tmp_path / "answers" / "0.json", tmp_path / "answers" / "0 (1).json")
    told = succeeds("study", dreambench / "out", "--answers", tmp_path / "answers")
    assert told["simulated"] and told["participants"] == 8
    assert [(one["question"], one["over"], one["rate"]) for one in told["preferences"]] == [
        ("identity", "ours", 0),
        ("prompt", "ours", 0.75),
    ]
    assert [(one["question"], one["metric"], one["rate"]) for one in told["agreement"]] == [
        ("identity", "identity", 1),
        ("prompt", "identity", 0.25),
    ]
    answers = json.loads((tmp_path / "answers" / "1.json").read_text())
    (tmp_path / "answers" / "1.json").write_text(json.dumps(answers | {"simulated": False}))
    assert "Simulated answers are among" in refusal("study", dreambench / "out", "--answers", tmp_path / "answers")

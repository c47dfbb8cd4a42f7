"""Pieces of graphs that many host tests need."""

import torch

from scenemate.models.generation.plan import Request
from scenemate.models.generation.presets import PRESETS
from scenemate.models.generation.recipes import plan_generation, plan_insertion
from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask

from .graphs import Graph
from .photos import backdrop, ball, balls
from .trials import batch

SCENE, MASK = batch(backdrop()), box_mask((400, 300), [[Box(150, 110, 110, 70)]])
SIDE = 128
VIEWS = 0.03  # megapixels
HALF_ROUNDING = 0.05  # a GPU samples in half precision
ROUNDING = HALF_ROUNDING if torch.cuda.is_available() else 1e-4
MARGIN = 3  # how many times the matching case's error a control must be away

# Each case's model file, text encoder, VAE and LoRA. A checkpoint holds its own VAE.
QWEN, FILL = ("qwen_image", "qwen_image_vae"), ("flux1-fill-dev", "flux", "ae")
FILES = {
    "FLUX.2 klein": ("flux-2-klein-4b-fp8", "flux2", "flux2-vae"),
    "FLUX.2 klein base": ("flux-2-klein-base-4b-fp8", "flux2", "flux2-vae"),
    "FLUX.2 klein KV": ("flux-2-klein-9b-kv-fp8", "flux2", "flux2-vae"),
    "FLUX.2 dev Turbo": ("flux2_dev_fp8mixed", "flux2", "flux2-vae", "Flux2TurboComfyv2"),
    "FLUX.2 dev": ("flux2_dev_fp8mixed", "flux2", "flux2-vae"),
    "Qwen-Image-Edit 2509": ("qwen_image_edit_2509_fp8_e4m3fn", *QWEN),
    "Qwen-Image-Edit 2509 Lightning": (
        "qwen_image_edit_2509_fp8_e4m3fn",
        *QWEN,
        "Qwen-Image-Edit-2509-Lightning-4steps-V1.0-bf16",
    ),
    "Qwen-Image-Edit 2511": ("qwen_image_edit_2511_fp8mixed", *QWEN),
    "Qwen-Image-Edit 2511 Lightning": (
        "qwen_image_edit_2511_fp8mixed",
        *QWEN,
        "Qwen-Image-Edit-2511-Lightning-4steps-V1.0-bf16",
    ),
    "FLUX Kontext": ("flux1-dev-kontext_fp8_scaled", "flux", "ae"),
    "FLUX Fill": FILL,
    "FLUX Fill + Insert Anything": (*FILL, "20250321_steps5000_pytorch_lora_weights"),
    "FLUX Fill + ACE++": (*FILL, "comfyui_subject_lora16"),
    "SD1.5": ("v1-5-pruned-emaonly-fp16", "sd15", None),
    "SD1.5 inpainting": ("sd-v1-5-inpainting", "sd15", None),
    "SDXL": ("sd_xl_base_1.0", "sdxl", None),
    "SDXL inpainting": ("sd_xl_inpainting", "sdxl", None),
}


def window(**options):
    """What `Setup.window` is, in this process."""
    return crop_window(SCENE, MASK, resolution=SIDE, **options)


def plan_for(case, task="insertion", **request):
    """What the conditioning nodes of a `Setup` encode, worked out in this process."""
    preset, request = PRESETS[case.removesuffix(" inpainting")], Request(view_megapixels=VIEWS, **request)
    if task == "insertion":
        return plan_insertion(preset, balls(2), window(square=preset.square), request)
    return plan_generation(preset, balls(2), (SIDE, SIDE), request)


class Setup:
    """A graph with a made-up scene, a placement, and the subject `balls(2)`."""

    def __init__(self, host, preset="FLUX.2 klein", file=None):
        self.host, self.graph = host, Graph()
        self.add = self.graph.add
        self.scene, self.mask = self.give(SCENE), self.give(MASK)
        views = {
            f"images__image_{n}": self.give(batch(ball(size=size))) for n, size in ((1, (120, 120)), (2, (160, 100)))
        }
        self.subject = self.add("SceneMateSubjectFromImages", name="ball", **views)[0]
        self.window = self.add("SceneMateCropWindow", scene=self.scene, mask=self.mask, resolution=SIDE)[0]
        model, family, vae, *loras = FILES[preset]
        name = f"{file or model}.safetensors"
        if vae:
            loaded = self.add("UNETLoader", unet_name=name, weight_dtype="default")
            vae = self.add("VAELoader", vae_name=f"{vae}.safetensors")[0]
            self.graph.with_small_models()
        else:
            loaded = self.add("CheckpointLoaderSimple", ckpt_name=name)
        self.models = {
            "model": loaded[0],
            "clip": self.add("ProbeSmallTextEncoder", family=family)[0],
            "vae": vae or loaded[2],
        }
        self.redux = {}
        if "Insert Anything" in preset:
            self.redux = {"style_model": self.add("ProbeSmallRedux")[0], "clip_vision": self.add("ProbeSmallSiglip")[0]}
        for lora in loras:
            self.load_lora(lora)

    def load_lora(self, name):
        inputs = {"model": self.models["model"], "lora_name": f"{name}.safetensors", "strength_model": 1}
        self.models["model"] = self.add("LoraLoaderModelOnly", **inputs)[0]

    def give(self, value):
        return self.host.give(self.graph, value)

    def insert(self, **inputs):
        given = {"subject": self.subject, "scene": self.scene, "mask": self.mask, "resolution": SIDE}
        return self.add("SceneMateInsert", **self.models | self.redux | given | {"view_megapixels": VIEWS} | inputs)

    def generate(self, **inputs):
        given = {"subject": self.subject, "width": SIDE, "height": SIDE, "view_megapixels": VIEWS}
        return self.add("SceneMateGenerate", **self.models | given | inputs)

    def conditioning(self, task="insertion", **inputs):
        given = {"window": self.window} | self.redux if task == "insertion" else {"width": SIDE, "height": SIDE}
        given |= {"subject": self.subject, "view_megapixels": VIEWS}
        return self.add(f"SceneMate{task.capitalize()}Conditioning", **self.models | given | inputs)

    def sample(self, guider, latent, sigmas, sampler="euler"):
        return self.add(
            "SamplerCustomAdvanced",
            noise=self.add("RandomNoise", noise_seed=1)[0],
            guider=guider,
            sampler=self.add("KSamplerSelect", sampler_name=sampler)[0],
            sigmas=sigmas,
            latent_image=latent,
        )[0]

    def one_step(self, guider, latent, sampler="euler"):
        """A single step to σ = 0, whose result is the guided prediction itself."""
        return self.sample(guider, latent, self.give(torch.tensor([0.9, 0.0])), sampler)

    def record(self):
        self.models["model"], name = self.graph.recorded(self.models["model"])
        return name

    def dual(self, made, **guidance):
        return self.add("SceneMateDualGuider", model=made[0], positive=made[1], negative=made[2], **guidance)[0]

    def values(self, *links):
        return self.host.values(self.graph, *links)

    def error(self, link):
        return self.host.error(self.graph, link)


def distance(a, b):
    """The largest difference, as a share of the largest value if that is above 1."""
    assert a.shape == b.shape
    return float((a.float() - b.float()).abs().max()) / max(float(b.abs().max()), 1)


def close(a, b, tolerance=None):
    """Equal but for rounding. On a GPU that is coarse, so a control is judged by `differs`."""
    return distance(a, b) <= (tolerance or ROUNDING)


def differs(a, b, error=0, least=1e-3):
    """Whether a control stands out from the `error` that was measured on the case which should match."""
    return distance(a, b) > max(MARGIN * error, least)

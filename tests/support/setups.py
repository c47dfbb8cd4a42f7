"""Pieces of graphs that many host tests need."""

import torch

from scenemate.models.imaging import crop_window
from scenemate.models.imaging.box import Box
from scenemate.models.imaging.masks import box_mask

from .graphs import Graph
from .photos import backdrop, ball
from .trials import batch

SCENE, MASK = batch(backdrop()), box_mask((400, 300), [[Box(150, 110, 110, 70)]])
SIDE = 128
VIEWS = 0.03  # megapixels

# The model file, the text encoder's family and the VAE of each preset.
FILES = {
    "FLUX.2 klein": ("flux-2-klein-4b-fp8", "flux2", "flux2-vae"),
    "FLUX.2 klein base": ("flux-2-klein-base-4b-fp8", "flux2", "flux2-vae"),
    "FLUX.2 dev": ("flux2_dev_fp8mixed", "flux2", "flux2-vae"),
}


def window():
    """What `Setup.window` is, in this process."""
    return crop_window(SCENE, MASK, resolution=SIDE)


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
        model, family, vae = FILES[preset]
        self.models = {
            "model": self.add("UNETLoader", unet_name=f"{file or model}.safetensors", weight_dtype="default")[0],
            "clip": self.add("ProbeSmallTextEncoder", family=family)[0],
            "vae": self.add("VAELoader", vae_name=f"{vae}.safetensors")[0],
        }

    def give(self, value):
        return self.host.give(self.graph, value)

    def insert(self, **inputs):
        given = {"subject": self.subject, "scene": self.scene, "mask": self.mask, "resolution": SIDE}
        return self.add("SceneMateInsert", **self.models | given | {"view_megapixels": VIEWS} | inputs)

    def generate(self, **inputs):
        given = {"subject": self.subject, "width": SIDE, "height": SIDE, "view_megapixels": VIEWS}
        return self.add("SceneMateGenerate", **self.models | given | inputs)

    def conditioning(self, task="insertion", **inputs):
        given = {"window": self.window} if task == "insertion" else {"width": SIDE, "height": SIDE}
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
        return self.graph.record(self.models["model"][0])

    def values(self, *links):
        return self.host.values(self.graph, *links)

    def error(self, link):
        return self.host.error(self.graph, link)


def close(a, b, tolerance=1e-4):
    """Equal but for rounding, which is coarser in the half precision that a GPU runs in."""
    tolerance = max(tolerance, 0.05 * torch.cuda.is_available())
    return a.shape == b.shape and float((a.float() - b.float()).abs().max()) <= tolerance * max(float(b.abs().max()), 1)

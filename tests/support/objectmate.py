"""Graphs around Load ObjectMate."""

import shutil

import torch

from .graphs import Graph
from .proof import WEIGHTS


def install(host, file, name=None, folder="objectmate"):
    """Put a file among the host's models, and return its name there."""
    destination = host.base / "models" / folder / (name or file.name)
    destination.parent.mkdir(exist_ok=True)
    if not destination.exists():
        shutil.copy(file, destination)
    return destination.name


def bench_with(host, checkpoint, base="none"):
    """`checkpoint` is a file among the host's models, or the name of a proof model."""
    name = checkpoint if checkpoint.endswith(".safetensors") else install(host, WEIGHTS / f"{checkpoint}.safetensors")
    graph = Graph()
    loaded = graph.add("SceneMateLoadObjectMate", checkpoint=name, base=base)
    return Bench(host, graph, {"model": loaded[0], "clip": loaded[1], "vae": loaded[2]})


class Bench:
    """A graph with one model, into which any number of trials can be put."""

    def __init__(self, host, graph, models):
        self.host, self.graph, self.add, self.models = host, graph, graph.add, models

    def give(self, value):
        return self.host.give(self.graph, value)

    def subject(self, trial):
        views = {
            f"images__image_{n}": self.give(torch.from_numpy(one)[None]) for n, one in enumerate(trial.references, 1)
        }
        return self.add("SceneMateSubjectFromImages", **views)[0]

    def place(self, trial):
        return {"scene": self.give(trial.scene), "mask": self.give(trial.mask)}

    def insert(self, trial, **inputs):
        return self.add("SceneMateInsert", **self.models | self.place(trial) | inputs, subject=self.subject(trial))

    def conditioning(self, trial, resolution=64, **inputs):
        window = self.add("SceneMateCropWindow", **self.place(trial), resolution=resolution, square=True)[0]
        given = {"window": window, "subject": self.subject(trial)}
        return self.add("SceneMateInsertionConditioning", **self.models | given | inputs)

    def sample(self, made, sigmas=None, latent=None, seed=1, **guidance):
        """The LATENT that Dual Guider and euler make of a conditioning node's outputs. No seed adds no noise."""
        return self.add(
            "SamplerCustomAdvanced",
            noise=self.add("DisableNoise")[0] if seed is None else self.add("RandomNoise", noise_seed=seed)[0],
            guider=self.add("SceneMateDualGuider", model=made[0], positive=made[1], negative=made[2], **guidance)[0],
            sampler=self.add("KSamplerSelect", sampler_name="euler")[0],
            sigmas=sigmas or made[4],
            latent_image=latent or made[3],
        )[0]

    def values(self, *links):
        return self.host.values(self.graph, *links)

    def pictures(self, links):
        return [batch[0].numpy() for batch in self.values(*links)]

    def error(self, link):
        return self.host.error(self.graph, link)

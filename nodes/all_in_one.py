"""Insert, Generate and Remove: the whole chain in one node each."""

from typing import Any

from comfy_api.latest import io

from ..models.errors import InputError
from ..models.generation.presets import AUTO, Preset
from ..models.inference.steps import window_options
from .conditioning import InsertionConditioning, RemovalConditioning, SubjectConditioning
from .dual_guider import DualGuider
from .host import sockets
from .host.bystander_inputs import bystander_inputs
from .host.expansion import Expansion
from .identity_nodes import PickBest
from .sampling.model_preset import preset_for
from .window_nodes import CropWindow, Paste, Stitch


class Insert(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Insert",
            "all in one",
            "Puts the subject into the scene and leaves the rest untouched. With no model, it pastes.",
            inputs=[
                sockets.subject_input(),
                *sockets.scene_inputs(),
                *sockets.model_inputs(optional=True),
                *sockets.insertion_inputs(),
                sockets.seed_input(),
                sockets.reach_input(),
                sockets.view_input(),
                sockets.resolution_input(0, "0 is the model's own."),
                *sockets.guidance_inputs(advanced=True),
                *sockets.recipe_inputs(ranked=True),
                sockets.softness_input(),
                *sockets.family_inputs(),
                sockets.encoder_input(),
                *bystander_inputs(),
                sockets.placement_input(),
                sockets.detail_input(),
            ],
            outputs=sockets.composite_outputs(),
            hidden=sockets.IN_GRAPH,
            enable_expand=True,
        )

    @classmethod
    def execute(cls, resolution: int = 0, **inputs: Any) -> io.NodeOutput:
        chain = Expansion(cls.hidden, inputs)
        missing = [name for name in ("model", "clip", "vae") if inputs.get(name) is None]
        if len(missing) == 3:
            ignored = inputs.get("prompt", "").strip() or inputs.get("pose") == "free"
            notes = ["No model is connected, so the subject was pasted; the prompt and the pose have no effect."]
            return chain.result(chain.add(Paste, window=chain.add(CropWindow)[0]), notes if ignored else ())
        if missing:
            raise InputError(f"Connect {' and '.join(missing)} too. To paste with no model, leave all three empty.")
        preset = preset_for(inputs["model"], inputs.get("preset", AUTO), cls.hidden)
        return _result(chain, preset, _edited(chain, InsertionConditioning, preset, resolution))


class Generate(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Generate",
            "all in one",
            "Makes a new picture of the subject from a prompt.",
            inputs=[
                sockets.subject_input(),
                *sockets.model_inputs(),
                *sockets.generation_inputs(),
                sockets.seed_input(),
                *sockets.guidance_inputs(advanced=True),
                *sockets.recipe_inputs(ranked=True),
                sockets.encoder_input(),
            ],
            outputs=[io.Image.Output("image", tooltip="The new picture.")],
            hidden=sockets.IN_GRAPH,
            enable_expand=True,
        )

    @classmethod
    def execute(cls, **inputs: Any) -> io.NodeOutput:
        chain = Expansion(cls.hidden, inputs)
        preset = preset_for(inputs["model"], inputs.get("preset", AUTO), cls.hidden)
        conditioning = chain.add(SubjectConditioning, **_variants(chain))
        return _result(chain, preset, [_ranked(chain, _sample(chain, preset, conditioning))])


class Remove(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        scene, _, protect = sockets.scene_inputs()
        scene.tooltip = "The photo to take something out of."
        return sockets.schema(
            "Remove",
            "all in one",
            "Takes an object and its shadow out of the scene, with a removal checkpoint or an edit model.",
            inputs=[
                scene,
                io.Mask.Input("mask", tooltip="The object, or a box around it. Its shadow need not be marked."),
                protect,
                *sockets.model_inputs(),
                *sockets.removal_inputs(),
                sockets.seed_input(),
                sockets.reach_input(),
                sockets.resolution_input(0, "0 is the model's own."),
                sockets.guidance_inputs(advanced=True)[0],
                sockets.softness_input(),
            ],
            outputs=[
                io.Image.Output("image", tooltip="The scene without the object, at the scene's size."),
                io.Mask.Output("matte", tooltip="Where the scene was drawn anew."),
            ],
            hidden=sockets.IN_GRAPH,
            enable_expand=True,
        )

    @classmethod
    def execute(cls, resolution: int = 0, **inputs: Any) -> io.NodeOutput:
        chain = Expansion(cls.hidden, inputs)
        preset = preset_for(inputs["model"], inputs.get("preset", AUTO), cls.hidden)
        return _result(chain, preset, _edited(chain, RemovalConditioning, preset, resolution)[:2])


class ListItem(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "List Item",
            "all in one",
            "Takes one item of a list. Insert, Generate and Remove use it inside.",
            inputs=[
                io.AnyType.Input("items", tooltip="A list of anything."),
                io.Int.Input("index", default=0, min=0, max=2**31, tooltip="From 0. Past the end, it is the last."),
            ],
            outputs=[io.AnyType.Output("item", tooltip="That item.")],
            is_input_list=True,
            is_dev_only=True,
        )

    @classmethod
    def execute(cls, items: list[Any], index: list[int]) -> io.NodeOutput:
        return io.NodeOutput(items[min(index[0], len(items) - 1)])


def _edited(chain: Expansion, node: type[io.ComfyNode], preset: Preset, resolution: int) -> list[Any]:
    """Stitch's outputs, for a window that was sampled with the conditioning of `node`."""
    task = "removal" if node is RemovalConditioning else "insertion"
    window = chain.add(CropWindow, task=task, **window_options(preset, resolution))[0]
    *conditioning, window = chain.add(node, window=window, **_variants(chain))
    return chain.add(Stitch, window=window, image=_ranked(chain, _sample(chain, preset, conditioning), window=window))


def _variants(chain: Expansion) -> dict[str, Any]:
    return {"variants": chain.inputs["candidates"]} if "candidates" in chain.inputs else {}


def _result(chain: Expansion, preset: Preset, outputs: list[Any]) -> io.NodeOutput:
    """The settings are shown from here, since a stage that is cached says nothing."""
    given = {
        name: chain.values[name] for name in ("steps", "text_guidance", "reference_guidance") if name in chain.values
    }
    return chain.result(outputs, preset.notes, [preset.described(**given)])


def _ranked(chain: Expansion, images: Any, **where: Any) -> Any:
    return images if chain.values.get("candidates", 1) == 1 else chain.add(PickBest, image=images, keep=0, **where)[0]


def _sample(chain: Expansion, preset: Preset, conditioning: list[Any]) -> Any:
    """From a conditioning node's outputs to pixels. The stock sampler brings progress, live preview and cancel."""
    model, positive, negative, latent, sigmas = conditioning
    samples = chain.core(
        "SamplerCustomAdvanced",
        noise=chain.core("RandomNoise", noise_seed=chain.inputs.get("seed", 0)),
        guider=chain.add(DualGuider, model=model, positive=positive, negative=negative)[0],
        sampler=chain.core("KSamplerSelect", sampler_name=preset.sampler),
        sigmas=sigmas,
        latent_image=latent,
    )
    return chain.core("VAEDecode", samples=samples, vae=chain.inputs["vae"])

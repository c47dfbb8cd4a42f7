"""Nodes for tests alone: they carry tensors in and out of ComfyUI, and record what reaches a network."""

import copy
import gc
import time
import uuid
from pathlib import Path
from types import SimpleNamespace

import comfy.cldm.cldm
import comfy.clip_vision
import comfy.controlnet
import comfy.model_management
import comfy.ops
import comfy.patcher_extension
import comfy.sampler_helpers
import folder_paths
import nodes
import torch

from . import small


def save(name, value):
    torch.save(value, Path(folder_paths.get_output_directory(), f"{name}.pt"))


def plain(value):
    """Tensors on the CPU, without the objects that only ComfyUI can unpickle."""
    if isinstance(value, torch.Tensor):
        return value.cpu().clone()
    if isinstance(value, comfy.clip_vision.Output):
        return plain(vars(value))
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value if isinstance(value, str | int | float | None) else type(value).__name__


def node(outputs, **inputs):
    def build(function):
        fields = {
            "INPUT_TYPES": staticmethod(lambda: {"required": {name: (kind, {}) for name, kind in inputs.items()}}),
            "RETURN_TYPES": outputs,
            "FUNCTION": "run",
            "OUTPUT_NODE": not outputs,
            "INPUT_IS_LIST": not outputs,
            "run": staticmethod(function),
        }
        NODE_CLASS_MAPPINGS[function.__name__] = type(function.__name__, (), fields)

    return build


NODE_CLASS_MAPPINGS = {}


@node(("*",), name="STRING")
def ProbeGive(name):
    return (torch.load(Path(folder_paths.get_input_directory(), f"{name}.pt")),)


@node(("*",), value="*")
def ProbePass(value):
    return (value,)


@node((), value="*", name="STRING")
def ProbeTake(value, name):
    save(name[0], plain(value))
    return ()


@node(("CLIP",), family="STRING")
def ProbeSmallTextEncoder(family):
    return (small.text_encoder(family),)


@node(("MODEL",), unet_name="STRING")
def ProbeSmallQwen(unet_name):
    return (small.qwen(),)


@node(("STYLE_MODEL",))
def ProbeSmallRedux():
    return (small.redux(),)


@node(("BACKGROUND_REMOVAL",))
def ProbeChromaKey():
    """In place of BiRefNet, which has no small form: what has the colour of the first corner is background."""
    return (SimpleNamespace(encode_image=lambda image: ((image - image[:, :1, :1]).norm(dim=3) * 4).clamp(max=1)),)


@node(("CLIP_VISION",))
def ProbeSmallSiglip():
    return (small.siglip(),)


@node(("*", "*"), name="STRING", dynamic="BOOLEAN")
def ProbeWeights(name, dynamic):
    """The norm of each weight of a stand-in that is built with or without dynamic VRAM, and a bare layer's weight."""
    build = {
        "Qwen": lambda: small.qwen().model.diffusion_model,
        "Redux": lambda: small.redux().model,
        "SigLIP": lambda: small.siglip().model,
    }.get(name, lambda: small.text_encoder.__wrapped__(name).cond_stage_model)
    with small.dynamic_vram(dynamic):
        norms = {key: float(one.float().norm()) for key, one in build().state_dict().items()}
        return norms, comfy.ops.manual_cast.Linear(1, 1).weight


@node(("NOISE",), values="*")
def ProbeNoise(values):
    return (SimpleNamespace(seed=0, generate_noise=lambda latent: values),)


@node(("MODEL",), model="MODEL", name="STRING")
def ProbeRecord(model, name):
    """Saves each call of the network, and of the model around it, which gives the denoised prediction."""
    calls = {"network": [], "model": []}

    def recorder(level):
        def record(executor, *arguments, **named):
            given = plain([*arguments, named])
            output = executor(*arguments, **named)
            calls[level].append({"arguments": given[:-1], "named": given[-1], "output": plain(output)})
            save(name, calls)
            return output

        return record

    model, points = model.clone(), comfy.patcher_extension.WrappersMP
    model.add_wrapper_with_key(points.DIFFUSION_MODEL, name, recorder("network"))
    model.add_wrapper_with_key(points.APPLY_MODEL, name, recorder("model"))
    return (model,)


@node(("*",), guider="GUIDER", latent="LATENT")
def ProbeMemoryEstimate(guider, latent):
    """What the host would reserve, after any wrappers of the model have had their say."""
    model = guider.model_patcher
    wrappers = model.get_all_wrappers(comfy.patcher_extension.WrappersMP.PREPARE_SAMPLING)
    estimate = comfy.patcher_extension.WrapperExecutor.new_executor(comfy.sampler_helpers.estimate_memory, wrappers)
    return (estimate.execute(model, latent["samples"].shape, guider.original_conds),)


@node(("*",), model="MODEL", after="*")
def ProbePatches(model, after):
    return ([model.model_options, model.wrappers, list(model.object_patches), list(model.patches)],)


@node(("MODEL",), model="MODEL", name="STRING")
def ProbeTimesteps(model, name):
    """Saves the timesteps of every pass through the UNet, also of those that a wrapper adds."""
    seen = []

    def record(_, arguments):
        seen.append(arguments[1].tolist())
        save(name, seen)

    model.model.diffusion_model.register_forward_pre_hook(record)
    return (model,)


@node(("MODEL",), model="MODEL", name="STRING")
def ProbeProjections(model, name):
    """Saves how often AddMe's projection has run."""
    seen = []
    (adapter,) = model.get_additional_models()
    adapter.model.projection.register_forward_hook(lambda *_: (seen.append(1), save(name, len(seen)))[1])
    return (model,)


@node(("CLIP_VISION",), config="*", weights="*")
def ProbeClipVision(config, weights):
    vision = small.clip_vision(config)
    vision.load_sd(weights)
    return (vision,)


@node(("CONTROL_NET", "*"), model="MODEL")
def ProbeControlNet(model):
    """One of the model's own shape, which the stock loader does not know; and its weights."""
    settings = model.model.model_config.unet_config | {"in_channels": 4, "hint_channels": 3, "dtype": torch.float32}
    network = small.loaded(lambda: comfy.cldm.cldm.ControlNet(**settings), 5)
    return comfy.controlnet.ControlNet(network, load_device=model.load_device), network.state_dict()


@node(("*",), subject="*")
def ProbeSubject(subject):
    """Its name, and a mark that stays with its first cut-out."""
    return ([subject.name, vars(subject.views[0]).setdefault("probe_mark", uuid.uuid4().hex)],)


@node(("MODEL",), model="MODEL")
def ProbeSubclassed(model):
    """As Nunchaku's loaders leave it: under another class, with no file's path."""
    model = model.clone()
    model.model, model.cached_patcher_init = copy.copy(model.model), None
    stock = model.model.model_config
    model.model.model_config = type("Quantised", (type(stock),), {})(stock.unet_config)
    return (model,)


@node(("MODEL",), model="MODEL", lora_1="*", lora_2="*")
def ProbePowerLoras(model, **slots):
    """With the inputs of rgthree's Power Lora Loader."""
    for slot in (one for one in slots.values() if one["on"]):
        (model,) = nodes.LoraLoaderModelOnly().load_lora_model_only(model, slot["lora"], slot["strength"])
    return (model,)


@node(("VAE",), vae="VAE")
def ProbeCoarseVAE(vae):
    """Its sizes are the real one's, but it works on a picture an eighth as wide: a megapixel takes minutes on a CPU."""
    coarse, cell = copy.copy(vae), vae.spacial_compression_encode()

    def scaled(planes, size):
        flat = torch.nn.functional.interpolate(planes.flatten(1, -3), size, mode="area")
        return flat.reshape(*planes.shape[:-2], *size)

    def encode(pixels):
        cells = [side // cell for side in pixels.shape[1:3]]
        return scaled(
            vae.encode(scaled(pixels.movedim(3, 1), [side // 8 * cell for side in cells]).movedim(1, 3)), cells
        )

    def decode(latent):
        pixels = vae.decode(scaled(latent, [side // 8 for side in latent.shape[-2:]])).flatten(0, -4)
        return scaled(pixels.movedim(3, 1), [side * cell for side in latent.shape[-2:]]).movedim(1, 3)

    coarse.encode, coarse.decode = encode, decode
    return (coarse,)


@node(("*",), run="INT")
def ProbeLiveWindows(run):
    gc.collect()
    return (sum(type(one).__name__ == "Window" and hasattr(one, "crops") for one in gc.get_objects()),)


@node(("*",), value="*")
def ProbeWait(value):
    """A job that runs until it is cancelled."""
    while True:
        comfy.model_management.throw_exception_if_processing_interrupted()
        time.sleep(0.05)

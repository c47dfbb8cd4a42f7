"""The models that a recipe fits, their official settings, and how to tell which one is loaded."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ..arrays import Size
from ..errors import InputError
from ..imaging.window import STEP
from .card import Card
from .plan import Pose

AUTO, OBJECTMATE = "auto", "ObjectMate"
LIGHTNING = r"qwen.*lightning|lightning.*\dsteps"
FEW_STEPS = r"turbo|(xl|steps?)-?lightning|lightning.*(xl|\d-?step)|hyper-?sd|\blcm|dmd2"


@dataclass(frozen=True)
class Preset:
    name: str
    architecture: str  # what the weights tell by themselves
    recipe: Literal["edit", "grid", "blend", "objectmate", "addme"]
    steps: int
    cfg: float
    scheduler: str  # ComfyUI's names
    sampler: str = "euler"
    file_pattern: str = ""  # what the model file's name must match, once its punctuation is all hyphens
    addon_pattern: str = ""  # what the name of a LoRA on it must match, or its own if that was merged in
    form: Literal["", "qwen", "joined", "insert anything", "ace++"] = ""  # within the recipe
    negative: Literal["zeroed", "empty"] = "zeroed"  # the prompt's own encoding times zero, or that of no words
    embedded_guidance: float | None = None
    resolution: int = 1024
    shift: float | None = None  # Qwen's graph patches the model with this, and with CFGNorm
    reference_method: str | None = None
    reference_guidance: float = 1
    pose: Pose | None = None  # the one that a LoRA from our own training has learnt
    card: Card | None = None  # of a checkpoint from our own training

    @property
    def square(self) -> bool:
        return self.form == "insert anything" or self.card is not None

    def picture_size(self, width: int, height: int) -> Size:
        """A size that the model can make, where 0 is its own."""
        width, height = (max((side or self.resolution) // STEP, 4) * STEP for side in (width, height))
        return width, height


# Settings are those of ComfyUI's own templates, and for the two Fill LoRAs those of their own inference code.
_KLEIN = Preset("FLUX.2 klein", "FLUX.2 klein", "edit", 4, 1, "flux2", file_pattern=r"flux-?2-klein-[49]b(?!.*base)")
_QWEN = Preset("", "Qwen-Image", "edit", 20, 4, "simple", form="qwen", negative="empty")
_QWEN_2509 = replace(_QWEN, name="Qwen-Image-Edit 2509", file_pattern="edit-2509", shift=3)
_QWEN_2511 = replace(
    _QWEN,
    name="Qwen-Image-Edit 2511",
    file_pattern="edit-2511",
    steps=40,
    shift=3.1,
    reference_method="index_timestep_zero",
)
_FILL = Preset("FLUX Fill", "FLUX Fill", "grid", 20, 1, "normal", embedded_guidance=30, resolution=512)
_SD15 = Preset("SD1.5", "SD1.5", "blend", 20, 8, "normal", negative="empty", resolution=512)
_SDXL = Preset("SDXL", "SDXL", "blend", 25, 7, "karras", "dpmpp_2m", negative="empty")

PRESETS = {
    preset.name: preset
    for preset in (
        _KLEIN,
        replace(
            _KLEIN, name="FLUX.2 klein base", file_pattern=r"klein-([49]b-)?base", steps=20, cfg=5, negative="empty"
        ),
        Preset("FLUX.2 dev", "FLUX.2 dev", "edit", 20, 1, "flux2", embedded_guidance=4),
        _QWEN_2509,
        replace(_QWEN_2509, name="Qwen-Image-Edit 2509 Lightning", addon_pattern=LIGHTNING, steps=4, cfg=1),
        _QWEN_2511,
        replace(_QWEN_2511, name="Qwen-Image-Edit 2511 Lightning", addon_pattern=LIGHTNING, steps=4, cfg=1),
        Preset(
            "FLUX Kontext",
            "FLUX.1",
            "edit",
            20,
            1,
            "simple",
            file_pattern="kontext",
            form="joined",
            embedded_guidance=2.5,
        ),
        _FILL,
        replace(
            _FILL,
            name="FLUX Fill + Insert Anything",
            addon_pattern="insert-?anything|20250321-steps5000",
            form="insert anything",
            steps=28,
            scheduler="simple",
            resolution=768,
        ),
        replace(
            _FILL,
            name="FLUX Fill + ACE++",
            addon_pattern=r"comfyui-(subject|portrait)-lora|ace-plus",
            form="ace++",
            steps=28,
            scheduler="simple",
            embedded_guidance=50,
            resolution=704,  # two panels of this size are within its limit of 4096 tokens
        ),
        _SD15,
        _SDXL,
    )
}


# γtxt and γI, from the papers. With the two equal, subject generation's formula is AddMe's.
PAPER_GUIDANCE = {
    "insertion": (1, 2),
    "subject": (7.5, 1.5),
    "removal": (1, 1),
    "addme": (7.5, 7.5),
    "inpainting": (1, 1),
}
TRAINED_STEPS, ADDME_STEPS = 30, 50


def trained_preset(card: Card, name: str = AUTO) -> Preset:
    """The preset of a checkpoint from our own training, which its card settles."""
    if name not in (AUTO, OBJECTMATE):
        raise InputError(f"The preset is '{name}', but the model comes from Load ObjectMate. Set it to '{AUTO}'.")
    steps = card.steps or (ADDME_STEPS if card.adapter else TRAINED_STEPS)
    text, reference = PAPER_GUIDANCE[card.task]
    text = min(text, card.max_text_guidance or text)
    preset = Preset(
        OBJECTMATE, card.family, "objectmate", steps, text, "simple", negative="empty", resolution=card.cell
    )
    if card.adapter:
        return replace(preset, name="AddMe", recipe="addme", reference_guidance=text, card=card)
    return replace(preset, reference_guidance=reference, card=card)


def choose_preset(name: str, architecture: str, file_name: str = "", loras: Sequence[str] | None = ()) -> Preset:
    """The named preset, or for `auto` the one that the architecture and the files' names leave.

    `loras` is None when the model has LoRAs whose names are not known.
    """
    files = file_name, *(loras or ())
    fitting = [preset for preset in PRESETS.values() if preset.architecture == architecture]
    supported = (
        f"These models work: {', '.join(PRESETS)}. Any other can be sampled between Crop Window and Stitch; with no "
        "model, Insert pastes."
    )
    if not fitting:
        raise InputError(f"No recipe fits this model ({architecture}). {supported}")
    if name != AUTO:
        if PRESETS.get(name) not in fitting:
            raise InputError(f"The preset is '{name}', but the model is {architecture}. Set it to {_listed(fitting)}.")
        return _with_stated_steps(PRESETS[name], files)

    named = [preset for preset in fitting if _matches(preset.file_pattern, file_name)]
    if not named:
        raise InputError(
            f"Neither the weights nor the file's name ({file_name or 'unknown'}) tell which {architecture} model this "
            f"is. Set the preset to {_listed(fitting)} if it is that. {supported}"
        )
    plain, *addons = named
    for addon in addons:
        if addon.addon_pattern and any(_matches(addon.addon_pattern, file) for file in files):
            return _with_stated_steps(addon, files)
    if addons and loras is None:
        raise InputError(f"The model has a LoRA whose name cannot be seen. Set the preset to {_listed(named)}.")
    for file in files:
        if plain.recipe == "blend" and _matches(FEW_STEPS, file):
            raise InputError(
                f"By its name, {file} is made for a few steps, and the usual settings would burn its pictures. Set "
                f"the preset to '{plain.name}', and steps and text_guidance as its maker says."
            )
    return plain


def _with_stated_steps(preset: Preset, files: Sequence[str]) -> Preset:
    """Lightning comes in four steps and in eight, and says which in its name."""
    for file in files if preset.addon_pattern else ():
        if _matches(preset.addon_pattern, file) and (stated := re.search(r"(?<!\d)(\d)steps", file)):
            return replace(preset, steps=int(stated[1]))
    return preset


def _matches(pattern: str, file_name: str) -> bool:
    return bool(re.search(pattern, re.sub(r"[\W_]+", "-", file_name.lower())))


def _listed(presets: list[Preset]) -> str:
    return " or ".join(f"'{preset.name}'" for preset in presets)

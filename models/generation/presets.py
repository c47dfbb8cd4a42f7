"""The models that a recipe fits, and their official settings."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal

from ..arrays import Size
from ..errors import InputError
from ..imaging.window import STEP
from .card import Card
from .dialect import Dialect
from .plan import Pose

AUTO, OBJECTMATE = "auto", "ObjectMate"


@dataclass(frozen=True)
class Preset:
    name: str
    architecture: str  # what the weights tell by themselves
    recipe: Literal["edit", "grid", "blend", "objectmate", "addme"]
    steps: int
    cfg: float
    scheduler: str  # ComfyUI's names
    sampler: str = "euler"
    file_pattern: str = ""  # what the model file's name must match, as `file_names.words` writes it
    addon_pattern: str = ""  # what the name of a LoRA on it must match, or its own if that was merged in
    speedup: Literal["", "any", "consistency"] = ""  # the distillation for few steps that it is meant for
    form: Literal["", "qwen", "insert anything", "ace++"] = ""  # within the recipe
    dialect: Dialect = field(default_factory=Dialect)  # of an edit model
    negative: Literal["zeroed", "empty"] = "zeroed"  # the prompt's own encoding times zero, or that of no words
    embedded_guidance: float | None = None
    resolution: int = 1024
    shift: float | None = None  # Qwen's graph patches the model with this, and with CFGNorm
    reference_method: str | None = None
    kv_cache: bool = False  # the references are attended to once, and kept
    reference_guidance: float = 1
    pose: Pose | None = None  # the one that a LoRA from our own training has learnt
    card: Card | None = None  # of a checkpoint from our own training
    notes: tuple[str, ...] = ()  # what the artist should know of how it was chosen

    @property
    def square(self) -> bool:
        return self.form == "insert anything" or self.card is not None

    def described(self, steps: int = 0, text_guidance: float = -1, reference_guidance: float = -1) -> str:
        """The settings, for the artist. A number below 0, or no steps, is the preset's own."""
        cfg = self.cfg if text_guidance < 0 else text_guidance
        reference = self.reference_guidance if reference_guidance < 0 else reference_guidance
        steps = steps or self.steps
        parts = [f"{steps} step{'s' * (steps > 1)}", f"cfg {cfg:g}"]
        parts += [f"guidance {self.embedded_guidance:g}"] if self.embedded_guidance else []
        parts += [f"reference guidance {reference:g}"] if reference != 1 else []
        parts += [f"with a LoRA trained for the pose '{self.pose}'"] if self.pose else []
        return f"{self.name}: {', '.join(parts)}"

    def picture_size(self, width: int, height: int) -> Size:
        """A size that the model can make, where 0 is its own."""
        width, height = (max((side or self.resolution) // STEP, 4) * STEP for side in (width, height))
        return width, height


# Settings are those of ComfyUI's own templates, and for the two Fill LoRAs those of their own inference code.
_KLEIN = Preset(
    "FLUX.2 klein",
    "FLUX.2 klein",
    "edit",
    4,
    1,
    "flux2",
    dialect=Dialect(4),
    file_pattern=r"^(?!.*(base|\bkv\b)).*(klein-[49]-b|\bdistill)",
)
_DEV = Preset("FLUX.2 dev", "FLUX.2 dev", "edit", 20, 1, "flux2", embedded_guidance=4)
_QWEN = Preset(
    "", "Qwen-Image", "edit", 20, 4, "simple", form="qwen", negative="empty", dialect=Dialect(3, "full", "Picture 1")
)
_QWEN_2509 = replace(_QWEN, name="Qwen-Image-Edit 2509", file_pattern=r"(edit|qie).*\b2509\b", shift=3)
_QWEN_2511 = replace(
    _QWEN,
    name="Qwen-Image-Edit 2511",
    file_pattern=r"(edit|qie).*\b2511\b",
    steps=40,
    shift=3.1,
    reference_method="index_timestep_zero",
)
_FILL = Preset("FLUX Fill", "FLUX Fill", "grid", 20, 1, "normal", embedded_guidance=30, resolution=512)
_SD15 = Preset("SD1.5", "SD1.5", "blend", 20, 8, "normal", negative="empty", resolution=512)
_SDXL = Preset("SDXL", "SDXL", "blend", 25, 7, "karras", "dpmpp_2m", negative="empty")
# Lightning's own settings, which Turbo and Hyper bear too; and those that LCM and DMD2 share.
_FEW_STEPS: dict[str, Any] = {"speedup": "any", "steps": 6, "cfg": 1, "sampler": "euler", "scheduler": "sgm_uniform"}
_LCM: dict[str, Any] = _FEW_STEPS | {"speedup": "consistency", "sampler": "lcm"}

PRESETS = {
    preset.name: preset
    for preset in (
        _KLEIN,
        replace(_KLEIN, name="FLUX.2 klein base", file_pattern=r"klein.*base", steps=20, cfg=5, negative="empty"),
        _DEV,
        replace(_DEV, name="FLUX.2 dev Turbo", speedup="any", steps=8),
        replace(_KLEIN, name="FLUX.2 klein KV", file_pattern=r"\bkv\b", kv_cache=True),
        _QWEN_2509,
        replace(_QWEN_2509, name="Qwen-Image-Edit 2509 Lightning", speedup="any", steps=4, cfg=1),
        _QWEN_2511,
        replace(_QWEN_2511, name="Qwen-Image-Edit 2511 Lightning", speedup="any", steps=4, cfg=1),
        Preset(
            "FLUX Kontext",
            "FLUX.1",
            "edit",
            20,
            1,
            "simple",
            file_pattern="kontext",
            dialect=Dialect(view_sizes="joined"),
            embedded_guidance=2.5,
        ),
        _FILL,
        replace(
            _FILL,
            name="FLUX Fill + Insert Anything",
            addon_pattern="insert-?anything|20250321-steps-5000",
            form="insert anything",
            steps=28,
            scheduler="simple",
            resolution=768,
        ),
        replace(
            _FILL,
            name="FLUX Fill + ACE++",
            addon_pattern=r"comfy-?ui-(subject|portrait|face)-lora|ace-plus",
            form="ace++",
            steps=28,
            scheduler="simple",
            embedded_guidance=50,
            resolution=704,  # two panels of this size are within its limit of 4096 tokens
        ),
        _SD15,
        _SDXL,
        replace(_SDXL, name="Playground 2.5", file_pattern=r"playground-v?-?2-?5", cfg=3),
        *(replace(one, name=f"{one.name} few steps", **_FEW_STEPS) for one in (_SD15, _SDXL)),
        *(replace(one, name=f"{one.name} LCM", **_LCM) for one in (_SD15, _SDXL)),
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


def with_lora(preset: Preset, card: Card) -> Preset:
    """What a LoRA of ours is fed, in training and in sampling alike. A dataset does not know its photos' sizes."""
    return replace(preset, resolution=card.cell, pose=card.pose, dialect=replace(preset.dialect, view_sizes="even"))

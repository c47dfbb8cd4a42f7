"""What a checkpoint from `scenemate train` says of itself: how it was made, and how it must be sampled."""

from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

import torch
from safetensors import SafetensorError, safe_open

from ..errors import InputError
from ..io.documents import Format
from .addme_network import Sizes
from .builtin import card_fields
from .guidance import TaskName
from .plan import Pose

FORMAT = Format("a checkpoint", 2, "Choose one of a run's step-….safetensors files.")
KEY = "scenemate"  # in the file's metadata
KLEIN = "FLUX.2 klein"

TrainedTask = TaskName | Literal["addme", "inpainting"]  # the last is a base for AddMe
Form = Literal["grid", "cached"]
Background = Literal["whole", "blanked"]


@dataclass(frozen=True)
class Card:
    task: TrainedTask
    family: str  # SD1.5, SDXL, FLUX.2 klein, or a built-in base
    base: str  # the model that it was trained from
    cell: int  # the side of the window, and of each view, in pixels
    form: Form = "grid"
    background: Background = "whole"  # whether the model sees what is inside the box
    pose: Pose = "keep"  # how klein is shown the place
    size_conditioning: int | None = None  # the side that SDXL is told its picture has
    prediction: str = "epsilon"  # diffusers' names
    latent_cell: int = 8  # pixels to a side of one cell of a UNet's latent
    steps: int | None = None  # none: the usual number for the task
    max_text_guidance: float | None = None  # none: the paper's guidance holds
    lora: bool = False  # the file holds low-rank changes to the base, and its input layer
    unet: dict[str, Any] = field(default_factory=dict)  # diffusers' configuration
    adapter: dict[str, Any] = field(default_factory=dict)  # AddMe's `sizes`, `face_encoder` and `face_side`
    made: dict[str, Any] = field(default_factory=dict)  # the settings, the dataset and the step

    @property
    def layout(self) -> Form | None:
        """How the views enter. The other tasks have none, and run on the window alone."""
        return self.form if self.task in ("insertion", "subject") else None

    @property
    def sizes(self) -> Sizes:
        return Sizes(**self.adapter["sizes"])

    def metadata(self) -> dict[str, str]:
        return {KEY: FORMAT.text(asdict(self))}


def read_card(path: Path) -> Card:
    try:
        with safe_open(path, "pt") as file:
            text = (file.metadata() or {}).get(KEY)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{path.name} cannot be read as a safetensors file ({error}). Copy it again.") from None
    if text is None:
        raise InputError(f"{path.name} is no checkpoint from `scenemate train`. {FORMAT.advice}")
    stated = FORMAT.parse(text, Path(path.name))
    with FORMAT.expected(Path(path.name)):
        if stated.pop(FORMAT.key) == 1:  # it left these to the family
            stated |= card_fields(stated["family"])
        return Card(**stated)


def merged(base: dict[str, torch.Tensor], trained: dict[str, torch.Tensor]) -> dict[str, torch.Tensor]:
    """The base's weights with a checkpoint's, both under diffusers' names. A LoRA's alpha is its rank."""
    weights = base | {name: one for name, one in trained.items() if ".lora_" not in name}
    for name, down in trained.items():
        if name.endswith(".lora_A.weight"):
            layer, up = name.replace(".lora_A", ""), trained[name.replace(".lora_A", ".lora_B")]
            if layer not in base or base[layer].shape != (len(up), down.shape[1]):
                raise InputError(f"The LoRA does not fit this base at {layer}. Use the base that it was trained on.")
            weights[layer] = torch.addmm(base[layer].float(), up.float(), down.float())
    return weights

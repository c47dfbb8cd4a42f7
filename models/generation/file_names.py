"""What the names of a model's files tell. The weights do not say whether they were distilled for few steps."""

import re
from dataclasses import dataclass
from pathlib import PureWindowsPath

from .card import Card

STATED_STEPS = r"\b([1-9]|1[0-6])-steps?\b"  # a larger number counts the steps of training
# These want their own sampler. ComfyUI-Manager saves VegaRT as segmind-vega/pytorch_lora_weights.
CONSISTENCY = r"lcm|dmd|vega-(rt|pytorch-lora)"
# Straight after a version, 'lighting' is a common slip for Lightning.
FAST_MODEL = rf"{STATED_STEPS}|{CONSISTENCY}|lightning|\d-lighting|turbo|\bflash\b|\bhyper\b(?!-(photo|real|detail))"
# A LoRA may as well draw lightning or a turbocharger, so its name must tie the word to a model.
_FAMILY = r"(sd|xl|sdxl|flux|dev|image|edit|b|\d+)"
FAST_LORA = (
    rf"{STATED_STEPS}|{CONSISTENCY}|\b(tcd|pcm)\b|\bhyper-(sd|sdxl|flux)\b"
    rf"|\b{_FAMILY}-?(turbo|lightning)(-(lora|lo-ra|alpha|comfy\w*|v|rank|\d+)\b|$)"
)


@dataclass(frozen=True)
class ModelFiles:
    model: str = ""  # none: its name cannot be seen
    loras: tuple[str, ...] = ()  # with their folders, which is where some have their name
    unseen_lora: bool = False  # it has one whose name cannot be seen
    card: Card | None = None  # of a LoRA from our own training

    @property
    def name(self) -> str:
        return PureWindowsPath(self.model).name


@dataclass(frozen=True)
class Speedup:
    steps: int | None  # where the name states them
    consistency: bool
    guided: bool  # made to keep the usual cfg


def words(file: str) -> str:
    """'flux2Klein_9b.safetensors' as 'flux-2-klein-9-b'."""
    stem = re.sub(r"\.(safetensors|sft|gguf|ckpt|pt|pth|bin)$", "", file, flags=re.IGNORECASE)
    return "-".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+", stem)).lower()


def speedup_of(files: ModelFiles) -> Speedup | None:
    """How the model was made faster, by a LoRA or in its own weights."""
    for file, pattern in (*((lora, FAST_LORA) for lora in files.loras), (files.name, FAST_MODEL)):
        if re.search(pattern, name := words(file)):
            stated = re.search(STATED_STEPS, name)
            guided = re.search(r"\b(normal)?cfg\b", name)
            return Speedup(int(stated[1]) if stated else None, bool(re.search(CONSISTENCY, name)), bool(guided))
    return None

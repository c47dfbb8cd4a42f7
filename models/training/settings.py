"""A run's settings: the defaults, then a preset, then a TOML file, then single values from the command line."""

from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, ValidationError
from tomlkit.exceptions import TOMLKitError

from ..errors import InputError
from ..generation.card import Background, Form, TrainedTask
from ..generation.plan import Pose
from ..imaging.window import MAX_RESOLUTION, STEP
from ..io.documents import read_text

PRESET_FILES = {path.stem: path for path in sorted(Path(__file__).parents[1].glob("*/presets/*.toml"))}
# These change how far a run goes, what it shows and the memory that it takes, so they may differ when it is resumed.
FREE_ON_RESUME = "steps", "save_every", "keep", "samples", "gradient_checkpointing", "fit_memory"


class Settings(BaseModel):
    """docs/training.md describes each."""

    model_config = ConfigDict(frozen=True, extra="forbid", strict=True, allow_inf_nan=False)

    task: TrainedTask = "insertion"
    base: str = "stable-diffusion-v1-5/stable-diffusion-v1-5"
    start_from: str = ""
    form: Form = "cached"
    cell: int = Field(default=512, ge=4 * STEP, le=MAX_RESOLUTION, multiple_of=STEP)
    background: Background = "whole"
    pose: Pose = "free"
    view_megapixels: float = Field(default=0, ge=0)
    lora_rank: int = Field(default=0, ge=0)
    proof_width: int = Field(default=64, ge=32, multiple_of=32)
    stage: int = Field(default=1, ge=1, le=2)
    face_encoder: str = "laion/CLIP-ViT-H-14-laion2B-s32B-b79K"

    drop_references: float = Field(default=0.1, ge=0, le=0.5)  # the paper's, as is the next
    drop_prompt: float = Field(default=0.1, ge=0, le=0.5)
    drop_both: float = Field(default=0.05, ge=0, le=0.3)  # AddMe's
    box_weight: float = Field(default=1, gt=0)
    noise_shift: float = Field(default=1, gt=0)

    steps: int = Field(default=10_000, ge=1)
    batch: int = Field(default=4, ge=1)
    accumulate: int = Field(default=1, ge=1)
    optimizer: Literal["adamw", "muon"] = "adamw"
    learning_rate: float = Field(default=1e-5, gt=0)
    schedule: Literal["constant", "linear"] = "constant"
    warmup: int = Field(default=100, ge=0)
    weight_decay: float = Field(default=0.01, ge=0)
    max_gradient_norm: float = Field(default=1, gt=0)
    ema: float = Field(default=0.999, ge=0, lt=1)
    precision: Literal["fp32", "bf16", "fp16"] = "bf16"
    gradient_checkpointing: bool = True
    fit_memory: bool = True
    seed: int = Field(default=0, ge=0, lt=2**32)

    save_every: int = Field(default=1000, ge=1)
    keep: int = Field(default=3, ge=1)
    samples: int = Field(default=4, ge=0)


def read_settings(preset: str | None = None, file: Path | None = None, changes: Sequence[str] = ()) -> Settings:
    """Each of `changes` is NAME=VALUE."""
    values: dict[str, Any] = {}
    if preset:
        if preset not in PRESET_FILES:
            raise InputError(f"There is no preset '{preset}'. These exist: {', '.join(PRESET_FILES)}.")
        values |= _table(PRESET_FILES[preset])
    if file:
        values |= _table(file)
    values |= dict(map(_change, changes))
    try:
        return Settings(**values)
    except ValidationError as error:
        raise InputError(" ".join(map(_explained, error.errors()))) from None


def _table(path: Path) -> dict[str, Any]:
    try:
        return tomlkit.parse(read_text(path)).unwrap()
    except TOMLKitError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Put a Windows path in 'single quotes'.") from None


def _change(text: str) -> tuple[str, Any]:
    name, equals, value = (part.strip() for part in text.partition("="))
    if not equals:
        raise InputError(f"--set is '{text}', but must be NAME=VALUE, as in steps=2000.")
    if name in Settings.model_fields and Settings.model_fields[name].annotation in (int, float, bool):
        try:
            return name, tomlkit.value(value).unwrap()
        except TOMLKitError:
            pass  # validation says what was expected
    return name, value.strip("'\"")


def _explained(problem: Any) -> str:
    name = problem["loc"][0]
    if problem["type"] != "extra_forbidden":
        return f"The setting {name} is {problem['input']!r}: {problem['msg'].replace('Input', 'it', 1)}."
    near = get_close_matches(name, Settings.model_fields, 1)
    advice = f"Did you mean '{near[0]}'?" if near else f"These exist: {', '.join(Settings.model_fields)}."
    return f"There is no setting '{name}'. {advice}"

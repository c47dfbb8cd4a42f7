"""The models that a recipe fits, their official settings, and how to tell which one is loaded."""

import re
from dataclasses import dataclass
from typing import Literal

from ..errors import InputError

AUTO = "auto"


@dataclass(frozen=True)
class Preset:
    name: str
    architecture: str  # what the weights tell by themselves
    file_pattern: str  # what settles it among presets of one architecture
    recipe: str
    steps: int
    cfg: float
    negative: Literal["zeroed", "empty"]  # the prompt's own encoding times zero, or the encoding of no words
    embedded_guidance: float | None = None
    resolution: int = 1024


# Settings are those of ComfyUI's own templates.
PRESETS = {
    preset.name: preset
    for preset in (
        Preset("FLUX.2 klein", "FLUX.2 klein", r"flux-?2-klein-[49]b(?!.*base)", "edit", 4, 1, "zeroed"),
        Preset("FLUX.2 klein base", "FLUX.2 klein", r"klein-([49]b-)?base", "edit", 20, 5, "empty"),
        Preset("FLUX.2 dev", "FLUX.2 dev", "", "edit", 20, 1, "zeroed", embedded_guidance=4),
    )
}


def choose_preset(name: str, architecture: str, file_name: str = "") -> Preset:
    """The named preset, or for `auto` the one that the architecture and the file's name leave."""
    fitting = [preset for preset in PRESETS.values() if preset.architecture == architecture]
    if not fitting:
        raise InputError(
            f"No recipe fits this model ({architecture}). These models work: {', '.join(PRESETS)}. Any other can be "
            "sampled between Crop Window and Stitch; with no model, Insert pastes."
        )
    choices = " or ".join(f"'{preset.name}'" for preset in fitting)
    if name != AUTO:
        if PRESETS.get(name) not in fitting:
            raise InputError(f"The preset is '{name}', but the model is {architecture}. Set it to {choices}.")
        return PRESETS[name]
    plain = re.sub(r"[\W_]+", "-", file_name.lower())
    for preset in fitting:
        if re.search(preset.file_pattern, plain):
            return preset
    raise InputError(
        f"Neither the weights nor the file's name ({file_name or 'unknown'}) tell which {architecture} model this is. "
        f"Set the preset to {choices}."
    )

"""Which preset a model gets: the one that the artist names, or the one that its architecture and files leave."""

import re
from collections.abc import Sequence
from dataclasses import replace

from ..errors import InputError
from .card import KLEIN
from .file_names import ModelFiles, Speedup, speedup_of, words
from .presets import AUTO, PRESETS, Preset, with_lora

FEW_STEPS = 8  # what the speed-ups of FLUX.1 and klein base take, where they do not say
GUIDED_CFG = 5  # Hyper-SD's makers give 5 to 8 for the LoRAs that keep it
# Most LoRAs on these change the settings or the canvas. On the others most are styles.
DECIDED_BY_LORAS = "Qwen-Image", "FLUX Fill"
# The words in the names of klein's own files, and of their quantised copies.
KLEIN_WORD = r"\d+|[a-z]|flux|klein|distilled|(nv|mx)?fp|bf|int|nf|iq|fn|xs|xl|svdq|mixed|scaled|convrot|comfy(ui)?"
OTHERS = "Any other edit model works between Edit Inputs and Stitch; with no model, Insert pastes."


def choose_preset(name: str, architecture: str, candidates: Sequence[ModelFiles]) -> Preset:
    """`candidates` are the files that the model may come from: several, behind a switch whose state is not known."""
    if name != AUTO and name not in PRESETS:
        raise InputError(f"There is no preset '{name}'. These exist: {', '.join(PRESETS)}.")
    chosen = [_detected(architecture, one) if name == AUTO else _named(name, architecture, one) for one in candidates]
    if name == AUTO and any(replace(one, notes=()) != replace(chosen[0], notes=()) for one in chosen):
        raise InputError(f"It cannot be seen which of several models or LoRAs is switched on. {_ask(chosen)}.")
    return chosen[0] if all(one.steps == chosen[0].steps for one in chosen) else PRESETS[name]


def _named(name: str, architecture: str, files: ModelFiles) -> Preset:
    preset, speedup = PRESETS[name], speedup_of(files)
    if preset.speedup and speedup:
        preset = _sped_up(preset, speedup)
    if preset.architecture != architecture:
        preset = _noted(preset, f"The preset is '{name}', as you set it, but the model seems to be {architecture}.")
    return _trained(preset, files)


def _detected(architecture: str, files: ModelFiles) -> Preset:
    fitting = [preset for preset in PRESETS.values() if preset.architecture == architecture]
    if not fitting:
        raise InputError(
            f"No recipe fits this model ({architecture}). These models work: {', '.join(PRESETS)}. {OTHERS}"
        )
    named = [preset for preset in fitting if re.search(preset.file_pattern, words(files.name))]
    named = [preset for preset in named if preset.file_pattern] or named
    if not named:
        raise InputError(
            f"Neither the weights nor the file's name ({files.name or 'unknown'}) tell which {architecture} model this "
            f"is. {_ask(fitting)} if it is that. {OTHERS}"
        )
    names, speedup = [words(file) for file in (files.name, *files.loras)], speedup_of(files)
    addons = (one for one in named if one.addon_pattern and any(re.search(one.addon_pattern, name) for name in names))
    preset = next(addons, named[0])
    if speedup:
        kinds = ("consistency", "any") if speedup.consistency else ("any",)
        preset = _sped_up(next((one for kind in kinds for one in named if one.speedup == kind), preset), speedup)
    elif files.unseen_lora and len(named) > 1 and not preset.addon_pattern:
        if architecture in DECIDED_BY_LORAS:
            raise InputError(f"The model has a LoRA whose name cannot be seen. {_ask(named)}.")
        preset = _noted(preset, f"The model has a LoRA whose name cannot be seen, and was taken for {preset.name}.")
    if preset.name == KLEIN and not all(re.fullmatch(KLEIN_WORD, word) for word in names[0].split("-")):
        preset = _noted(preset, f"{files.name} was taken for distilled klein. If it is not, set the preset and steps.")
    return _trained(preset, files)


def _sped_up(preset: Preset, speedup: Speedup) -> Preset:
    steps = speedup.steps or min(preset.steps, FEW_STEPS)
    return replace(preset, steps=steps, cfg=GUIDED_CFG if speedup.guided and preset.recipe == "blend" else 1)


def _trained(preset: Preset, files: ModelFiles) -> Preset:
    return with_lora(preset, files.card) if files.card and files.card.family == preset.architecture else preset


def _noted(preset: Preset, note: str) -> Preset:
    return replace(preset, notes=(*preset.notes, note))


def _ask(presets: Sequence[Preset]) -> str:
    return "Set the preset to " + " or ".join(dict.fromkeys(f"'{preset.name}'" for preset in presets))

"""A photo's caption: from the text file beside it, or else from a captioning model."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from PIL import Image

from ..arrays import to_bytes
from ..io.documents import read_text
from ..networks.devices import default_device
from ..networks.pretrained import load_pretrained, loading

MAX_TOKENS = 40  # well within the 77 that SD's text encoder reads

Captioner = Callable[[np.ndarray], str]


def caption_of(path: Path, image: np.ndarray, captioner: Captioner | None) -> str:
    for file in (path.with_suffix(".txt"), path.with_suffix(".TXT"), path.with_name(f"{path.name}.txt")):
        if file.is_file() and (text := " ".join(read_text(file).split())):
            return text
    return captioner(image) if captioner else ""


def load_captioner(name: str) -> Captioner:
    """A model that describes a picture unasked, as BLIP does: its folder, or its name on the Hugging Face hub."""
    from transformers import AutoModelForImageTextToText, AutoProcessor

    advice = "Give the folder or the hub's name of a BLIP model with safetensors files, or a .txt file for each photo."
    with loading(name, advice):
        processor = AutoProcessor.from_pretrained(name, trust_remote_code=False)
        model, _ = load_pretrained(AutoModelForImageTextToText, name)
    model.to(default_device())

    @torch.no_grad()
    def describe(image: np.ndarray) -> str:
        given = processor(images=Image.fromarray(to_bytes(image)), return_tensors="pt")
        tokens = model.generate(**given.to(model.device, model.dtype), max_new_tokens=MAX_TOKENS, do_sample=False)
        return processor.decode(tokens[0], skip_special_tokens=True).strip()

    return describe

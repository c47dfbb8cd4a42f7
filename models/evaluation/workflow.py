"""Any ComfyUI workflow as a method, on a server that the user names."""

import hashlib
import json
import re
import time
from copy import deepcopy
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import requests
from PIL import Image

from ..arrays import to_float
from ..errors import InputError
from ..imaging.masks import read_mask
from ..io.documents import read_text
from ..io.photo import Photo
from ..io.reading import check_exists, read_photo
from .methods import Method
from .samples import Evaluation, Sample

SUBFOLDER = "scenemate-evaluation"
TIMEOUT, POLL = 120, 0.1  # seconds, for an answer and between questions; a run itself may take any time

Graph = dict[str, dict[str, Any]]


def workflow_method(file: Path, address: str, evaluation: Evaluation) -> Method:
    graph, server = _read_graph(file), _Server(address)
    saving = [key for key, node in graph.items() if node["class_type"] == "SaveImage"]
    results = [key for key, node in graph.items() if _title(node) == "result"] or saving
    if len(results) != 1:
        raise InputError(
            f"{file} has {len(results)} nodes that could hold its result. Give one of them the title Result."
        )

    def make(sample: Sample, seed: int) -> Photo:
        return server.run(
            _filled(graph, sample, seed, lambda name: server.upload(evaluation.file(name), name == sample.mask)),
            results[0],
        )

    return Method(
        file.stem, {"workflow": hashlib.sha256(json.dumps(graph, sort_keys=True).encode()).hexdigest()[:16]}, make
    )


def _read_graph(file: Path) -> Graph:
    try:
        if file.suffix.lower() == ".png":
            with Image.open(check_exists(file), formats=["PNG"]) as image:
                graph = json.loads(image.info["prompt"])
        else:
            graph = json.loads(read_text(file))
        if graph and all(node["class_type"] and isinstance(node["inputs"], dict) for node in graph.values()):
            return graph
    except (OSError, json.JSONDecodeError, KeyError, TypeError, AttributeError):
        pass
    raise InputError(
        f"{file} is no workflow that a server takes. Save it with Export (API), or give a PNG that it made."
    )


def _title(node: dict[str, Any]) -> str:
    return str(node.get("_meta", {}).get("title", "")).strip().lower()


def _filled(graph: Graph, sample: Sample, seed: int, upload: Any) -> Graph:
    """Our own nodes are known by their kind, and all others by their title."""
    graph, given = deepcopy(graph), set()
    for node in graph.values():
        kind, title, inputs = node["class_type"], _title(node), node["inputs"]
        typed, values = {name for name, value in inputs.items() if not isinstance(value, list)}, dict[str, Any]()
        if kind == "SceneMateLoadReferences":
            values = {"photos": "\n".join(map(upload, sample.references)), "name": sample.noun}
            values |= {"clicks": "", "drawn_boxes": ""}
            values["kind"], part = "person" if sample.is_person else "object", "references"
        elif numbered := re.fullmatch(r"reference ?(\d*)", title):
            values, part = (
                {"image": upload(sample.photos[(int(numbered[1] or 1) - 1) % len(sample.photos)])},
                "references",
            )
        elif title in ("scene", "mask") and sample.scene:
            values, part = {"image": upload(getattr(sample, title))}, title
        elif kind == "SceneMateBoxMask" and sample.box:
            values, part = {"box": dict(zip(("x", "y", "width", "height"), sample.box, strict=True))}, "mask"
        elif kind == "SceneMatePlaceSubject" and sample.box:  # what was pointed at is in another scene
            values, part = dict(zip(("x", "y", "width", "height"), sample.box, strict=True)), "mask"
            values |= {"view": 0, "aim_shadow": False, "use_white": False, "in_front": ""}
        elif sample.prompt and (title == "prompt" or kind.startswith("SceneMate")):
            values, part = dict.fromkeys(("prompt", "text", "value"), sample.prompt), "prompt"
        else:
            part = ""
        given |= {part} if typed & values.keys() else set()
        inputs |= {
            name: value for name, value in (values | {"seed": seed, "noise_seed": seed}).items() if name in typed
        }
    needed = {"references", *(("scene", "mask") if sample.scene else ()), *(("prompt",) if sample.prompt else ())}
    if missing := sorted(needed - given):
        raise InputError(
            f"The workflow has no node for the {' or the '.join(missing)}. Give its nodes the titles Scene, Mask, "
            "Prompt and Reference 1, Reference 2 and so on."
        )
    return graph


def _for_load_image(file: Path, is_mask: bool) -> bytes:
    """In sRGB, as Load Image ignores a profile. A mask is in the colours, and in the alpha, which it inverts."""
    if is_mask:
        mask = read_mask(file)[0].numpy()
        photo = Photo.of(np.dstack([mask, mask, mask, 1 - mask]))
    else:
        photo = Photo.of(to_float(read_photo(file).srgb()))
    content = BytesIO()
    Image.fromarray(photo.pixels).save(content, "PNG", compress_level=1)
    return content.getvalue()


class _Server:
    def __init__(self, address: str) -> None:
        self.url, self.uploaded = (address if "://" in address else f"http://{address}").rstrip("/"), dict[Path, str]()

    def upload(self, file: Path, is_mask: bool) -> str:
        if file not in self.uploaded:
            content = _for_load_image(file, is_mask)
            name = hashlib.sha256(content).hexdigest()[:24] + ".png"
            told = self._ask(
                "POST", "upload/image", files={"image": (name, content)}, data={"subfolder": SUBFOLDER}
            ).json()
            self.uploaded[file] = f"{told['subfolder']}/{told['name']}"
        return self.uploaded[file]

    def run(self, graph: Graph, output: str) -> Photo:
        told = self._ask("POST", "prompt", json={"prompt": graph}).json()
        for node in told["node_errors"].values():
            if output in node["dependent_outputs"]:
                raise InputError(f"{self.url} cannot run {node['class_type']}: {node['errors'][0]['details']}")
        job = told["prompt_id"]
        while any(one[1] == job for jobs in self._ask("GET", "queue").json().values() for one in jobs):
            time.sleep(POLL)
        record = self._ask("GET", f"history/{job}").json().get(job, {})
        if not (images := record.get("outputs", {}).get(output, {}).get("images")):
            events = (data for _, data in record.get("status", {}).get("messages", ()))
            cause = next(
                (one["exception_message"] for one in events if "exception_message" in one), "It was cancelled."
            )
            raise InputError(f"The workflow gave no picture: {cause.strip()} What was made so far is kept.")
        with TemporaryDirectory() as scratch:
            Path(scratch, "result").write_bytes(self._ask("GET", "view", params=images[0]).content)
            return read_photo(Path(scratch, "result"))

    def _ask(self, verb: str, path: str, **content: Any) -> requests.Response:
        try:
            response = requests.request(verb, f"{self.url}/{path}", timeout=TIMEOUT, allow_redirects=False, **content)
        except requests.RequestException as error:
            raise InputError(
                f"ComfyUI does not answer at {self.url} ({type(error).__name__}). Start it, and run this again."
            ) from None
        if response.ok and "html" in response.headers.get("Content-Type", ""):
            raise InputError(f"{self.url} answers with a web page, and is no ComfyUI server or asks for a login.")
        if response.status_code != 200:
            raise InputError(f"{self.url} refused /{path} with status {response.status_code}: {response.text[:600]}")
        return response

"""Identity Score and Pick Best."""

from collections.abc import Callable, Sequence
from functools import cache
from math import ceil, sqrt
from typing import Any

import numpy as np
import torch
from comfy_api.latest import io

from ..models.arrays import for_networks, to_float
from ..models.imaging.contact_sheet import contact_sheet
from ..models.imaging.tensors import image_batch
from ..models.imaging.window import Window
from ..models.recurrence.face_score import FaceJudge, judge_of
from ..models.recurrence.identity_score import Identity, Judge
from ..models.recurrence.ranking import Ranking, ranked
from ..models.vision import Encoder, Subject
from ..models.vision.embedding.encoder import DEFAULT
from .host import sockets
from .host.bounding_boxes import box_for_each, to_socket
from .host.expansion import in_expansion
from .host.feedback import node_progress, pictured, shown
from .host.hosted_networks import networks

TILE = 256


def _inputs() -> list[io.Input]:
    return [
        sockets.subject_input(),
        io.Image.Input("image", tooltip="The results: a batch, or a list."),
        io.Mask.Input(
            "mask", optional=True, tooltip="The placement. With no mask, box or window, the subject is sought."
        ),
        sockets.box_input("Or exactly where the subject is."),
        sockets.WindowType.Input("window", optional=True, tooltip="Or the window, if the images are sampled windows."),
        sockets.encoder_input(),
    ]


def _score_outputs(reports: bool = False) -> list[io.Output]:
    return [
        io.Float.Output("identity", is_output_list=True, tooltip="For each image: up to 1, for the very subject."),
        io.String.Output("report", is_output_list=reports, tooltip="The scores in words, with the encoder's name."),
    ]


class IdentityScore(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Identity Score",
            "library",
            "Says how much each image shows the subject itself, in form, colour and lettering.",
            inputs=_inputs(),
            outputs=[*_score_outputs(), io.BoundingBox.Output("boxes", tooltip="Where it was seen in each image.")],
            is_output_node=True,
        )

    @classmethod
    def execute(cls, image: torch.Tensor, **inputs: Any) -> io.NodeOutput:
        images = image_batch(image, "image")
        results = _scored(images, _judge, **inputs).results
        scores, report, ui = _shown(cls, list(images), results, range(len(images)))
        return io.NodeOutput(scores, report, [[to_socket(one.box)] for one in results], ui=ui)


class PickBest(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Pick Best",
            "library",
            "Sorts results by how much they show the subject itself, and keeps the best.",
            inputs=[
                *_inputs(),
                io.Int.Input("keep", default=1, min=0, max=64, optional=True, tooltip="How many. 0 keeps all."),
            ],
            outputs=[
                io.Image.Output("image", is_output_list=True, tooltip="Best first, for each scene or region."),
                *_score_outputs(reports=True),
            ],
            is_input_list=True,
        )

    @classmethod
    def execute(cls, keep: Sequence[int] = (1,), **lists: list[Any]) -> io.NodeOutput:
        judges, contests = cache(_judge), dict[Any, list[tuple[np.ndarray, Ranking]]]()
        for number in range(max(map(len, lists.values()))):
            item = {name: values[min(number, len(values) - 1)] for name, values in lists.items()}  # as ComfyUI does
            images = image_batch(item.pop("image"), "image")
            ranking = _scored(images, judges, **item)
            # Single pictures compete, and so do batches for one place. Other batches are those of other scenes.
            place = 0 if len(images) == 1 else id(item["mask"]) if "mask" in item else -number
            key = item["subject"], id(item["window"]) if "window" in item else place, ranking.places
            contests.setdefault(key, []).append((images, ranking))
        best, scores, reports, ui = list[torch.Tensor](), list[float](), [], dict[str, Any]()
        for entries in contests.values():
            pictures = [one for images, _ in entries for one in images]
            ranking = Ranking([one for _, own in entries for one in own.results], entries[0][1].places)
            kept = [torch.from_numpy(pictures[one])[None] for one in ranking.best(keep[0])]
            ordered, report, own_ui = _shown(cls, pictures, ranking.results, ranking.best())
            if in_expansion() and "window" in lists:  # Insert shows the stitched candidates, each with its score
                own_ui = {"scenemate_scores": np.reshape(ordered, (-1, ranking.places)).mean(axis=1).tolist()}
            best += [torch.cat(kept)] if len({one.shape for one in kept}) == 1 else kept
            scores += ordered[: len(kept)]
            reports.append(report)
            ui = {name: [*ui.get(name, ()), *values] for name, values in own_ui.items()}
        return io.NodeOutput(best, scores, reports, ui=ui)


def _judge(subject: Subject, encoder: Encoder) -> Judge | FaceJudge:
    return judge_of(subject, encoder, networks())


def _scored(
    images: np.ndarray,
    judges: Callable[[Subject, Encoder], Judge | FaceJudge],
    subject: Subject,
    mask: torch.Tensor | None = None,
    box: Any = None,
    window: Window | None = None,
    encoder: Encoder = DEFAULT,
) -> Ranking:
    return ranked(images, judges(subject, encoder), box_for_each(box, len(images)), mask, window, node_progress())


def _shown(
    node: type[io.ComfyNode], images: Sequence[np.ndarray], results: list[Identity], order: Sequence[int]
) -> tuple[list[float], str, dict[str, Any]]:
    """The scores and their report in this order, and a sheet of what was compared."""
    lines = [f"{index + 1}: {results[index].score:.3f}" for index in order]
    title = f"Identity by {results[0].encoder}"
    crops = (to_float(for_networks(images[index][results[index].box.slices], TILE)) for index in order)
    sheet = contact_sheet(list(zip(crops, lines, strict=True)), (TILE, TILE), ceil(sqrt(len(lines))), title)
    return (
        [results[index].score for index in order],
        "\n".join([title, *lines]),
        pictured(node, sheet) | shown([", ".join(lines)]),
    )

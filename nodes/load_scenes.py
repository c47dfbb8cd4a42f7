"""Load Scenes."""

from contextlib import suppress
from itertools import accumulate
from math import prod
from typing import Any

from comfy_api.latest import io

from ..models.errors import InputError
from ..models.imaging.box import Box
from ..models.imaging.shoot import SceneFile, scene_files
from ..models.io.photo import Photo
from ..models.io.reading import read_header
from .host import next_part, sockets
from .host.feedback import node_progress, shown
from .host.folders import named_shoot, photos_stamp
from .host.running_scene import note_loaded

# ComfyUI holds each node's output for every scene of a run: 28 bytes a pixel, up to Insert.
PART, MAX_PART = 80, 2000  # megapixels; the first is three photos of a usual camera
PLACE = {"left": 35, "top": 45, "width": 30, "height": 40}


class LoadScenes(io.ComfyNode):
    @classmethod
    def define_schema(cls) -> io.Schema:
        return sockets.schema(
            "Load Scenes",
            "placement",
            "Reads a folder of scenes of any sizes, each with its placement. The nodes after it run once for each.",
            inputs=[
                sockets.photos_input("A scene's placement is the picture of its name with -mask added."),
                *(
                    io.Int.Input(
                        name, default=value, min=0, max=100, tooltip="For scenes with no mask: the box, in percent."
                    )
                    for name, value in PLACE.items()
                ),
                sockets.whole("first", 1, 1, 1_000_000, "The scene to start with."),
                sockets.whole("count", 0, 0, 1_000_000, "How many to read. 0 is all."),
                sockets.whole(
                    "part_megapixels",
                    PART,
                    1,
                    MAX_PART,
                    "A larger folder is done in parts of this size, one run after another. Each needs about 30 MB of "
                    "memory a megapixel.",
                ),
            ],
            outputs=[
                io.Image.Output("scene", is_output_list=True, tooltip="Upright, and in sRGB."),
                io.Mask.Output("mask", is_output_list=True, tooltip="Its placement."),
                io.String.Output("name", is_output_list=True, tooltip="For Save Image's filename_prefix."),
            ],
        )

    @classmethod
    def fingerprint_inputs(
        cls, photos: str | None = None, first: int = 1, count: int = 0, part_megapixels: int = PART, **_: Any
    ) -> Any:
        """A part is never taken from the cache, since the node must run to ask for the next."""
        with suppress(InputError, TypeError):  # a linked input is not known yet
            chosen = scene_files(named_shoot(photos or ""))[0][first - 1 :][: count or None]
            if all(total <= part_megapixels for total in accumulate(map(_megapixels, chosen))):
                return photos_stamp(photos, named_shoot)
        return float("nan")

    @classmethod
    def execute(
        cls, photos: str, first: int = 1, count: int = 0, part_megapixels: int = PART, **place: int
    ) -> io.NodeOutput:
        scenes, unused = scene_files(named_shoot(photos))
        if first > len(scenes):
            raise InputError(" ".join([f"first is {first}, but there are {len(scenes)} scenes.", *unused]))
        box = Box(*(place[name] for name in PLACE))
        earlier, chosen = next_part.remembered(), scenes[first - 1 :][: count or None]
        skipped = unused if earlier is None else []
        rows: list[tuple[Any, Any, SceneFile]] = []
        megapixels, done, progress = 0.0, 0, node_progress()
        for scene in chosen:
            try:
                pixels, mask = scene.read(box)
            except InputError as error:
                skipped.append(f"Skipped {scene.name}: {error}".replace(str(scene.path), scene.path.name))
            else:
                if (megapixels := megapixels + prod(pixels.shape[:2]) / 1e6) > part_megapixels and rows:
                    break
                rows.append((Photo(pixels).tensor(), mask, scene))
            progress(done := done + 1, len(chosen))
        if not rows:
            raise InputError(" ".join(["No scene can be used.", *skipped]))

        images, masks, used = map(list, zip(*rows, strict=True))
        note_loaded(used)
        report = f"{len(used)} of {len(scenes)} scenes, {sum(bool(one.mask) for one in used)} with a mask"
        if done < len(chosen):
            if not next_part.can_continue():
                raise InputError(f"These scenes are over {part_megapixels} megapixels. Raise part_megapixels.")
            rest = {"first": first + done, "count": len(chosen) - done}
            next_part.continue_with(rest, [*(earlier or ()), *skipped])
            report += f". The next run goes on with number {first + done}"
        elif earlier is not None:
            report += ". This was the last part"
        return io.NodeOutput(images, masks, [one.name for one in used], ui=shown([report, *(earlier or ())], skipped))


def _megapixels(scene: SceneFile) -> float:
    with suppress(InputError):
        return prod(read_header(scene.path)[0]) / 1e6
    return 0

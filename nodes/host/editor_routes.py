"""What the editors in `web/js` ask while nothing runs. Files are found as the nodes find them, and all work is done off
the server's own thread."""

import asyncio
import json
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, get_args

from aiohttp import web

from ...models.editing.outlining_process import OutliningProcess
from ...models.editing.paste_preview import chosen_view, pasted_preview
from ...models.editing.shown_pictures import (
    SIDE,
    PictureFile,
    ShownScene,
    encoded,
    reference_file,
    restored,
    scene_file,
    view_of,
)
from ...models.errors import InputError
from ...models.io.photo_names import stamp_of
from ...models.io.reading import check_size
from ...models.vision.clicks import numbered_by
from ...models.vision.kinds import Kind
from ...models.vision.reference_photos import MAX_REFERENCES, check_count, reference_files
from .folders import cache_folder, image_path, listed_name, model_folders, named_photos, photo_path, temp_folder
from .placement_inputs import placement_of

MAX_QUESTION = 2**21  # bytes; the outlines of 48 rough views are a tenth of it
_threads = ThreadPoolExecutor(2, "scenemate-editors")


async def answer(request: web.Request) -> web.StreamResponse:
    """`{"value": ...}` or `{"error": ...}`; or a picture, with what is known of it in a header."""
    if (question := QUESTIONS.get(request.match_info["question"])) is None:
        raise web.HTTPNotFound
    if not 0 < (request.content_length or 0) <= MAX_QUESTION:
        raise web.HTTPRequestEntityTooLarge(MAX_QUESTION, request.content_length or 0)
    try:
        body = await request.json()
        value = await asyncio.wrap_future(_threads.submit(lambda: question(**body)))
        value = await asyncio.wrap_future(value) if isinstance(value, Future) else value
    except (InputError, OSError) as error:
        return web.json_response({"error": str(error)})
    except (ValueError, TypeError, KeyError, AttributeError, OverflowError) as error:
        raise web.HTTPBadRequest(text=repr(error)) from None
    return value if isinstance(value, web.Response) else web.json_response({"value": value})


def _photos(photos: str) -> list[dict[str, str]]:
    """Each line by itself, so that one that names nothing can be seen and removed."""
    files, broken = [], []
    for line in dict.fromkeys(filter(None, map(str.strip, photos.splitlines()))):
        try:
            files += named_photos(line)
        except InputError as error:
            broken.append({"name": line, "label": line, "error": str(error)})
        if len(files) + len(broken) > 2 * MAX_REFERENCES:  # each may have a mask
            check_count(len(files) + len(broken))
    found = []
    for photo, mask in (reference_files(files) if files else {}).items():
        stamp = " ".join(_file(one).stamp for one in (photo, mask) if one)
        found.append({"name": listed_name(photo), "label": photo.name, "stamp": stamp})
        found[-1] |= {"mask": listed_name(mask)} if mask else {}
    return found + broken


def _photo(name: str, side: int, stamp: str = "") -> web.Response:
    pixels, size = reference_file(_file(photo_path(name)), min(max(int(side), 16), SIDE))
    return _picture(encoded(pixels), size=size)


def _image(name: str) -> dict[str, Any]:
    file = _file(image_path(name))
    return {"stamp": file.stamp, "size": scene_file(file)[1]}


def _scene(scene: dict[str, Any]) -> web.Response:
    return _picture(encoded(_shown(scene).pixels()))


def _choice(scene: dict[str, Any], views: list[Any], placement: dict[str, Any]) -> int:
    check_count(len(views))
    return chosen_view(_shown(scene), [view_of(temp_folder(), one) for one in views], placement_of(**placement))


def _paste(scene: dict[str, Any], view: Any, placement: dict[str, Any], protect: str | None = None) -> web.Response:
    in_front = restored(temp_folder(), protect)[..., 0] if protect else None
    pixels, notes = pasted_preview(_shown(scene), view_of(temp_folder(), view), placement_of(**placement), in_front)
    return _picture(encoded(pixels), notes=notes)


def _cutouts(**subject: Any) -> Future[Any]:
    return _outlining().ask("cutouts", **_subject(**subject))


def _cutout(number: int, **subject: Any) -> Future[Any]:
    return _outlining().ask("cutout", number=int(number), **_subject(**subject))


def _correction(name: str, stamp: str = "", view: Any = None, clicks: str = "", box: str = "") -> Future[Any]:
    return _outlining().ask("correction", photo=_plain(_file(photo_path(name))), view=view, clicks=clicks, box=box)


def _front(scene: dict[str, Any], clicks: str) -> Future[Any]:
    shown = _shown(scene)
    return _outlining().ask("front", file=_plain(shown.file), size=shown.size, margins=shown.margins, clicks=clicks)


QUESTIONS: dict[str, Callable[..., Any]] = {
    "photos": _photos,
    "photo": _photo,
    "image": _image,
    "scene": _scene,
    "choice": _choice,
    "paste": _paste,
    "cutouts": _cutouts,
    "cutout": _cutout,
    "correction": _correction,
    "front": _front,
}


def _subject(photos: list[dict[str, str]], kind: str, face: int, clicks: str, drawn_boxes: str) -> dict[str, Any]:
    check_count(len(photos))
    if kind not in get_args(Kind):
        raise InputError(f"The kind is '{kind}'. Choose one from the list.")
    paths = [photo_path(one[part]) for one in photos for part in ("name", "mask") if part in one]
    files = [_plain(_file(path)) for path in paths]
    names = [listed_name(path) for path in reference_files(paths)]
    marks = {"clicks": numbered_by(names, clicks), "drawn_boxes": numbered_by(names, drawn_boxes)}
    return {"photos": files, "kind": kind, "face": max(int(face), 0), **marks}


def _shown(scene: dict[str, Any]) -> ShownScene:
    (width, height), (across, down) = map(int, scene["size"]), map(float, scene["margins"])
    check_size(width, height, "The resized picture")
    return ShownScene(_file(image_path(scene["name"])), (width, height), (across, down))


def _file(path: Path) -> PictureFile:
    """A folder would be read for its photos, which no one has held to the photo folders."""
    if not path.is_file():
        raise InputError(f"'{path.name}' is no file.")
    return PictureFile(path, stamp_of(path.stat()))


def _plain(file: PictureFile) -> list[str]:
    return [str(file.path), file.stamp]


def _picture(jpeg: bytes, **about: Any) -> web.Response:
    return web.Response(body=jpeg, content_type="image/jpeg", headers={"X-SceneMate": json.dumps(about)})


@cache
def _outlining() -> OutliningProcess:
    return OutliningProcess(folders=list(map(str, model_folders())), cache=str(cache_folder()), temp=str(temp_folder()))

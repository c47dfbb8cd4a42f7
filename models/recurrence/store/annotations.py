"""Boxes that come with the photos: COCO's JSON, or Open Images' CSV."""

import hashlib
import json
import math
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from ...errors import InputError
from ...io.tables import number_in, read_rows
from .library import Picture

COLUMNS = ("imageid", "xmin", "ymin", "xmax", "ymax")
OPTIONAL = ("labelname", "isgroupof")
# Open Images' codes for the classes that `catalogue.CREATURES` names.
CODES = {"/m/01g317": "person", "/m/04yx4": "person", "/m/03bt1vf": "person", "/m/0bt9lr": "dog", "/m/01yrx": "cat"}


@dataclass(frozen=True)
class Boxes:
    size: tuple[int, int] | None = None  # of the picture that they were drawn on
    objects: list[tuple[tuple[float, ...], str]] = field(default_factory=list)  # edges in 0..1, and the class

    @property
    def digest(self) -> str:
        return hashlib.sha256(repr(self).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Annotations:
    file: Path
    by_name: dict[str, Boxes]  # by the end of the photo's path, or by its name without the suffix

    def for_files(self, paths: Iterable[str]) -> dict[str, Boxes]:
        """The boxes of each photo that the annotations name."""
        matched: dict[str, str] = {}
        for path in paths:
            parts = Path(path).parts
            names = ["/".join(parts[start:]) for start in range(1, len(parts))] + [Path(path).stem]
            if name := next((name for name in names if name in self.by_name), None):
                if name in matched:
                    raise InputError(
                        f"{self.file} has boxes for {name}, which could be {matched[name]} or {path}. Index the "
                        "folder that it describes by itself."
                    )
                matched[name] = path
        if not matched:
            example = next(iter(self.by_name), "none at all")
            raise InputError(f"{self.file} names none of these photos. It has, for example, {example}.")
        return {path: self.by_name[name] for name, path in matched.items()}


def boxes_of(picture: Picture) -> Boxes:
    """Those that a picture in a library was given."""
    across, down = picture.size
    return Boxes(
        picture.size,
        [
            ((x / across, y / down, (x + width) / across, (y + height) / down), label)
            for x, y, width, height, label, *_ in picture.objects
        ],
    )


def read_annotations(file: Path) -> Annotations:
    if file.suffix.lower() != ".json":
        return Annotations(file, _open_images(file))
    try:
        by_name = _coco(json.loads(file.read_bytes()))
    except OSError as error:
        raise InputError(f"{file} cannot be read: {error.strerror}.") from None
    except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError) as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{file} is not COCO's .json, or is damaged: {cause}.") from None
    return Annotations(file, by_name)


def _coco(document: Any) -> dict[str, Boxes]:
    labels = {one["id"]: str(one["name"] or "").strip() for one in document.get("categories", ())}
    by_id = {one["id"]: Boxes((int(one["width"]), int(one["height"]))) for one in document["images"]}
    for one in document["annotations"]:
        if not _is_set(one.get("iscrowd")) and (boxes := by_id[one["image_id"]]).size:
            x, y, width, height = (
                _number(value) / side for value, side in zip(one["bbox"], boxes.size * 2, strict=True)
            )
            boxes.objects.append(((x, y, x + width, y + height), labels.get(one.get("category_id"), "")))
    names = (PurePosixPath(one["file_name"].replace("\\", "/")).as_posix().lstrip("/") for one in document["images"])
    return {name: by_id[one["id"]] for name, one in zip(names, document["images"], strict=True)}


def _open_images(file: Path) -> dict[str, Boxes]:
    by_name: dict[str, Boxes] = {}
    for place, row in read_rows(file, {name: (name,) for name in (*COLUMNS, *OPTIONAL)}, OPTIONAL):
        edges = tuple(number_in(row[name], name, place) for name in COLUMNS[1:])
        known = tuple(edge for edge in edges if edge is not None and -0.01 <= edge <= 1.01)
        if len(known) < len(edges):
            raise InputError(f"{place} needs XMin, XMax, YMin and YMax from 0 to 1, but has {edges}.")
        boxes, label = by_name.setdefault(row["imageid"], Boxes()), row.get("labelname", "")
        if not _is_set(row.get("isgroupof")):
            boxes.objects.append((known, CODES.get(label, label)))
    return by_name


def _is_set(flag: Any) -> bool:
    return str(flag).lower() in ("1", "1.0", "true")


def _number(value: Any) -> float:
    if not math.isfinite(number := float(value)):
        raise ValueError(f"a box has the edge {value}")
    return number

"""The artist's word on matches, which overrules the second stage."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..errors import InputError
from .finding import Found, Match


def photo_names(paths: Sequence[Path], folders: Sequence[Path]) -> list[str]:
    """Each path as it is counted from its folder; or in full, where two would be the same."""
    short = [next((path.relative_to(one) for one in folders if path.is_relative_to(one)), path) for path in paths]
    return [(name if short.count(name) == 1 else path).as_posix() for name, path in zip(short, paths, strict=True)]


def overruled(found: Found, names: dict[Match, str], accept: str, reject: str) -> tuple[Found, list[Match], list[str]]:
    """With the photos that two texts name, one a line, made sure or left out.

    Also the accepted matches, and the lines that name none.
    """
    accepted, rejected = ({line: _named(line, names) for line in _lines(text)} for text in (accept, reject))
    if both := set(accepted.values()) & set(rejected.values()) - {None}:
        raise InputError(
            f"{next(names[one] for one in names if one in both)} is both accepted and rejected. Choose one."
        )
    left = [one for one in names if one not in rejected.values()]
    sure = [one for one in left if one in found.matches or one in accepted.values()]
    return (
        replace(
            found,
            matches=sorted(sure, key=lambda one: -one.similarity),
            doubtful=[one for one in left if one not in sure],
        ),
        [one for one in accepted.values() if one],
        [line for line, match in (accepted | rejected).items() if match is None],
    )


def _lines(text: str) -> list[str]:
    return [line for one in text.splitlines() if (line := one.strip().strip('"'))]


def _named(line: str, names: dict[Match, str]) -> Match | None:
    """By its name on the node, or by any end of its path that no other match has."""
    wanted = line.replace("\\", "/")
    meant = [one for one, name in names.items() if name == wanted] or [
        one for one in names if f"/{one.path.as_posix()}".casefold().endswith(f"/{wanted}".casefold())
    ]
    if len(meant) > 1:
        raise InputError(f"'{line}' could be {names[meant[0]]} or {names[meant[1]]}. Write one of those.")
    return meant[0] if meant else None

"""Boxes as they are typed."""

import re

from ..errors import InputError


def numbers(text: str, count: int, option: str, form: str) -> list[int]:
    parts = re.split(r"[,;:\s]+", text.strip(" ()[]"))
    if len(parts) != count or not all(re.fullmatch(r"-?\d{1,9}(\.\d*)?", part) for part in parts):
        raise InputError(f"{option} is '{text}', but must be {count} numbers in the form {form}, in pixels.")
    return [round(float(part)) for part in parts]

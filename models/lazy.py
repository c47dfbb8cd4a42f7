"""A package's public names, imported when they are first used. Importing torch alone takes over a second."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def exports(package: str, modules: dict[str, str]) -> Callable[[str], Any]:
    """The `__getattr__` of `package`, from the names that each of its modules gives, with spaces between them."""
    homes = {name: module for module, names in modules.items() for name in names.split()}

    def attribute(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], package), name)

    return attribute

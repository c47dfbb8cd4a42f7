"""Libraries and a package's public names, imported on first use. Importing torch alone takes over a second."""

import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any


def required(module: str, title: str = "") -> Any:
    """One of the libraries that install.py adds."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        command = f'{sys.executable} "{Path(__file__).parents[1] / "install.py"}"'
        raise ImportError(f"SceneMate needs {title or module}. To add it, run: {command}") from error


def exports(package: str, modules: dict[str, str]) -> Callable[[str], Any]:
    """The `__getattr__` of `package`, from the names that each of its modules gives, with spaces between them."""
    homes = {name: module for module, names in modules.items() for name in names.split()}

    def attribute(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(homes[name], package), name)

    return attribute

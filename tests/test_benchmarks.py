"""The benchmarks take too long to run here, so their names are checked without running them."""

import ast
import pkgutil

from support.comfyui import ROOT

FOLDER = ROOT / "benchmarks"
IN_COMFYUI = "scenemate.nodes", "support.probes"  # these cannot be imported in the tests' process


def names_used(tree):
    """The full name of all that is imported from the pack and the tests' support, and of the attributes used of it."""
    imports = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    own = {
        alias.asname or alias.name: f"{node.module}.{alias.name}"
        for node in imports
        for alias in node.names
        if node.module.split(".")[0] in ("scenemate", "support")
    }
    yield from own.values()
    for node in ast.walk(tree):
        if isinstance(node, ast.Attribute) and (name := own.get(ast.unparse(node.value))):
            yield f"{name}.{node.attr}"


def exists(name):
    try:
        pkgutil.resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def test_the_benchmarks_name_only_what_exists():
    trees = {file.name: ast.parse(file.read_text(encoding="utf-8")) for file in FOLDER.rglob("*.py")}
    used = {
        (script, name) for script, tree in trees.items() for name in names_used(tree) if not name.startswith(IN_COMFYUI)
    }
    assert len(used) > 100 and not [(script, name) for script, name in used if not exists(name)]

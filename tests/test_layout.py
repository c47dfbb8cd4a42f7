"""The tree is as docs/architecture.md describes it."""

import ast
from collections import Counter
from importlib.util import resolve_name

import pytest

from support.comfyui import ROOT

# A package may import those in later rows, and the plain modules of models/, which import no package.
ROWS = [
    "nodes cli",
    "evaluation cluster editing",
    "training",
    "datasets",
    "inference",
    "generation recurrence",
    "vision",
    "imaging",
    "networks",
    "io sample_photos",
]
RANK = {package: rank for rank, row in enumerate(ROWS) for package in row.split()}
HOST = {"comfy", "comfy_api", "comfy_execution", "comfy_extras", "folder_paths", "node_helpers", "nodes", "server"}
SOURCES = sorted(file.relative_to(ROOT) for folder in ("models", "nodes") for file in (ROOT / folder).rglob("*.py"))


def nodes_of(file):
    return ast.walk(ast.parse((ROOT / file).read_text(encoding="utf-8")))


def imports_of(file):
    """Each imported name in full, also from within functions."""
    for node in nodes_of(file):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), ".".join(("scenemate", *file.parent.parts)))
            yield from (f"{module}.{alias.name}" for alias in node.names)


def package_of(parts):
    return "nodes" if parts[0] == "nodes" else parts[1]


def own_imports():
    for file in SOURCES:
        for name in imports_of(file):
            if name.startswith("scenemate."):
                yield file, package_of(file.with_suffix("").parts), package_of(name.split(".")[1:])


def test_imports_point_one_way():
    rank = RANK | {"proof": RANK["training"]}
    upward = [
        f"{file} imports {used}"
        for file, user, used in own_imports()
        if used not in (user, "proof") and used in rank and rank[used] <= rank.get(user, len(ROWS))
    ]
    assert not upward
    assert {file.parts[1] for file in SOURCES if file.parts[0] == "models" and len(file.parts) > 2} <= set(rank)


def test_two_files_know_of_the_proof_models():
    users = {file.as_posix() for file, user, used in own_imports() if used == "proof" != user}
    assert users == {"models/generation/builtin.py", "models/cli/commands/dataset.py"}


def test_only_the_nodes_import_comfyui_and_none_imports_diffusers():
    for file in SOURCES:
        barred = {"diffusers", "peft", "accelerate"} if file.parts[0] == "nodes" else HOST
        assert not barred & {name.split(".")[0] for name in imports_of(file)}, file


def test_each_file_directly_in_nodes_defines_a_node_and_no_other_does():
    for file in (file for file in SOURCES if file.name != "__init__.py"):
        bases = {ast.unparse(base) for one in nodes_of(file) if isinstance(one, ast.ClassDef) for base in one.bases}
        assert ("io.ComfyNode" in bases) == (file.parent.as_posix() == "nodes"), file


@pytest.mark.parametrize("kind", ["files", "classes"])
def test_no_two_share_a_name(kind):
    if kind == "files":
        names = Counter(file.stem for file in SOURCES if file.stem != "__init__")
    else:
        names = Counter(one.name for file in SOURCES for one in nodes_of(file) if isinstance(one, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1]

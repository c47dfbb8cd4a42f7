"""What the pack adds to ComfyUI's start, through ComfyUI's own loader, with and without cached bytecode."""

import asyncio
import shutil
import sys
import tempfile
import time
from pathlib import Path

import common

from support.comfyui import ROOT, import_comfyui

sys.dont_write_bytecode = False
import_comfyui()
import nodes  # noqa: E402


async def main(folder):
    await nodes.init_builtin_extra_nodes()  # these come first in a real start too
    shutil.copytree(ROOT, folder / "first", ignore=shutil.ignore_patterns(".*", "__pycache__"))
    common.table("Added to ComfyUI's", "Seconds")
    for name, label in (("first", "first start, when Python compiles the pack"), ("later", "later starts")):
        if name == "later":
            (folder / "first").rename(folder / name)
        started = time.perf_counter()
        assert await nodes.load_custom_node(str(folder / name))
        common.row(label, f"{time.perf_counter() - started:.3f}")


with tempfile.TemporaryDirectory() as scratch:
    asyncio.run(main(Path(scratch)))

"""The pack's routes: the editors', and those for help pages and templates, which ComfyUI cannot serve by itself from a
folder with a dot or a space in its name."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

from aiohttp import web
from comfy_api.latest import io
from server import PromptServer

from .editor_routes import answer

ROOT = Path(__file__).parents[2]


def add_routes(nodes: Sequence[type[io.ComfyNode]]) -> None:
    async def help_page(request: web.Request) -> web.Response:
        for schema in (node.GET_SCHEMA() for node in nodes):
            if schema.node_id == request.match_info["node"]:
                return web.Response(text=_page(schema), content_type="text/markdown")
        raise web.HTTPNotFound

    async def template(request: web.Request) -> web.FileResponse:
        for file in (ROOT / "workflows").iterdir():
            if file.name == request.match_info["name"]:
                return web.FileResponse(file)
        raise web.HTTPNotFound

    if server := getattr(PromptServer, "instance", None):  # none where ComfyUI is used as a library
        server.routes.post("/scenemate/{question}")(answer)
        server.routes.get(r"/extensions/{pack}/docs/{node:SceneMate\w+}/{language}.md")(help_page)
        if quote(ROOT.name) != ROOT.name and "{" not in ROOT.name:
            spellings = "|".join(re.escape(name) for name in (ROOT.name, quote(ROOT.name)))
            server.routes.get(f"/workflow_templates/{{pack:{spellings}}}/{{name}}")(template)


def _page(schema: io.Schema) -> str:
    """The text in web/docs, and then the inputs and outputs from the node's own schema."""
    text = (ROOT / "web" / "docs" / schema.node_id / "en.md").read_text(encoding="utf-8")
    return "\n".join([schema.description, "", text, _table("Input", schema.inputs), _table("Output", schema.outputs)])


def _table(title: str, sockets: Sequence[Any]) -> str:
    return f"| {title} | |\n|---|---|\n" + "".join(f"| `{one.id}` | {one.tooltip} |\n" for one in sockets)

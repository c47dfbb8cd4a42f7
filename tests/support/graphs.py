"""Graphs in the form that ComfyUI's server takes: built in a test, or read from a workflow file."""

import json
import uuid
from itertools import count

WIDGETS = {"INT", "FLOAT", "STRING", "BOOLEAN", "COMBO", "BOUNDING_BOX"}
FRONTEND_ONLY = {"Note", "MarkdownNote"}
BYPASSED, INSIDE, OUTSIDE = 4, -10, -20


class Outputs:
    def __init__(self, key):
        self.key = key

    def __getitem__(self, index):
        return [self.key, index]


class Graph(dict):
    def add(self, kind, /, **inputs):
        """A double underscore in a name stands for the dot in a growing input's."""
        key = next(name for number in count(len(self)) if (name := f"{kind}{number}") not in self)
        self[key] = {"class_type": kind, "inputs": {name.replace("__", "."): value for name, value in inputs.items()}}
        return Outputs(key)

    def keys_of(self, kind):
        return [key for key, node in self.items() if node["class_type"] == kind]

    def inputs_of(self, kind):
        (key,) = self.keys_of(kind)
        return self[key]["inputs"]

    def swap(self, key, kind, /, **inputs):
        self[key] = {"class_type": kind, "inputs": inputs}

    def with_small_models(self):
        """Stand-ins for the loaders that only build at full size. All other files are small ones of the same name."""
        for key, node in list(self.items()):
            kind, inputs = node["class_type"], node["inputs"]
            if kind in ("CLIPLoader", "DualCLIPLoader"):
                self.swap(key, "ProbeSmallTextEncoder", family=inputs["type"])
            elif kind == "UNETLoader" and "qwen" in inputs["unet_name"]:
                self.swap(key, "ProbeSmallQwen", unet_name=inputs["unet_name"])
            elif kind in ("StyleModelLoader", "CLIPVisionLoader"):
                self.swap(key, "ProbeSmallRedux" if kind == "StyleModelLoader" else "ProbeSmallSiglip")
            elif kind == "LoadBackgroundRemovalModel":
                self.swap(key, "ProbeChromaKey")
            elif kind == "CheckpointLoaderSimple":
                clip = self.add("ProbeSmallTextEncoder", family="sdxl" if "xl" in inputs["ckpt_name"] else "sd15")
                for other in self.values():
                    other["inputs"] |= {name: clip[0] for name, link in other["inputs"].items() if link == [key, 1]}
        return self

    def ending_in(self, link):
        """A copy with an output node on `link`, so that ComfyUI runs it."""
        return self | {"end": {"class_type": "ProbeTake", "inputs": {"value": link, "name": "end"}}}

    def recorded(self, link):
        """The model on `link` with a recorder, and the name to read the record by."""
        name = uuid.uuid4().hex
        return self.add("ProbeRecord", model=link, name=name)[0], name


def read_workflow(path, definitions):
    """What the frontend would queue for a workflow file. Bypassed nodes are left out."""
    workflow = json.loads(path.read_text(encoding="utf-8"))
    subgraphs = {one["id"]: one for one in workflow.get("definitions", {}).get("subgraphs", ())}
    graph = Graph()

    def source(scope, prefix, outer, link_id):
        """The output that a link starts from, through the walls of subgraphs; None if it is a widget's value."""
        link = next(one for one in scope["links"] if (one["id"] if isinstance(one, dict) else one[0]) == link_id)
        origin, slot = (link["origin_id"], link["origin_slot"]) if isinstance(link, dict) else link[1:3]
        if origin == INSIDE:
            return outer(scope["inputs"][slot]["name"])
        node = next(one for one in scope["nodes"] if one["id"] == origin)
        if node.get("mode") == BYPASSED and not prefix:
            return None
        if inner := subgraphs.get(node["type"]):
            link_id = next(
                one["id"] for one in inner["links"] if (one["target_id"], one["target_slot"]) == (OUTSIDE, slot)
            )
            return source(inner, f"{prefix}{origin}:", wiring(scope, prefix, outer, node), link_id)
        return [f"{prefix}{origin}", slot]

    def wiring(scope, prefix, outer, node):
        links = {one["name"]: one.get("link") for one in node.get("inputs", ())}
        return lambda name: None if links.get(name) is None else source(scope, prefix, outer, links[name])

    def flatten(scope, prefix, outer):
        for node in scope["nodes"]:
            if node["type"] in FRONTEND_ONLY or node.get("mode") == BYPASSED:
                continue
            wired = wiring(scope, prefix, outer, node)
            if node["type"] in subgraphs:
                flatten(subgraphs[node["type"]], f"{prefix}{node['id']}:", wired)
                continue
            links = {one["name"]: link for one in node.get("inputs", ()) if (link := wired(one["name"]))}
            graph.swap(f"{prefix}{node['id']}", node["type"], **_widgets(node, definitions[node["type"]]) | links)
            graph[f"{prefix}{node['id']}"]["_meta"] = {"title": node.get("title", node["type"])}

    flatten(workflow, "", None)
    return graph


def _widgets(node, definition):
    values, found = iter(node.get("widgets_values") or ()), {}
    for group in ("required", "optional"):
        for name in definition["input_order"].get(group, ()):
            kind, options = [*definition["input"][group][name], {}][:2]
            if (isinstance(kind, list) or kind in WIDGETS) and not options.get("forceInput"):
                if (value := next(values, None)) is not None:
                    found[name] = value
                for _ in range(4 if kind == "BOUNDING_BOX" else bool(options.get("control_after_generate"))):
                    next(values, None)
    return found

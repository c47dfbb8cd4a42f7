"""Which window Stitch needs. A conditioning node adds protected faces, a draft or a line to its own."""

from typing import Any

import nodes

from ...models.errors import InputError
from .expansion import may_be_list
from .graph import links_of, upstream
from .sockets import WindowType


def prepared_window(hidden: Any) -> list[Any] | None:
    """The link to a better window than the running node's own: that which its image was sampled for."""
    links = links_of(hidden) if hidden and hidden.dynprompt else {}  # called from Python, a node is in no graph
    if not {"window", "image"} <= links.keys():
        return None
    for node_id in upstream(hidden, links["image"][0]):
        node = hidden.dynprompt.get_node(node_id)
        outputs = list(nodes.NODE_CLASS_MAPPINGS[node["class_type"]].RETURN_TYPES)
        if node["inputs"].get("window") == links["window"] and WindowType.io_type in outputs:
            if may_be_list(hidden, node_id):
                raise InputError(
                    f"Connect Stitch's window from {nodes.NODE_DISPLAY_NAME_MAPPINGS[node['class_type']]}, and not "
                    "from Crop Window. Only that one knows the faces to protect and the outline to take out."
                )
            return [node_id, outputs.index(WindowType.io_type)]
    return None

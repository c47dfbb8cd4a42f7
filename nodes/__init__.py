"""The nodes: the only code that imports ComfyUI."""

from comfy_api.latest import ComfyExtension, io

from .addme import ApplyAddMe
from .chains import Generate, Insert, Remove
from .conditioning import InsertionConditioning, RemovalConditioning, SubjectConditioning
from .encoder import Embed, LoadEncoder
from .finishing import RestoreDetail, SplitLayers
from .folders import register_folders
from .guider import DualGuider
from .identity import IdentityScore, PickBest
from .library import FindRecurrences, PhotoLibrary
from .masks import BoxMask, ShapeMask
from .objectmate import LoadObjectMate
from .routes import add_routes
from .scenes import LoadScenes
from .subject import LoadReferences, PreviewSubject, SubjectFromImages
from .window import CropToWindow, CropWindow, Paste, Stitch

NODES = [
    Insert,
    Generate,
    Remove,
    LoadReferences,
    SubjectFromImages,
    PreviewSubject,
    LoadScenes,
    BoxMask,
    ShapeMask,
    CropWindow,
    CropToWindow,
    Stitch,
    Paste,
    RestoreDetail,
    SplitLayers,
    InsertionConditioning,
    SubjectConditioning,
    RemovalConditioning,
    DualGuider,
    LoadEncoder,
    Embed,
    PhotoLibrary,
    FindRecurrences,
    IdentityScore,
    PickBest,
    LoadObjectMate,
    ApplyAddMe,
]


class SceneMate(ComfyExtension):
    async def on_load(self) -> None:
        register_folders()
        add_routes(NODES)

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return NODES

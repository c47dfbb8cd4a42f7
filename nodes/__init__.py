"""The nodes: the only code that imports ComfyUI."""

from comfy_api.latest import ComfyAPI, ComfyExtension, io

from .all_in_one import Generate, Insert, ListItem, Remove
from .apply_addme import ApplyAddMe
from .conditioning import InsertionConditioning, RemovalConditioning, SubjectConditioning
from .dual_guider import DualGuider
from .edit_inputs import EditInputs
from .finishing import RestoreDetail, SplitLayers
from .host.folders import register_folders
from .host.kept_results import KeptResults
from .host.next_part import NextPart
from .host.routes import add_routes
from .host.template_photos import copy_samples
from .identity_nodes import IdentityScore, PickBest
from .load_encoder import Embed, LoadEncoder
from .load_objectmate import LoadObjectMate
from .load_scenes import LoadScenes
from .photo_library import FindRecurrences, PhotoLibrary
from .place_subject import PlaceSubject
from .placement_masks import BoxMask, ShapeMask
from .save_layers import SaveLayers
from .subject_nodes import LoadReferences, PreviewSubject, SubjectFromImages
from .things_in_front import ThingsInFront
from .window_nodes import CropToWindow, CropWindow, Paste, Stitch

NODES = [
    Insert,
    Generate,
    Remove,
    LoadReferences,
    SubjectFromImages,
    PreviewSubject,
    LoadScenes,
    PlaceSubject,
    BoxMask,
    ShapeMask,
    ThingsInFront,
    CropWindow,
    CropToWindow,
    Stitch,
    Paste,
    RestoreDetail,
    SplitLayers,
    SaveLayers,
    InsertionConditioning,
    SubjectConditioning,
    RemovalConditioning,
    EditInputs,
    DualGuider,
    LoadEncoder,
    Embed,
    PhotoLibrary,
    FindRecurrences,
    IdentityScore,
    PickBest,
    LoadObjectMate,
    ApplyAddMe,
    ListItem,
]


class SceneMate(ComfyExtension):
    async def on_load(self) -> None:
        register_folders()
        copy_samples()
        add_routes(NODES)
        await ComfyAPI().caching.register_provider(KeptResults())
        await ComfyAPI().caching.register_provider(NextPart())

    async def get_node_list(self) -> list[type[io.ComfyNode]]:
        return NODES

"""Cut-outs: IoU with COCO's outlines, and contact sheets to judge by eye, in the tests' cache."""

import common
import numpy as np
from PIL import Image

from scenemate.models.imaging.contact_sheet import contact_sheet
from scenemate.models.io.disk_cache import DiskCache
from scenemate.models.networks import Networks
from scenemate.models.vision import Reference, make_subject, read_references
from support.comfyui import CACHE
from support.photos import coco_objects, iou

data, sheets, networks = common.photos(), CACHE / "cutouts", Networks(cache=DiskCache(None))
sheets.mkdir(parents=True, exist_ok=True)

scores = [
    iou(make_subject([Reference("photo", photo, box=box)], networks=networks).views[0], outline)
    for photo, box, outline in coco_objects(data)
]
common.table("Measure", "Result")
common.row(
    f"Mean IoU with COCO's outlines, given their boxes, on {len(scores)} objects over 64 px", f"{np.mean(scores):.3f}"
)

folders = sorted(path for path in (data / "subjects").iterdir() if path.is_dir())
for first in range(0, len(folders), 5):
    tiles = []
    for folder in folders[first : first + 5]:
        views = make_subject(read_references([folder]), networks=networks).views
        tiles += [(np.dstack([view.image, view.matte]), folder.name) for view in views]
    Image.fromarray(contact_sheet(tiles, (240, 240), 7)).save(sheets / f"cutouts-{first // 5 + 1}.png")

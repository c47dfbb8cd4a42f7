"""Cut-outs: IoU with COCO's outlines, time a photo, and contact sheets to judge by eye.

python benchmarks/cutouts.py FOLDER_FOR_SHEETS
"""

import sys
import time
from pathlib import Path

import common
import numpy as np
from PIL import Image

from scenemate.models.imaging.sheet import contact_sheet
from scenemate.models.vision import Networks, Reference, make_subject, read_references
from support.photos import coco_objects, iou

data, sheets, networks = common.photos(), Path(sys.argv[1]), Networks()
sheets.mkdir(parents=True, exist_ok=True)

scores = [
    iou(make_subject([Reference("photo", photo, box=box)], networks=networks).views[0], outline)
    for photo, box, outline in coco_objects(data)
]
print(f"mean IoU with COCO's outlines: {np.mean(scores):.3f} on {len(scores)} objects", flush=True)

folders = sorted(path for path in (data / "subjects").iterdir() if path.is_dir())
started, count = time.perf_counter(), 0
for first in range(0, len(folders), 5):
    tiles = []
    for folder in folders[first : first + 5]:
        views = make_subject(read_references([folder]), networks=networks).views
        tiles += [(np.dstack([view.image, view.matte]), folder.name) for view in views]
        count += len(views)
    Image.fromarray(contact_sheet(tiles, (240, 240), 7)).save(sheets / f"cutouts-{first // 5 + 1}.png")
print(f"{(time.perf_counter() - started) / count:.1f} s a photo on {count} photos; sheets are in {sheets}")

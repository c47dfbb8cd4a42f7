"""Stitch on pairs of a picture and what a real model made of it."""

import common
import numpy as np

from support.real_edits import scores

CLEAN = 0.02

pairs = list(scores(common.photos()).values())
added, removed = ([one for one in pairs if one["removal"] == kind] for kind in (False, True))
common.table("Measure", "Result")
for name, some in (("insertions", added), ("removals", removed)):
    common.row(f"Clean {name}", f"{sum(one['damage'] <= CLEAN for one in some)} of {len(some)}")
common.row("Share of the far scene that is bit-identical", f"{np.mean([one['kept'] for one in pairs]):.3f}")
common.row("Mean IoU of the matte with the subject", f"{np.mean([one['iou'] for one in added]):.3f}")

"""Stitch on real models' published output, judged by the scorer that comes with those pictures."""

import runpy


def scores(data, names=None):
    """By pair: `damage`, `kept`, `iou` and whether it is a `removal`."""
    score = runpy.run_path(str(data.parent / "tools" / "score_edits.py"))["score"]
    folders = [data / "edits" / name for name in names] if names else sorted((data / "edits").iterdir())
    return {folder.name: score(folder) for folder in folders if folder.is_dir()}

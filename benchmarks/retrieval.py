"""`find` and `mine` among everyday photos. The library and the pictures made for it are kept in the tests' cache."""

import sys
from itertools import combinations, cycle
from math import comb

import common
import numpy as np

from scenemate.models.arrays import to_bytes
from scenemate.models.io.reading import read_photo
from scenemate.models.networks import Networks
from scenemate.models.recurrence import Catalogue, Library, Query, find, index_photos, mine
from scenemate.models.vision import Subject, make_subject, read_references
from support import retrieval
from support.comfyui import CACHE

GIVEN = 2  # photos of a subject that are cut out as a query; the next two are pasted, each into two scenes

data, scratch, networks = common.photos(), CACHE / "retrieval", Networks()
(fitted, held_out), (fitted_scenes, held_out_scenes) = retrieval.halves(data), retrieval.everyday_halves(data)
library, queries, places = Library.open(scratch.mkdir(exist_ok=True) or scratch / "library.sqlite", create=True), {}, {}
for subjects, scenes in ((fitted, cycle(fitted_scenes)), (held_out, cycle(held_out_scenes))):
    for subject in subjects:
        files, random = sorted(subject.iterdir()), np.random.default_rng(list(subject.name.encode()))
        views = make_subject(read_references(files[: GIVEN + 2]), networks=networks).views
        queries[subject] = Query.of_subject(Subject(views[:GIVEN]), library.encoder, networks)
        for number, view in enumerate(2 * views[GIVEN:]):
            cutout, file = (
                to_bytes(np.dstack([view.image, view.matte])),
                scratch / "pasted" / subject.name / f"{number}.jpg",
            )
            picture, places[file] = retrieval.pasted(cutout, read_photo(next(scenes)).srgb(), random)
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                picture.save(file, quality=92)
        if subject in held_out[:3] and not (scratch / "copies" / subject.name).exists():
            for file in files:
                retrieval.write_copies(file, scratch / "copies" / subject.name, random)
sources = [data / "subjects", data / "clutter", data / "scenes", scratch / "pasted", scratch / "copies"]
index_photos(library, sources, networks=networks)
SETS = {
    "fitted": (fitted, fitted_scenes),
    "held out": (held_out, held_out_scenes),
    "both in one library": (fitted + held_out, fitted_scenes + held_out_scenes),
}

common.table("`mine`", "Photos", "Precision", "Recall", "False pairs", "Per 1,000 pairs of everyday photos")
for name, (subjects, scenes) in (SETS | {"three subjects, each photo with three copies": (held_out[:3], [])}).items():
    mined = mine(Catalogue.read(library, [*subjects, *(scenes or [scratch / "copies"])]))
    shot = lambda path: (path.parent.name, path.stem.split()[0])  # noqa: E731
    pairs = {tuple(sorted(shot(mined.catalogue.path(one)) for one in pair[:2])) for pair in mined.pairs()}
    true = {pair for subject in subjects for pair in combinations(sorted(map(shot, subject.iterdir())), 2)}
    print(name, "has the false pairs", pairs - true, file=sys.stderr)
    right, false = len(pairs & true), len(pairs - true)
    rate = f"{1000 * false / comb(len(scenes), 2):.1f}" if scenes else ""
    common.row(name, mined.catalogue.files, f"{right / len(pairs):.3f}", f"{right / len(true):.3f}", false, rate)

common.table("`find`", "Queries", "Other views found", "With a wrong sure match", "The same, with the subject absent")
for name, (subjects, scenes) in SETS.items():
    catalogue, rows = Catalogue.read(library, subjects + scenes), []
    for subject in subjects:
        without, files = (
            Catalogue.read(library, [one for one in subjects + scenes if one != subject]),
            {*subject.iterdir()},
        )
        for query, own in ((queries[subject], GIVEN), *((retrieval.query_from(catalogue, file), 1) for file in files)):
            found = {match.path for match in find(catalogue, query).matches}
            rows.append(
                (len(found & files) / (len(files) - own), bool(found - files), bool(find(without, query).matches))
            )
    share, wrong, absent = np.sum(rows, axis=0)
    common.row(name, len(rows), f"{share / len(rows):.3f}", int(wrong), int(absent))

common.table("Pasted subjects", "The query", "Boxed", "Sure", "Sure or doubtful", "Queries with a wrong sure match")
for name, (subjects, scenes) in list(SETS.items())[:2]:
    folders, photos = [scratch / "pasted" / one.name for one in subjects], Catalogue.read(library, subjects)
    alone, beside = (Catalogue.read(library, folders + scenes + more) for more in ([], subjects))
    boxed = {
        alone.path(n)
        for n, _ in enumerate(alone.labels)
        if alone.box(n).iou(places.get(alone.path(n), alone.box(n).moved(9999, 0))) > 0.4
    }
    for how, catalogue, query_of in (
        ("one other photo", alone, lambda subject, photos=photos: retrieval.query_from(photos, min(subject.iterdir()))),
        ("two other photos, cut out", alone, queries.get),
        ("the same, with all its photos in the library", beside, queries.get),
    ):
        rows, wrong = [], 0
        for subject, folder in zip(subjects, folders, strict=True):
            found = find(catalogue, query_of(subject), 20)
            wrong += any(one.path.parent.name != subject.name for one in found.matches)
            for file in folder.iterdir():
                hits = [
                    any(one.path == file and (one.box & places[file]).area for one in some)
                    for some in (found.matches, found.doubtful)
                ]
                rows.append((file in boxed, hits[0], any(hits)))
        common.row(
            name, how, *(f"{count} of {len(rows)}" for count in np.sum(rows, axis=0)), f"{wrong} of {len(subjects)}"
        )

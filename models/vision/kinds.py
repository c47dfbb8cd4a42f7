"""The kinds of subject that photos can be made into."""

from collections.abc import Sequence
from functools import partial
from typing import Literal

from ..io.progress import Progress
from ..networks import Networks
from .cutout.cutting import make_subject
from .people.person import make_person
from .reference_photos import Reference, check_count
from .strangers import with_strangers_noted
from .subject import LazyViews, Subject, View

Kind = Literal["object", "person", "different things"]


def subject_of(
    references: Sequence[Reference],
    networks: Networks,
    kind: Kind = "object",
    name: str = "",
    face: int = 0,
    progress: Progress | None = None,
    compare_ready: bool = False,
) -> Subject:
    """`face` says which person is meant. Different things share nothing, so each photo is cut out by itself.

    A photo of another object gets a note. If all are cut out already, only with `compare_ready`, as it loads a network.
    """
    if kind == "person":
        return make_person(references, name, networks, progress, face)
    if kind == "object":
        subject = make_subject(references, name, networks, progress)
        is_compared = compare_ready or not all(one.has_matte for one in references)
        return with_strangers_noted(subject, references, networks) if is_compared else subject
    check_count(len(references))
    things = [make_subject([one], networks=networks, progress=progress) for one in references]
    notes = tuple(note for one in things for note in one.notes)
    views = LazyViews((one.sketches[0] for one in things), (partial(_only_view, one) for one in things))
    return Subject(views, name.strip() or "things", notes)


def _only_view(thing: Subject) -> View:
    (view,) = thing.each_view()
    return view

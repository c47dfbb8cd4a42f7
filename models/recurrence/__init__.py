"""A library of photos, the search for an object's recurrences in it, and the identity score."""

from typing import TYPE_CHECKING

from ..lazy import exports

if TYPE_CHECKING:
    from .band import band_neighbours as band_neighbours
    from .catalogue import Catalogue as Catalogue
    from .finding import Query as Query
    from .finding import find as find
    from .indexing import index_photos as index_photos
    from .library import Library as Library
    from .mining import mine as mine

__getattr__ = exports(
    __name__,
    band="band_neighbours",
    catalogue="Catalogue",
    finding="Query find",
    indexing="index_photos",
    library="Library",
    mining="mine",
)

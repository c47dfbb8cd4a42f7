"""A library of photos, the search for an object's recurrences in it, and the identity score."""

from typing import TYPE_CHECKING

from ..lazy import exports

if TYPE_CHECKING:
    from .finding import Query as Query
    from .finding import find as find
    from .mining import mine as mine
    from .search.band import band_neighbours as band_neighbours
    from .store.catalogue import Catalogue as Catalogue
    from .store.indexing import forget_photos as forget_photos
    from .store.indexing import index_photos as index_photos
    from .store.library import Library as Library

__getattr__ = exports(
    __name__,
    {
        ".search.band": "band_neighbours",
        ".store.catalogue": "Catalogue",
        ".finding": "Query find",
        ".store.indexing": "forget_photos index_photos",
        ".store.library": "Library",
        ".mining": "mine",
    },
)

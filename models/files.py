"""Which files are photos."""

SUFFIXES = {".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".avif", ".bmp", ".gif"}
# Photos that we cannot read. In a folder they get an error, where a text file is passed over.
FOREIGN_SUFFIXES = {".heic", ".heif", ".jxl"}
_PHOTOS = tuple(SUFFIXES | FOREIGN_SUFFIXES)


def names_a_photo(name: str) -> bool:
    """Hidden files don't, such as those that macOS leaves beside each photo."""
    return name[0] != "." and name.lower().endswith(_PHOTOS)

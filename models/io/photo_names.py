"""Which files are photos, and whether one has changed."""

import os
from pathlib import Path

SUFFIXES = (
    *(".jpg", ".jpeg", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".heic", ".heif", ".hif"),
    *(".webp", ".avif", ".bmp", ".gif"),
    ".jxl",  # which cannot be read. In a folder it gets an error, where a text file is passed over
)
# In a folder these are passed over, since cameras save one beside each JPEG.
RAW_SUFFIXES = {
    *(".3fr", ".arw", ".cr2", ".cr3", ".crw", ".dcr", ".dng", ".erf", ".fff", ".gpr", ".iiq", ".kdc", ".mef", ".mos"),
    *(".mrw", ".nef", ".nrw", ".orf", ".pef", ".raf", ".raw", ".rw2", ".rwl", ".sr2", ".srf", ".srw", ".x3f"),
}
RAW_ADVICE = "is a camera's raw file. Develop it in your raw converter, and export it as TIFF or JPEG."


def names_a_photo(name: str) -> bool:
    """Hidden files don't, such as those that macOS leaves beside each photo."""
    return name[0] != "." and name.lower().endswith(SUFFIXES)


def is_raw(path: Path) -> bool:
    return path.suffix.lower() in RAW_SUFFIXES


def photos_by_stem(folder: Path) -> dict[str, Path]:
    """In lower case, for files that another tool saved in any format."""
    return {path.stem.lower(): path for path in sorted(folder.glob("*")) if names_a_photo(path.name)}


def stamp_of(status: os.stat_result) -> str:
    """It changes when the file does. Libraries and evaluations store it."""
    return f"{status.st_size} {status.st_mtime_ns}"

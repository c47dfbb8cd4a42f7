"""Downloading one release of a model from the hub, with progress. A failure is remembered for a while."""

import hashlib
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from ..errors import InputError, MissingModelError
from ..io.atomic import make_folder, whole_file
from ..io.progress import Progress

CHUNK = 2**16  # bytes between two chances to cancel: under a second on a slow line
PAUSE = 600  # seconds after a failure. Behind a firewall each try waits for a timeout, and every run would make one

Watcher = Callable[[str], AbstractContextManager[Progress]]  # gives the progress for a download of that name


@dataclass(frozen=True, eq=False)
class Release:
    repository: str
    revision: str
    files: Mapping[str, str]  # the SHA-256 of each
    alternative: str = ""  # what a user can do without it

    @property
    def name(self) -> str:
        return self.repository.split("/")[1]


def download(release: Release, folder: Path, watcher: Watcher) -> None:
    """Each file that the folder lacks arrives whole and checked, or not at all."""
    from huggingface_hub import constants

    failure = folder / f"{release.name}-failed.txt"
    again = f" The download is tried again after {PAUSE // 60} minutes, or at once if you delete {failure}."
    if constants.HF_HUB_OFFLINE:
        raise _missing(release, folder, "HF_HUB_OFFLINE is set")
    if failure.is_file() and 0 <= time.time() - failure.stat().st_mtime < PAUSE:
        raise _missing(release, folder, failure.read_text(encoding="utf-8"), again)
    try:
        make_folder(folder)
        for name in release.files:
            if not (folder / name).is_file():
                with watcher(release.name) as progress:
                    _fetch(release, name, folder / name, progress)
    except InputError as error:
        cause = type(error.__cause__).__name__ if error.__cause__ else str(error)
        with suppress(OSError):  # the folder itself may be the trouble
            failure.write_text(cause, encoding="utf-8")
        raise _missing(release, folder, cause, again * failure.is_file()) from error
    failure.unlink(missing_ok=True)


def _fetch(release: Release, name: str, file: Path, progress: Progress) -> None:
    """The hub's own client reports progress only from version 1 on, which transformers 4 does not allow."""
    import requests
    from huggingface_hub import constants, hf_hub_url

    url, digest = hf_hub_url(release.repository, name, revision=release.revision), hashlib.sha256()
    with (
        whole_file(file) as unfinished,
        unfinished.open("wb") as stream,
        requests.get(url, stream=True, timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT) as response,
    ):
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        for chunk in response.iter_content(CHUNK):
            stream.write(chunk)
            digest.update(chunk)
            progress(stream.tell() // 1000, max(size, stream.tell(), 1000) // 1000)
        if digest.hexdigest() != release.files[name]:
            raise InputError(f"{name} arrived damaged")


def _missing(release: Release, folder: Path, cause: str, remark: str = "") -> MissingModelError:
    return MissingModelError(
        f"This needs {release.repository}, which could not be downloaded ({cause}). Put {' and '.join(release.files)} "
        f"from https://huggingface.co/{release.repository} into {folder}.{release.alternative}{remark}"
    )

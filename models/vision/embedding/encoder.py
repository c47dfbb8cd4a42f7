"""Which encoder is meant, and its band. Nothing is loaded until `embed` runs."""

import hashlib
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import InputError
from ...io.documents import Format

if TYPE_CHECKING:
    from ...networks.backbones import Backbone

BAND_FORMAT = Format("a saved band", 1, "Delete it, and run `scenemate calibrate` again.", key="format")
PROBES, PROBE_BYTES = 64, 4096  # of a weights file, for its fingerprint


@dataclass(frozen=True)
class Band:
    """Below `low` lie other objects, and above `high` near-duplicates."""

    low: float
    high: float
    creatures: float = 0  # added to `low` for people, animals and plush toys, whose kinds look much alike

    def __post_init__(self) -> None:
        if not -1 <= self.low <= self.high <= 1:
            raise InputError(f"The band is {self.low} to {self.high}. Give two cosines up to 1, the lower first.")


@dataclass(frozen=True, eq=False)
class Encoder:
    name: str
    fingerprint: str  # vectors are comparable only if this is the same
    fitted: Band | None = None
    source: "Path | Backbone | None" = None  # none: the default

    @property
    def band(self) -> Band:
        if self.fitted is None:
            raise InputError(
                f"It is not known at which similarity {self.name} sees the same object. Run `scenemate calibrate` for "
                "it, or set the band's low end (--low, or low on Load Encoder)."
            )
        return self.fitted

    def with_band(self, low: float | None, high: float | None) -> "Encoder":
        """With the ends that the user set."""
        if low is None:
            return self if high is None else replace(self, fitted=replace(self.band, high=high))
        band = self.fitted or PAPER_BAND
        return replace(self, fitted=replace(band, low=low, high=max(low, band.high) if high is None else high))


PAPER_BAND = Band(0.93, 0.975)
# Any change in this folder that moves the vectors needs a new fingerprint, and a migration.
DEFAULT = Encoder("SceneMate (DINOv2-S and colour)", "scenemate-1", Band(0.705, 0.982, 0.11))


def open_encoder(path: Path | None) -> Encoder:
    """The encoder in a folder or a safetensors file; for none, the default."""
    if path is None:
        return DEFAULT
    path = path.absolute()
    files = sorted(path.glob("model*.safetensors")) if path.is_dir() else [path]
    if not files or files[0].suffix != ".safetensors" or not files[0].is_file():
        raise InputError(
            f"{path} is no encoder. Give a folder with model.safetensors in it, or a .safetensors file. Pickled "
            "weights (.bin, .pt, .pth) are never loaded."
        )
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            for probe in range(PROBES):
                stream.seek(file.stat().st_size * probe // PROBES)
                digest.update(stream.read(PROBE_BYTES))
    fingerprint = digest.hexdigest()[:16]
    band = _saved_band(band_file(path), fingerprint) or (None if path.is_dir() else PAPER_BAND)
    return Encoder(path.name, fingerprint, band, path)


def band_file(path: Path) -> Path:
    return path / "scenemate_band.json" if path.is_dir() else path.with_suffix(".band.json")


def save_band(encoder: Encoder, band: Band) -> Path:
    """Beside the encoder's weights, where the nodes and the commands both find it."""
    assert isinstance(encoder.source, Path)
    file = band_file(encoder.source)
    try:
        BAND_FORMAT.write(file, {"encoder": encoder.fingerprint, **asdict(band)})
    except InputError as error:
        raise InputError(f"The band is {band.low} to {band.high}. {error}") from None
    return file


def _saved_band(file: Path, fingerprint: str) -> Band | None:
    if not file.is_file():
        return None
    saved = BAND_FORMAT.read(file)
    with BAND_FORMAT.expected(file):
        return Band(saved["low"], saved["high"], saved["creatures"]) if saved["encoder"] == fingerprint else None

"""AddMe's filters on a list of web photos, such as LAION's, before img2dataset downloads them."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from ..errors import InputError
from ..io.atomic import new_folder
from ..io.charts import chart
from ..io.tables import match_columns, number_in, read_rows

# Each column, and its names in LAION's, COYO's and img2dataset's lists.
COLUMNS = {
    "url": ("url",),
    "caption": ("caption", "text"),
    "aesthetic": ("aesthetic", "aestheticscore", "aestheticscorelaionv2"),
    "watermark": ("watermark", "pwatermark", "watermarkscore", "watermarkprobability"),
    "width": ("width", "originalwidth"),
    "height": ("height", "originalheight"),
}
SCHEMA = pa.schema({name: pa.string() if name in ("url", "caption") else pa.float64() for name in COLUMNS})
AESTHETIC, WATERMARK, SIDE = 5, 0.5, 512  # the paper's
BATCH = 65_536
LIST = "list.parquet"


def write_filtered(source: Path, folder: Path) -> dict[str, int]:
    """A new folder with the rows that pass, and a chart of what each filter left."""
    with new_folder(folder) as unfinished:
        counts = filter_list(source, unfinished / LIST)
        with chart(unfinished / "filters.png", (8, 3)) as axes:
            axes.bar_label(axes.barh(list(counts)[::-1], list(counts.values())[::-1]), fmt="{:,.0f}")
            axes.set(xlabel="rows left")
    return counts


def filter_list(source: Path, output: Path) -> dict[str, int]:
    """Write the rows that pass to a Parquet file. Returns how many are left after each filter in turn."""
    counts = Counter[str]({"listed": 0})
    with pq.ParquetWriter(output, SCHEMA) as writer:
        for table in _parquet(source) if source.suffix.lower() == ".parquet" else _text(source):
            counts["listed"] += len(table)
            for name, test in {
                f"aesthetic score > {AESTHETIC}": pc.field("aesthetic") > AESTHETIC,
                f"watermark < {WATERMARK}": pc.field("watermark") < WATERMARK,
                f"both sides > {SIDE}": (pc.field("width") > SIDE) & (pc.field("height") > SIDE),
            }.items():
                table = table.filter(test)
                counts[name] += len(table)
            writer.write_table(table)
    if not min(counts.values()):
        stages = ", ".join(f"{name}: {count}" for name, count in counts.items())
        raise InputError(f"No row of {source} passes the filters ({stages}).")
    return dict(counts)


def _parquet(source: Path) -> Iterator[pa.Table]:
    try:
        with pq.ParquetFile(source) as file:
            names = file.schema_arrow.names
            own = {name: names[index] for name, index in match_columns(names, COLUMNS, {"caption"}, source).items()}
            for batch in file.iter_batches(BATCH, columns=list(own.values())):
                columns = [batch[own[name]] if name in own else pa.nulls(len(batch)) for name in COLUMNS]
                yield pa.table(columns, list(COLUMNS)).cast(SCHEMA)
    except (OSError, pa.ArrowException) as error:
        raise InputError(f"{source} cannot be read as a Parquet list: {error}") from None


def _text(source: Path) -> Iterator[pa.Table]:
    rows: list[dict[str, object]] = []
    for place, row in read_rows(source, COLUMNS, {"caption"}):
        numbers = {
            name: number_in(row[name], name, place, whole=name in ("width", "height")) for name in list(COLUMNS)[2:]
        }
        rows.append({**row, **numbers})
        if len(rows) == BATCH:
            yield pa.Table.from_pylist(rows, SCHEMA)
            rows = []
    yield pa.Table.from_pylist(rows, SCHEMA)

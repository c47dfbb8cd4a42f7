"""Charts in picture files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from .photo import Photo
from .writing import write_photo


@contextmanager
def chart(path: Path, inches: tuple[float, float], columns: int = 1) -> Iterator[Any]:
    """matplotlib's axes to draw on, one or several side by side. The file is written afterwards."""
    from matplotlib.backends.backend_agg import FigureCanvasAgg
    from matplotlib.figure import Figure

    canvas = FigureCanvasAgg(Figure(inches, layout="tight"))
    yield canvas.figure.subplots(1, columns)
    canvas.draw()
    write_photo(path, Photo(np.asarray(canvas.buffer_rgba())[..., :3]))

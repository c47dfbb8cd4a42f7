"""What differs between edit models: how many pictures they take, how large, and what a prompt calls them."""

import re
from dataclasses import dataclass
from typing import Literal

from ..arrays import Size
from ..errors import InputError
from ..imaging.window import STEP

LAST_NUMBER = re.compile(r"\d{1,3}(?=\D*$)")

# `fitted`: the main view is as large as the subject would be in its photo at 1 MP, and no smaller than the others.
# `even`: all share a budget. `full`: each has 1 MP. `joined`: they lie beside the window in one picture of 1 MP.
ViewSizes = Literal["fitted", "even", "full", "joined"]


@dataclass(frozen=True)
class Dialect:
    images: int = 10  # the most that the model takes, with the window
    view_sizes: ViewSizes = "fitted"
    image_name: str = "image 1"  # of the first; the others count on from its number
    box_name: str = ""  # likewise, for a model that is given boxes. Any other is shown a red outline
    multiple: int = STEP  # of each picture's sides

    def __post_init__(self) -> None:
        if not LAST_NUMBER.search(self.image_name):
            raise InputError(f"The image name '{self.image_name}' has no number. Write it as 'image 1' or '<image1>'.")
        if self.box_name and not LAST_NUMBER.search(self.box_name):
            raise InputError(f"The box name '{self.box_name}' has no number. Write it as '<obj_1>', or leave it empty.")

    def rounded(self, size: Size) -> Size:
        width, height = (max(round(side / self.multiple), 1) * self.multiple for side in size)
        return width, height


def counted(name: str, skipped: int, count: int) -> str:
    """'image 2, image 3 and image 4', from 'image 1', 1 and 3."""

    def later(by: int) -> str:
        return LAST_NUMBER.sub(lambda number: str(int(number[0]) + by), name)

    *others, last = map(later, range(skipped, skipped + count))
    return f"{', '.join(others)} and {last}" if others else last

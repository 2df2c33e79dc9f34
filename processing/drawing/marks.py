"""What a sheet is made of, whatever its format. All is in millimetres from the paper's lower left corner."""

import unicodedata
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .drawing import INK

THIN, MEDIUM, THICK = 0.18, 0.35, 0.7
"""Line weights."""
LETTERING, SMALLEST_LETTERING = 3.0, 2.0
CAPITAL = 0.72
"""The height of a capital letter, as a share of a text's size."""
CHAIN = (6.0, 1.2, 0.6, 1.2)
"""The dashes and gaps of a match line."""
Anchor = Literal["left", "centre", "right"]


class Box(NamedTuple):
    """An upright rectangle."""

    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    @property
    def centre(self) -> tuple[float, float]:
        return (self.left + self.right) / 2, (self.bottom + self.top) / 2

    @property
    def corners(self) -> list[tuple[float, float]]:
        """Anticlockwise from the lower left."""
        return [(self.left, self.bottom), (self.right, self.bottom), (self.right, self.top), (self.left, self.top)]

    def inset(self, across: float, up: float) -> "Box":
        """Smaller by this much on each side."""
        return Box(self.left + across, self.bottom + up, self.right - across, self.top - up)


class Rule(NamedTuple):
    """A line. `dashes` are the lengths of dashes and gaps in turn."""

    points: Sequence[tuple[float, float]]
    weight: float = THIN
    colour: str = INK
    dashes: tuple[float, ...] = ()
    closed: bool = False


class Patch(NamedTuple):
    """A filled rectangle."""

    box: Box
    colour: str
    opacity: float = 1


class Dot(NamedTuple):
    """A filled circle."""

    x: float
    y: float
    diameter: float
    colour: str


class Text(NamedTuple):
    """One line, anchored on its baseline. `size` is the height of a Chinese character. It may run `upwards`."""

    x: float
    y: float
    text: str
    size: float = LETTERING
    anchor: Anchor = "left"
    upwards: bool = False


class View(NamedTuple):
    """The drawing, as seen through a `box`. `origin` is where on the paper its lower left corner then lies."""

    box: Box
    origin: tuple[float, float]


Mark = Rule | Patch | Dot | Text


def outline(box: Box, weight: float = THIN) -> Rule:
    """The four sides of a box."""
    return Rule(box.corners, weight, closed=True)


def text_width(text: str) -> float:
    """In units of the text's size. It is a generous estimate, since each CAD program brings its own font."""
    return sum(
        1 if unicodedata.east_asian_width(letter) in "WF" else 0.74 if letter.isupper() or letter in "mw" else 0.56
        for letter in text
    )


def _halves(text: str) -> list[str]:
    """Split at a space near the middle, or else at the middle."""
    middle = len(text) // 2
    spaces = [i for i, letter in enumerate(text) if letter == " " and abs(i - middle) <= len(text) / 4]
    cut = min(spaces, key=lambda i: abs(i - middle), default=middle)
    return [text[:cut], text[cut:].lstrip()]


def fitted(text: str, box: Box, size: float = LETTERING, anchor: Anchor = "left") -> list[Text]:
    """All of a text inside a box: smaller if need be, and then on two lines."""
    text = " ".join("".join(letter if letter.isprintable() else " " for letter in text).split())
    if not text:
        return []
    lines = [text]
    if box.width / text_width(text) < max(SMALLEST_LETTERING, 0.7 * size):
        lines, size = _halves(text), min(size, box.height / 2.3)
    size = min(size, box.width / max(map(text_width, lines)))
    x = {"left": box.left, "centre": box.centre[0], "right": box.right}[anchor]
    first = box.centre[1] + size * (1.15 * (len(lines) - 1) - CAPITAL) / 2
    return [Text(x, first - 1.15 * size * row, line, size, anchor) for row, line in enumerate(lines)]

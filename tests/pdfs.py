"""Measuring what a PDF draws, as a ruler would on the print."""

from typing import NamedTuple

import numpy as np
from rasterio import Affine


class Line(NamedTuple):
    """In millimetres on the paper. `view` is the west, south, east and north to which it is cut."""

    points: np.ndarray
    weight: float
    dashed: bool
    view: tuple


def drawn_lines(page):
    """The stroked paths inside a page's views, which leaves out its frame and all else of the sheet."""
    states, path, found = [{"place": Affine.scale(25.4 / 72), "view": None, "dashed": False}], [], []
    for operands, operator in page.get_contents().operations:
        state = states[-1]
        if operator == b"q":
            states.append(dict(state))
        elif operator == b"Q":
            states.pop()
        elif operator == b"cm":
            a, b, c, d, e, f = map(float, operands)
            state["place"] @= Affine(a, c, e, b, d, f)
        elif operator == b"w":
            state["weight"] = float(operands[0]) * state["place"].a
        elif operator == b"d":
            state["dashed"] = bool(operands[0])
        elif operator in (b"m", b"l"):
            path.append(state["place"] @ tuple(map(float, operands)))
        elif operator == b"re":
            x, y, width, height = map(float, operands)
            path = [state["place"] @ (x, y), state["place"] @ (x + width, y + height)]
        elif operator in (b"W", b"W*"):
            state["view"] = (*path[0], *path[1])
        elif operator in (b"S", b"f", b"f*", b"n"):
            if operator == b"S" and state["view"]:
                found.append(Line(np.array(path), state["weight"], state["dashed"], state["view"]))
            path = []
    return found

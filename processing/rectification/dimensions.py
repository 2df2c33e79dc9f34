"""The figures of a CAD drawing's dimensions. A DXF stores each as a text, which a move leaves as it was."""

import re
from contextlib import suppress

import numpy as np
from ezdxf import const
from ezdxf.entities import Dimension, MText, Text
from ezdxf.layouts import Modelspace

_CODE_OR_NUMBER = re.compile(r"\\[ACFHQSTWcfp][^;]*;|\\U\+[0-9A-Fa-f]{4}|%%\d{3}|(\d*[.,]\d+|\d+)")
"""The codes that format a text have digits too."""


def _figure(dimension: Dimension) -> float:
    """What a dimension should read, or NaN if its kind cannot be measured."""
    with suppress(TypeError):
        measured = dimension.get_measurement()
        if dimension.dimtype in (const.DIM_ANGULAR, const.DIM_ANGULAR_3P):
            return float(measured)
        if not isinstance(measured, float):
            measured = measured.x if dimension.dxf.dimtype & const.DIM_ORDINATE_TYPE else measured.y
        return float(abs(measured * dimension.override().get("dimlfac", 1)))
    return np.nan


def measurements(space: Modelspace) -> list[tuple[Dimension, float]]:
    """Each dimension with its figure, to be taken before the drawing is moved."""
    return [(entity, _figure(entity)) for entity in space if isinstance(entity, Dimension)]


def _with_figure(text: str, before: float, after: float) -> str | None:
    """The text with the number that reads `before` made `after`, to four digits at least. None if there is none."""
    for found in _CODE_OR_NUMBER.finditer(text):
        number = (found[1] or "nan").replace(",", ".")
        shown = len(number.partition(".")[2])
        if abs(float(number) - before) <= 0.501 * 10**-shown:
            needed = 3 - int(np.floor(np.log10(after or 1)))
            whole, _, decimals = f"{after:.{max(shown, needed)}f}".partition(".")
            decimals = decimals.rstrip("0").ljust(shown, "0")
            mark = "," if "," in found[1] else "."
            return text[: found.start()] + whole + (mark + decimals if decimals else "") + text[found.end() :]
    return None


def restate(dimension: Dimension, before: float) -> bool:
    """Make a moved dimension read what it now measures, and say whether it does. A figure that was typed is kept."""
    after = _figure(dimension)
    if np.isclose(after, before, rtol=1e-6, atol=0):
        return True
    dimension.dxf.discard("actual_measurement")
    typed = dimension.dxf.get("text", "")
    if typed and "<>" not in typed:
        return not typed.strip()  # A space hides the text.
    texts = [part for part in dimension.get_geometry_block() or () if isinstance(part, MText | Text)]
    for part in texts:
        holder = part if isinstance(part, MText) else part.dxf
        if restated := _with_figure(holder.text, before, after):
            holder.text = restated
            return True
    return not texts  # Then CAD draws it from the measurement.

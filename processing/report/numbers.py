"""Numbers as reports and the legends of drawings write them."""

import math

import numpy as np


def area_text(area: float) -> str:
    """An area or a length to four significant figures, or to the unit, with no exponent."""
    return f"{area:.0f}" if area >= 1000 else np.format_float_positional(area, 4, fractional=False, trim="-")


def percent_text(share: float) -> str:
    """A dash for a share that is undefined."""
    return "-" if math.isnan(share) else f"{100 * share:.1f}%"

"""Which axes of an array are its bands, rows and columns."""

import re
from collections.abc import Collection, Sequence

from ..framework.messages import UserError

_NAMES = {
    "b": r"b|c|z|nm|wl|wvl|(.*_)?(wave|lambda|band|channel|spectr).*|波[长段]",
    "y": r"y|j|n?rows?|n?lines?|height|lat(itude)?|north(ing)?|down_?track|along_?track|y_.*|.*_y",
    "x": r"x|i|n?col(umn)?s?|n?samples?|width|lon(gitude)?|east(ing)?|a?cross_?track|x_.*|.*_x",
}
INTERLEAVES = {"bsq": "byx", "bil": "ybx", "bip": "yxb"}


def axis_letter(name: str) -> str:
    """`b`, `y` or `x` for a name of the bands, rows or columns, and `?` for any other."""
    return next((letter for letter, names in _NAMES.items() if re.fullmatch(names, name, re.IGNORECASE)), "?")


def completed(letters: str, band: int | None) -> str:
    """With this axis as the bands. Of the other two, rows come first unless their `letters` say otherwise."""
    others = [letter for axis, letter in enumerate(letters) if axis != band]
    turned = others[0] == "x" or others[1] == "y"
    axes = list("xy" if turned else "yx")
    if band is not None:
        axes.insert(band, "b")
    return "".join(axes)


def stated_band_axis(shape: Sequence[int], letters: str, band_counts: Collection[int]) -> int | None:
    """The axis that is named as the bands, or is the only one left, or the only one as long as the wavelengths."""
    if letters.count("b") == 1:
        return letters.index("b")
    free = [axis for axis, letter in enumerate(letters) if letter not in "yx"]
    if len(free) != 1:
        free = [axis for axis in free if shape[axis] in band_counts or shape[axis] == 1]
    return free[0] if len(free) == 1 else None


def likely_band_axis(shape: Sequence[int], usual: int | None, band_counts: Collection[int]) -> int | None:
    """The bands by the shape alone, or None where that leaves doubt. `usual` is where the format has them."""
    if any(side in band_counts for side in shape):
        return usual if usual is not None and shape[usual] in band_counts else None
    ends = {0: shape[1:], 2: shape[:2]}
    short = [axis for axis, others in ends.items() if 2 * shape[axis] <= min(others)]
    square = [axis for axis, others in ends.items() if others[0] == others[1] != shape[axis]]
    if short:
        # A narrow strip of a wall also has one short axis, so that alone does not overrule a format's custom.
        return short[0] if usual in (None, short[0]) or short == square else None
    if usual is not None:
        return usual
    return square[0] if square else None


def checked_axes(axes: str, shape: Sequence[int], name: str) -> str:
    """The user's own `axes`, if they suit the shape. Without them, the error that asks for them."""
    axes = INTERLEAVES.get(axes, axes)
    if sorted(axes) != sorted("byx"[-len(shape) :]):
        raise UserError(
            "{path} holds an array of {shape}, and does not say which axis is the bands. Add their order to its name, "
            "as in {path}|axes=yxb for rows, columns and bands, or |axes=byx for bands first.",
            path=name,
            shape=" × ".join(map(str, shape)),
        )
    return axes

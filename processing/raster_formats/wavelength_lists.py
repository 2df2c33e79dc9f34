"""Which list of numbers, in a file of arrays, is a cube's wavelengths."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..raster.header import converted, plausible
from ..raster.purpose import Purpose, suited
from .axes import axis_letter
from .variables import Variable, text_of

_NAMES = re.compile(
    r"(?!.*(fwhm|width|number|good|bad|unit|range|index))"
    r"(.*(wave|lambda|wvl|波长).*|(.*_)?(wls?|wv|nm|w|lam|bands?|cent(er|re)s?)\d*(_.*)?|band_?cent.*)"
    r"|wave_?numbers?",
    re.IGNORECASE,
)
_PLAIN_NAMES = re.compile("wave|lambda|wvl|wl|nm|波长", re.IGNORECASE)
"""Those that cannot as well be the bands' numbers."""


class WavelengthList(NamedTuple):
    """A variable or an attribute, by its name with its groups, and the dimensions that it is said to run along."""

    name: str
    nanometres: Array
    dimensions: frozenset[str] = frozenset()
    owner: str | None = None
    """The variable of which it is an attribute."""


def _candidates(cube: Variable, variables: list[Variable]) -> Iterator[WavelengthList]:
    """Whatever is named or measured as wavelengths. Its values are yet to be checked."""
    for other in variables:
        is_list = max(other.shape, default=0) == np.prod(other.shape) and other.dtype.kind in "uif"
        unit = text_of(other.attributes.get("units", ""))
        named = unit.lower().startswith(("nm", "nanomet")) or _NAMES.fullmatch(other.leaf)
        if is_list and named and axis_letter(other.leaf) not in "yx":
            unit = other.leaf.replace("_", "") if "number" in other.leaf.lower() and not unit else unit
            dimensions = frozenset({other.leaf, *other.dimensions} - {""})
            yield WavelengthList(other.name, converted(other.values(), unit), dimensions)
    unit = text_of(cube.attributes.get("wavelength_units", cube.attributes.get("wavelength units", "")))
    for name in filter(_NAMES.fullmatch, cube.attributes):
        values = cube.numbers(name)
        inherited = any(other.numbers(name) == values for other in variables if other is not cube)
        path = cube.name.removesuffix(cube.leaf) + name
        yield WavelengthList(path, converted(np.array(values), unit), owner=None if inherited else cube.name)


def _words(name: str) -> set[str]:
    return {word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\x00-\x7f]", name)}


def _closeness(listed: WavelengthList, cube: Variable) -> tuple[bool, int, int]:
    """Whether the file ties the two together, how many groups hold both, and how many words their names share."""
    tied = listed.owner == cube.name or not listed.dimensions.isdisjoint(cube.dimensions)
    groups = len(set(PurePosixPath(listed.name).parents) & set(PurePosixPath(cube.name).parents))
    return tied, groups, len(_words(listed.name) & _words(cube.name))


def wavelength_lists(cube: Variable, variables: list[Variable]) -> list[WavelengthList]:
    """Those that may be the cube's. One that is closer to another cube, which it also fits, is that cube's."""
    scenes = suited([(other.leaf, other) for other in variables if len(other.shape) >= 3], Purpose.SCENE)
    lists = []
    for listed in _candidates(cube, variables):
        wavelengths = plausible(listed.nanometres) if len(listed.nanometres) > 1 else None
        rivals = [other for other in scenes if len(listed.nanometres) in other.shape]
        taken = any(_closeness(listed, rival) > _closeness(listed, cube) for rival in rivals)
        if wavelengths is not None and not taken:
            lists.append(listed._replace(nanometres=wavelengths))
    return lists


def closest_wavelengths(
    path: str, cube: Variable, count: int, lists: list[WavelengthList], overruled: bool
) -> Array | None:
    """Of the `lists` that have `count` values. Refuses if several are as close to the cube, and differ.

    Where they are to be `overruled` by the user's own, there is no need to tell.
    """

    def rank(listed: WavelengthList) -> tuple[int, ...]:
        plainly_named = bool(_PLAIN_NAMES.search(listed.name.rpartition("/")[2]))
        return *_closeness(listed, cube), plainly_named, -listed.name.count("/")

    fitting = [listed for listed in lists if len(listed.nanometres) == count]
    if not fitting:
        return None
    best = max(fitting, key=rank)
    equals = [listed for listed in fitting if rank(listed) == rank(best)]
    if not all(np.allclose(listed.nanometres, best.nanometres, rtol=0, atol=1) for listed in equals):
        if overruled:
            return None
        raise UserError(
            "{path} does not say which of these are the wavelengths of {variable}: {names}. Give 'wavelengths'.",
            path=path,
            variable=cube.name,
            names=", ".join(listed.name for listed in equals),
        )
    return best.nanometres

"""What a file of arrays says about one of them: its wavelengths, its scale, its no-data and its place."""

import re
from collections.abc import Iterator
from contextlib import suppress

import numpy as np
import pyproj
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ..georeferencing.grid import Grid
from ..raster.header import Header, plausible
from .axes import INTERLEAVES, axis_letter
from .variables import Variable, text_of

_WAVELENGTHS = re.compile(
    r"(?!.*(fwhm|width|number|good|bad|unit|range|index))"
    r"(.*(wave|lambda|wvl|波长).*|(.*_)?(wls?|wv|nm|w|lam|bands?|cent(er|re)s?)(_.*)?|band_?cent.*)",
    re.IGNORECASE,
)


def _values(variable: Variable) -> Array:
    return np.ravel(variable.take((slice(None),) * len(variable.shape))).astype(float)


def _numbers(cube: Variable, *names: str) -> list[float]:
    """Those in the attributes of these names."""
    text = ",".join(text_of(value) for name, value in cube.attributes.items() if name in names)
    return [float(number) for number in re.findall(r"-?\d+\.?\d*(?:[eE][-+]?\d+)?", text)]


def axis_letters(cube: Variable) -> str:
    """A letter of `axis_letter` for each axis, from the names of the dimensions or an attribute that lists them."""
    listings = [cube.dimensions]
    for key, value in cube.attributes.items():
        if key.lower() in ("axes", "dims", "dimensions", "dimension_labels", "_array_dimensions", "interleave"):
            text = text_of(value).lower()
            words = re.findall(r"\w+", INTERLEAVES.get(text, text))
            listings.append(tuple(words[0] if len(words) == 1 else words))
    spelt = ["".join(map(axis_letter, names)) for names in listings if len(names) == len(cube.shape)]
    return min(spelt, key=lambda letters: letters.count("?"), default="?" * len(cube.shape))


def _nearest_first(cube: Variable, variables: list[Variable]) -> list[Variable]:
    group = cube.name.removesuffix(cube.leaf)
    return sorted(variables, key=lambda other: (other.name != group + other.leaf, not other.name.startswith(group)))


def wavelength_lists(cube: Variable, variables: list[Variable]) -> Iterator[Array]:
    """In nanometres: the coordinates, companion variables and attributes that may be the cube's wavelengths."""
    lists = []
    for other in _nearest_first(cube, variables):
        is_list = max(other.shape, default=0) == np.prod(other.shape) and other.dtype.kind in "uif"
        in_nanometres = text_of(other.attributes.get("units", "")).lower().startswith(("nm", "nanomet"))
        if is_list and axis_letter(other.leaf) not in "yx" and (in_nanometres or _WAVELENGTHS.fullmatch(other.leaf)):
            lists.append(_values(other))
    lists += [np.array(_numbers(cube, name)) for name in cube.attributes if _WAVELENGTHS.fullmatch(name)]
    for values in lists:
        wavelengths = plausible(values) if len(values) > 1 else None
        if wavelengths is not None:
            yield wavelengths


def stated_header(cube: Variable, count: int, wavelengths: list[Array]) -> Header:
    """The CF conventions' `scale_factor` multiplies. ENVI's factor, and NEON's `Scale_Factor`, divide."""
    factor = np.array(_numbers(cube, "scale_factor") or [1.0])
    divisor = _numbers(cube, "Scale_Factor", "reflectance_scale_factor", "reflectance scale factor")
    if any(divisor):
        factor = factor / divisor[0]
    offset = np.array(_numbers(cube, "add_offset") or [0.0])
    fitting = next((values for values in wavelengths if len(values) == count), None)
    return Header(fitting, factor * np.ones(count), offset * np.ones(count), np.ones(count, bool))


def stated_nodata(cube: Variable) -> tuple[float, ...]:
    """The values that mark missing pixels."""
    names = ("_FillValue", "missing_value", "nodata", "Data_Ignore_Value", "data_ignore_value", "data ignore value")
    return tuple(dict.fromkeys(_numbers(cube, *names)))


def _spacing(dimension: str, size: int, variables: list[Variable]) -> tuple[float, float] | None:
    """The first edge and the step of an even coordinate. One that only counts the pixels places nothing."""
    found = next((other for other in variables if other.leaf == dimension and other.shape == (size,)), None)
    if found is None or size < 2 or found.dtype.kind not in "uif":
        return None
    centres = _values(found)
    step = (centres[-1] - centres[0]) / (size - 1)
    counts = step == 1 and centres[0] in (0, 1) and not found.attributes.keys() & {"units", "axis", "standard_name"}
    if counts or not np.abs(centres - centres[0] - step * np.arange(size)).max() < abs(step) / 2:
        return None
    return centres[0] - step / 2, step


def stated_grid(cube: Variable, axes: str, variables: list[Variable]) -> tuple[Grid, bool]:
    """The grid, with y running down it, and whether the rows are stored from the bottom up."""
    shape = tuple(cube.shape[axes.index(axis)] for axis in "yx")
    names = [cube.dimensions[axes.index(axis)] if cube.dimensions else "" for axis in "yx"]
    variables = _nearest_first(cube, variables)
    down, across = (_spacing(name, size, variables) for name, size in zip(names, shape, strict=True))
    if not down or not across:
        return Grid.of(shape, Affine.identity(), None), False
    top = max(down[0], down[0] + down[1] * shape[0])
    transform = Affine(across[1], 0, across[0], 0, -abs(down[1]), top)
    crs = CRS.from_epsg(4326) if names[0].lower().startswith("lat") else None
    mapping = text_of(cube.attributes.get("grid_mapping", "spatial_ref"))
    for other in variables:
        if other.leaf == mapping:
            texts = {key: text_of(value) for key, value in other.attributes.items()}
            stated = {
                key: _numbers(other, key) if re.fullmatch(r"[-+\d.,eE]+", text) else text for key, text in texts.items()
            }
            with suppress(pyproj.exceptions.CRSError, KeyError):
                system = pyproj.CRS.from_cf({key: np.squeeze(value).tolist() for key, value in stated.items()})
                crs = CRS.from_wkt(system.to_wkt())
    return Grid.of(shape, transform, crs), bool(down[1] > 0)

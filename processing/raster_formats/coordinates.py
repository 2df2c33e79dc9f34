"""What a file of arrays says about one of them: its axes, its scale, its no-data and its place."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pyproj
from rasterio import Affine
from rasterio.crs import CRS

from ...algorithms.kernel import Array
from ..georeferencing.grid import Grid
from ..raster.header import Header
from .axes import INTERLEAVES, axis_letter
from .variables import Variable, text_of

_METRES = {
    "km|kilomet.*": 1e3,
    "m|met(er|re)s?": 1.0,
    "cm|centimet.*": 1e-2,
    "mm|millimet.*": 1e-3,
    "[uµμ]m|micro.*": 1e-6,
}


class _Spacing(NamedTuple):
    """Of an even coordinate: its first edge, its step, and the metres in its unit if it states one."""

    edge: float
    step: float
    metres: float | None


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


def stated_header(cube: Variable, count: int, wavelengths: Array | None) -> Header:
    """The CF conventions' `scale_factor` multiplies. ENVI's factor, and NEON's `Scale_Factor`, divide."""
    factor = np.array(cube.numbers("scale_factor") or [1.0])
    divisor = cube.numbers("Scale_Factor", "reflectance_scale_factor", "reflectance scale factor")
    if any(divisor):
        factor = factor / divisor[0]
    offset = np.array(cube.numbers("add_offset") or [0.0])
    return Header(wavelengths, factor * np.ones(count), offset * np.ones(count), np.ones(count, bool))


def stated_nodata(cube: Variable) -> tuple[float, ...]:
    """The values that mark missing pixels."""
    names = ("_FillValue", "missing_value", "nodata", "Data_Ignore_Value", "data_ignore_value", "data ignore value")
    return tuple(dict.fromkeys(cube.numbers(*names)))


def _spacing(dimension: str, size: int, variables: list[Variable]) -> _Spacing | None:
    """None for a coordinate that is uneven, or that only counts the pixels."""
    found = next((other for other in variables if other.leaf == dimension and other.shape == (size,)), None)
    if found is None or size < 2 or found.dtype.kind not in "uif":
        return None
    packing = stated_header(found, 1, None)
    centres = found.values() * packing.factors + packing.offsets
    step = (centres[-1] - centres[0]) / (size - 1)
    counts = step == 1 and centres[0] in (0, 1) and not found.attributes.keys() & {"units", "axis", "standard_name"}
    if counts or not np.abs(centres - centres[0] - step * np.arange(size)).max() < abs(step) / 2:
        return None
    unit = text_of(found.attributes.get("units", "")).strip().lower()
    metres = next((metres for names, metres in _METRES.items() if re.fullmatch(names, unit)), None)
    return _Spacing(centres[0] - step / 2, step, metres)


def _crs(mapping: Variable) -> CRS | None:
    """From a grid mapping of the CF conventions."""
    texts = {key: text_of(value) for key, value in mapping.attributes.items()}
    stated = {key: mapping.numbers(key) if re.fullmatch(r"[-+\d.,eE]+", text) else text for key, text in texts.items()}
    with suppress(pyproj.exceptions.CRSError, KeyError):
        system = pyproj.CRS.from_cf({key: np.squeeze(value).tolist() for key, value in stated.items()})
        return CRS.from_wkt(system.to_wkt())
    return None


def stated_grid(cube: Variable, axes: str, variables: list[Variable]) -> tuple[Grid, bool]:
    """The grid, with y running down it, and whether the rows are stored from the bottom up."""
    shape = tuple(cube.shape[axes.index(axis)] for axis in "yx")
    names = [cube.dimensions[axes.index(axis)] if cube.dimensions else "" for axis in "yx"]
    variables = _nearest_first(cube, variables)
    mapping_name = text_of(cube.attributes.get("grid_mapping", "spatial_ref"))
    mapping = next((other for other in variables if other.leaf == mapping_name), None)
    crs = _crs(mapping) if mapping else None
    down, across = (_spacing(name, size, variables) for name, size in zip(names, shape, strict=True))
    if not down or not across:
        turned = mapping.numbers("GeoTransform") if mapping else []  # No x and y coordinates could place such a grid.
        if len(turned) == 6:
            return Grid.of(shape, Affine.from_gdal(*turned), crs), False
        return Grid.of(shape, Affine.identity(), None), False
    top = max(down.edge, down.edge + down.step * shape[0])
    transform = Affine(across.step, 0, across.edge, 0, -abs(down.step), top)
    if not crs and names[0].lower().startswith("lat"):
        crs = CRS.from_epsg(4326)
    pixel_size = None
    if across.metres and across.metres == down.metres:
        if not crs:
            pixel_size = abs(transform.determinant) ** 0.5 * across.metres
        elif crs.is_projected:
            transform = Affine.scale(across.metres / crs.linear_units_factor[1]) @ transform
    return Grid.of(shape, transform, crs, pixel_size), bool(down.step > 0)

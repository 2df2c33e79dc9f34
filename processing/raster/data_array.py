"""A raster from the xarray `DataArray` that a Python program gives in place of a path."""

import re
from collections.abc import Hashable
from types import SimpleNamespace
from typing import Any

import dask
import numpy as np
import rioxarray  # noqa: F401  # It gives arrays their `rio`.
import xarray as xr
from rasterio import Affine
from rasterio.enums import ColorInterp

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.workspace import Workspace
from ..georeferencing.grid import AS_SHOWN, Grid
from .alpha import with_alpha
from .header import Header, described_wavelength, plausible
from .pixels import Pixels
from .raster import RGB, Raster

_WAVELENGTH = "wave.*|wl|wvl|lambda|nm"
_AXES = {
    "band": f"bands?|channels?|c|rgba?|colou?r|variable|{_WAVELENGTH}",
    "y": "y|lat|latitude|northing|rows?|lines?|height",
    "x": "x|lon|longitude|easting|cols?|columns?|samples?|width",
}


def _is(name: Hashable, pattern: str) -> bool:
    return bool(re.fullmatch(pattern, str(name), re.IGNORECASE))


def _dimensions(data: xr.DataArray) -> list[Hashable]:
    """Those of (band, y, x). Where names do not tell, the bands are the shorter of the first and the last."""
    named = {axis: next((dim for dim in data.dims if _is(dim, names)), None) for axis, names in _AXES.items()}
    spectral = [axis.dims[0] for name, axis in data.coords.items() if axis.ndim == 1 and _is(name, _WAVELENGTH)]
    named["band"] = next(iter(spectral), named["band"])
    others = [dim for dim in data.dims if dim not in named.values()]
    if named["band"] is None:
        named["band"] = min(others[0], others[-1], key=data.sizes.__getitem__)
        others.remove(named["band"])
    return [others.pop(0) if dim is None else dim for dim in named.values()]


def _as_bands(data: xr.DataArray, name: str) -> xr.DataArray:
    """With the dimensions (band, y, x), and with no others of length one, such as a single date."""
    single = [dim for dim in data.dims if data.sizes[dim] == 1 and not _is(dim, "|".join(_AXES.values()))]
    data = data.squeeze(single[: max(data.ndim - 3, 0)])
    if data.ndim == 2 and not any(_is(dim, _AXES["band"]) for dim in data.dims):
        data = data.expand_dims("band")
    if data.ndim != 3 or not data.size or data.dtype.kind not in "buif":
        raise UserError(
            "{path} holds {dtype} in the dimensions {sizes}. Give real numbers in rows and columns, with at most one "
            "more dimension for the bands.",
            path=name,
            dtype=data.dtype,
            sizes=dict(data.sizes),
        )
    return data.transpose(*_dimensions(data))


def _transform(data: xr.DataArray, name: str) -> Affine:
    """The coordinates are believed before the stored transform, which slicing leaves as it was."""
    _, rows, columns = data.dims
    stored = data.rio._cached_transform() or Affine.identity()
    if stored.b or stored.d or rows not in data.coords or columns not in data.coords:
        return stored
    placed = []
    for dim, step, edge in ((columns, stored.a, stored.c), (rows, stored.e, stored.f)):
        centres = data[dim].values
        numbers = centres.dtype.kind in "uif"
        own_step = np.diff(centres[[0, -1]].astype(float))[0] / max(len(centres) - 1, 1) if numbers else 0
        if not np.isclose(own_step, step, rtol=1e-6, atol=0) and len(centres) > 1:
            step = own_step
        even = centres[0] + step * np.arange(len(centres)) if numbers and step else None
        if even is None or not np.allclose(centres, even, rtol=0, atol=abs(step) / 4):
            raise UserError(
                "The coordinates {axis!r} of {path} are not evenly spaced numbers. Resample it, or drop them.",
                axis=dim,
                path=name,
            )
        own_edge = float(centres[0] - step / 2)
        placed.append((float(step), edge if abs(own_edge - edge) < abs(step) * 1e-4 else own_edge))
    (width, left), (height, top) = placed
    if width == height == 1 and not data.rio.crs:  # These count the pixels of a picture that has no place.
        return AS_SHOWN @ Affine.translation(np.ceil(left), np.ceil(top))
    return Affine(width, 0, left, 0, height, top)


def _wavelengths(data: xr.DataArray) -> Array | None:
    """From a coordinate along the bands, or from the descriptions that rioxarray keeps as `long_name`."""
    band = data.dims[0]
    for name, axis in data.coords.items():
        if axis.dims == (band,) and axis.dtype.kind in "uif":
            numbered = axis.dtype.kind != "f" and axis.values.min() < 300
            if _is(name, _WAVELENGTH) or (name == band and not numbered and axis.values.min() >= 100):
                return plausible(axis.values.astype(float))
    descriptions = _of_each_band(data, "long_name", "")
    return plausible(np.array([described_wavelength(str(text)) for text in descriptions]))


def _of_each_band(data: xr.DataArray, name: str, default: Any) -> Array:
    """An attribute. One that lists the file's bands follows a selection of them, by their numbers."""
    stated = np.ravel(data.attrs.get(name, default))
    numbers = data[data.dims[0]].values
    if numbers.dtype.kind in "ui" and numbers.min() >= 1 and numbers.max() <= len(stated):
        return stated[numbers - 1]
    return np.broadcast_to(stated if len(stated) in (1, len(data)) else default, len(data))


def _header(data: xr.DataArray) -> Header:
    factors = _of_each_band(data, "scales" if "scales" in data.attrs else "scale_factor", 1).astype(float)
    offsets = _of_each_band(data, "offsets" if "offsets" in data.attrs else "add_offset", 0).astype(float)
    factors /= float(data.attrs.get("reflectance_scale_factor", 1)) or 1  # ENVI's.
    return Header(_wavelengths(data), factors, offsets, np.ones(len(data), bool))


def _roles(data: xr.DataArray, header: Header) -> tuple[ColorInterp, ...]:
    """As the bands are named or, in a photograph, in their usual order."""
    labels = [str(label).lower() for label in data[data.dims[0]].values]
    colours = {spelling: role for role in (*RGB, ColorInterp.alpha) for spelling in (role.name, role.name[0])}
    if header.wavelengths is None and len(data) in (3, 4) and not colours.keys() & labels:
        return (*RGB, ColorInterp.alpha)[: len(data)]
    return tuple(colours.get(label, ColorInterp.undefined) for label in labels)


def _pixels(data: xr.DataArray, masked: bool) -> Pixels:
    """Windows are copies, so no tool changes the user's array. If it is `masked`, validity is one more band."""
    widened = {"b1": "u1", "f2": "f4"}.get(data.dtype.str[1:], data.dtype.str[1:])
    parts = [data.variable, data["valid"].expand_dims(data.dims[:1]).variable] if masked else [data.variable]

    def read(rows: slice, columns: slice) -> Array:
        # Chunks already fill the cores. Only an array that lives on the user's own cluster has to be fetched from it.
        scheduler = dask.config.get("scheduler", "sync")
        windows = dask.compute(*(part[:, rows, columns] for part in parts), scheduler=scheduler)
        return np.concatenate([window.values for window in windows], dtype=widened)

    return Pixels((len(data) + masked, *data.shape[1:]), np.dtype(widened), read)


def from_data_array(data: xr.DataArray, name: str = "DataArray", workspace: Workspace | None = None) -> Raster:
    """With what the array states of its place, no-data, scale and wavelengths. It is read only window by window.

    NaN is no-data, and so is False in a coordinate `valid`, as `Raster.data_array` has it.
    """
    data = _as_bands(data, name)
    header = _header(data)
    tags = {str(key): value for key, value in data.attrs.items() if isinstance(value, str)}
    place = SimpleNamespace(shape=data.shape[1:], transform=_transform(data, name), crs=data.rio.crs, tags=tags.copy)
    nodata = data.rio.nodata
    masked = "valid" in data.coords and data["valid"].dims == data.dims[1:] and data["valid"].dtype == bool
    raster = Raster.of(
        name,
        _pixels(data, masked),
        Grid.stated(place),
        header,
        roles=_roles(data, header),
        tags=tags,
        nodata=() if nodata is None or np.isnan(nodata) else (float(nodata),),
        alpha=len(data) if masked else None,
        workspace=workspace or Workspace(),
    )
    return raster if masked else with_alpha(raster)

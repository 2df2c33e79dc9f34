"""Telling an alpha band from infrared, which is often tagged as one."""

from dataclasses import replace

from rasterio.enums import ColorInterp

from .raster import Raster


def with_alpha(raster: Raster) -> Raster:
    """With a band tagged alpha as its mask, if that is mostly clear or opaque."""
    if ColorInterp.alpha not in raster.roles[1:]:
        return raster
    band = raster.roles.index(ColorInterp.alpha, 1)
    values, _ = replace(raster, bands=(band,), nodata=()).squares(raster.survey(64, 64))
    values = values[values > 0]
    if values.size and (values == values.max()).mean() < 0.5:
        return raster
    return replace(raster, bands=tuple(other for other in raster.bands if other != band), alpha=band)

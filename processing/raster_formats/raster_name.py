"""A raster's name: its file, and the options that follow it after `|`, as in QGIS's layer sources."""

import re
from pathlib import Path
from typing import NamedTuple

from ..framework.files import ARRAYS

_OPTION = re.compile(r"\|(option:[^=|]+|variable|layername|axes|page|nodata)=([^|]*)", re.IGNORECASE)
_GDAL_VARIABLE = re.compile(r'(?:NETCDF|HDF5):"?(.+?)"?:/*([^:]+)', re.IGNORECASE)


class RasterName(NamedTuple):
    """What a name such as `wall.mat|variable=cube|axes=yxb` asks for."""

    file: str
    variable: str = ""
    axes: str = ""
    page: str = ""
    stated_nodata: bool = True
    """Whether the file's own no-data value counts. QGIS lets the user untick it."""
    open_options: tuple[tuple[str, str], ...] = ()


def parsed_name(name: str) -> RasterName:
    """The parts of a name. One that is a file's whole name has no others, whatever it holds."""
    if "|" in name and Path(name).exists():
        return RasterName(name)
    options = {key.lower(): value for key, value in _OPTION.findall(name)}
    file = _OPTION.sub("", name)
    variable = options.get("variable") or options.get("layername", "")
    in_gdal_form = _GDAL_VARIABLE.fullmatch(file)
    if in_gdal_form and Path(in_gdal_form[1]).is_file() and in_gdal_form[1].lower().endswith(ARRAYS):
        file, variable = in_gdal_form.groups()
    return RasterName(
        file,
        variable.strip("/"),
        options.get("axes", "").lower(),
        options.get("page", ""),
        options.get("nodata", "").lower() != "none",
        tuple((key.partition(":")[2].upper(), value) for key, value in options.items() if key.startswith("option:")),
    )

"""How long a unit of a map really is, and the coordinate systems that say so or only seem to."""

import re
from dataclasses import dataclass

import numpy as np
import pyproj
from rasterio.crs import CRS

from ...algorithms.kernel import Array

WALL = 'LOCAL_CS["Wall",LOCAL_DATUM["Wall",0],UNIT["metre",1],AXIS["Easting",EAST],AXIS["Northing",NORTH]]'
_PICTURE = "Danqing_picture"


@dataclass(frozen=True)
class Scale:
    """The true length of one map unit along x and along y, in `unit`: "m", "px", or "unit" where it is unknown."""

    x: float
    y: float
    unit: str

    @property
    def area_unit(self) -> str:
        """The unit of areas."""
        return {"m": "m²", "px": "px"}.get(self.unit, "unit²")


def scale_of(crs: CRS | None, x: float, y: float) -> Scale:
    """The scale of a coordinate system near (x, y)."""
    if not crs:
        return Scale(1, 1, "unit")
    system = pyproj.CRS(crs.to_wkt())
    factor = system.axis_info[0].unit_conversion_factor
    if system.is_geographic or re.search(r'METHOD\["(Popular Visualisation Pseudo )?Mercator', system.to_wkt()):
        step = 1e-7 / factor if system.is_geographic else 1
        to_degrees = pyproj.Transformer.from_crs(system, system.geodetic_crs, always_xy=True)
        (lon, *lons), (lat, *lats) = to_degrees.transform([x, x + step, x], [y, y, y + step])
        ellipsoid = system.get_geod() or pyproj.Geod(ellps="WGS84")
        across, up = ellipsoid.inv([lon, lon], [lat, lat], lons, lats)[2]
        if np.isfinite(across + up):
            return Scale(across / step, up / step, "m")
        return Scale(1, 1, "unit")
    return Scale(factor, factor, "m")


def is_stand_in(crs: CRS | None, x: float, y: float) -> bool:
    """Whether a place is the made-up one that OpenDroneMap gives to models that have no true one."""
    return crs is not None and max(abs(x), abs(y)) < 1e4 and crs.to_epsg() == 32630


def is_wall_in_degrees(crs: CRS | None, bounds: Array) -> bool:
    """Whether what is said to be in degrees is a wall's metres: it lies at 0, 0, where the Earth has only sea.

    A new QGIS project stamps EPSG:4326 on whatever is georeferenced or drawn in it.
    """
    if not (crs and crs.is_geographic):
        return False
    near_origin = (bounds[:2] < 2).all() and (bounds[2:] > -2).all()
    return bool(near_origin and 0.005 < (bounds[2:] - bounds[:2]).max() < 100)


def is_picture_crs(crs: CRS | None) -> bool:
    """Whether a coordinate system is one that `crs_to_write` made."""
    return bool(crs and _PICTURE in crs.to_wkt())


def crs_to_write(crs: CRS | None, scale: Scale) -> CRS | None:
    """The coordinate system for a file. A picture that has a true scale but no system gets one whose unit has it.

    Unlike metadata, this outlives "Save as" in QGIS. No transformation leads to it, so layers stay on the picture.
    """
    if scale.unit != "m" or (crs and not is_picture_crs(crs)):
        return crs
    # PROJ would convert between two of these if they shared a datum.
    datum = f'LOCAL_DATUM["Picture_{scale.x:.15g}",0]'
    unit = f'UNIT["picture_unit",{scale.x:.15g}]'
    return CRS.from_wkt(f'LOCAL_CS["{_PICTURE}",{datum},{unit},AXIS["Easting",EAST],AXIS["Northing",NORTH]]')

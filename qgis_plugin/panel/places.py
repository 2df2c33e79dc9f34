"""Where the workbench puts its files. It never replaces one."""

from __future__ import annotations

import json
import tempfile
from itertools import count
from pathlib import Path
from typing import Any

from qgis import core

from ...processing.framework.messages import UserError


def stem_of(image: core.QgsRasterLayer) -> str:
    """The name of an image's file, without its ending."""
    return Path(core.QgsProviderRegistry.instance().decodeUri("gdal", image.source()).get("path") or "image").stem


def _is_writable(folder: Path) -> bool:
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


def new_path(image: core.QgsRasterLayer, ending: str, suffix: str = "") -> Path:
    """Named after the image. It is beside the project or else the image, and never in QGIS's temporary folder."""
    temporary = core.QgsProcessingUtils.tempFolder()
    for folder in (Path(core.QgsProject.instance().homePath()), Path(image.source()).parent, Path.home()):
        if folder.is_absolute() and not folder.is_relative_to(temporary) and _is_writable(folder):
            paths = (folder / f"{stem_of(image)}_{ending}{f'_{n}' * (n > 1)}{suffix}" for n in count(1))
            return next(path for path in paths if not path.exists())
    raise UserError("There is no folder to write in. Save the project in one of your own.")


def scratch_path(name: str) -> str:
    """In a new folder, which QGIS removes when it ends."""
    return str(core.QgsProcessingUtils.generateTempFilename(name))


def scratch_layer(image: core.QgsRasterLayer, shapes: list[tuple[core.QgsGeometry, dict[str, Any]]]) -> str:
    """A file for a tool, of some geometries in the image's coordinates and their fields."""
    features = [{"type": "Feature", "geometry": json.loads(shape.asJson()), "properties": own} for shape, own in shapes]
    layer: dict[str, Any] = {"type": "FeatureCollection", "features": features}
    if image.crs().isValid():
        layer["crs"] = {"type": "name", "properties": {"name": image.crs().toWkt(core.Qgis.CrsWktVariant.Preferred)}}
    Path(path := scratch_path("asked.geojson")).write_text(json.dumps(layer), "utf-8")
    return path


def geometries_in(path: str) -> list[core.QgsGeometry]:
    """Those of a GeoJSON file that a tool wrote."""
    features = json.loads(Path(path).read_bytes())["features"]
    return [core.QgsJsonUtils.geometryFromGeoJson(json.dumps(feature["geometry"])) for feature in features]

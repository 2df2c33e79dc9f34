"""labelme's JSON files as a layer. Their shapes are in a picture's pixels, whatever its georeferencing."""

import base64
import io
import json
import warnings
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import shapely
from PIL import ExifTags, Image
from rasterio import Affine, features

from ...algorithms.kernel import Array
from ..framework.files import listed
from ..framework.messages import UserError
from ..framework.text import decoded
from ..georeferencing.grid import AS_SHOWN, Grid, moved

IGNORED = "__ignore__"


class Canvas(NamedTuple):
    """The size of the picture that shapes lie on, and whether its EXIF orientation has been allowed for."""

    width: int
    height: int
    as_stored: bool


def _document(file: Path) -> dict[str, Any] | None:
    """None for any other kind of file."""
    data = file.read_bytes() if file.suffix.lower() == ".json" and file.is_file() else b""
    if b'"shapes"' not in data or b'"imagePath"' not in data:
        return None
    try:
        document = json.loads(data)
    except UnicodeDecodeError:  # Older versions save in the system's encoding.
        document = json.loads(str(decoded(data)))
    return document if "shapes" in document else None


def _masked(corner: Array, encoded: str) -> shapely.Geometry:
    """The pixels of a mask, which is a PNG of its bounding box."""
    with Image.open(io.BytesIO(base64.b64decode(encoded))) as image:
        inside = np.asarray(image.convert("L")) > 0
    place = Affine.translation(*corner.astype(int))
    patches = features.shapes(inside.astype(np.uint8), inside, transform=place)
    return shapely.MultiPolygon([shapely.geometry.shape(patch) for patch, _ in patches])


def _geometry(shape: dict[str, Any]) -> shapely.Geometry | None:
    kind = shape.get("shape_type") or "polygon"
    points = np.array(shape["points"], float).reshape(-1, 2)
    if not len(points):
        return None
    if kind == "mask":
        return _masked(points.min(0), shape["mask"])
    if kind in ("point", "points") or len(points) == 1:
        return shapely.MultiPoint(points)
    if kind == "circle":
        return shapely.Point(points[0]).buffer(np.hypot(*(points[1] - points[0])), 64)
    if kind == "rectangle":
        return shapely.box(*points.min(0), *points.max(0))
    if kind in ("line", "linestrip") or len(points) == 2:
        return shapely.LineString(points)
    return shapely.make_valid(shapely.Polygon(points), method="structure")


def _uncovered(shapes: Array, labels: Array) -> Array:
    """In labelme a later shape covers an earlier one, as a loss is drawn over the paint around it."""
    is_area = shapely.get_dimensions(shapes) == 2
    covers = shapes.copy()
    covers[~is_area] = shapely.buffer(shapes[~is_area], 1.5)
    under, over = shapely.STRtree(covers).query(shapes, "intersects")
    hides = is_area[under] & (over > under) & (labels[over] != labels[under])
    left = shapes.copy()
    for i in np.unique(under[hides]):
        rest = shapely.difference(shapes[i], shapely.union_all(covers[over[hides & (under == i)]]))
        left[i] = shapes[i] if rest.is_empty else rest
    return left


def _as_stored(shapes: Array, canvas: Canvas, picture: Path) -> tuple[Array, Canvas]:
    """From the picture as labelme shows it, turned upright, to its pixels as stored. It may be missing."""
    with suppress(OSError, Image.DecompressionBombError), warnings.catch_warnings(action="ignore"):
        with Image.open(picture) as image:
            # Asking a PNG itself would decode all its pixels.
            orientation = Image.Image.getexif(image).get(ExifTags.Base.Orientation, 1)
            stored = image.size
        width, height = canvas[:2] if canvas.width else stored[:: -1 if orientation in (5, 6, 7, 8) else 1]
        turn = {
            2: Affine(-1, 0, width, 0, 1, 0),
            3: Affine(-1, 0, width, 0, -1, height),
            4: Affine(1, 0, 0, 0, -1, height),
            5: Affine(0, 1, 0, 1, 0, 0),
            6: Affine(0, 1, 0, -1, 0, width),
            7: Affine(0, -1, height, -1, 0, width),
            8: Affine(0, -1, height, 1, 0, 0),
        }.get(orientation, Affine.identity())
        if turn.a:
            return moved(shapes, turn), Canvas(width, height, True)
        if (width, height) == stored and width != height:  # The program that saved these did not turn it.
            return shapes, Canvas(width, height, True)
        return moved(shapes, turn), Canvas(height, width, True)
    return shapes, canvas


def _rows(file: Path, document: dict[str, Any]) -> tuple[list[tuple[Any, ...]], str, Canvas]:
    labels = np.array([str(shape["label"] or "") for shape in document["shapes"]], str)
    shapes = _uncovered(np.array([_geometry(shape) for shape in document["shapes"]], object), labels)
    picture = file.parent / PureWindowsPath(document["imagePath"]).as_posix()
    renamed = file.with_suffix(picture.suffix)
    if not picture.is_file() and renamed.is_file():
        picture = renamed
    canvas = Canvas(int(document.get("imageWidth") or 0), int(document.get("imageHeight") or 0), False)
    shapes, canvas = _as_stored(shapes, canvas, picture)
    rows = zip(labels.tolist(), moved(shapes, AS_SHOWN), strict=True)
    return [(label, picture.name, shape) for label, shape in rows if label != IGNORED], picture.name, canvas


def read_labelme(path: str) -> gpd.GeoDataFrame | None:
    """A file, folder or pattern, with the fields `label` and `image`; or None if it is not labelme's.

    The shapes lie as on a picture with no georeferencing, and `attrs["canvases"]` has each image's `Canvas`.
    """
    rows, canvases = [], {}
    for file in listed(path) or [Path(path)]:
        try:
            if document := _document(file):
                own, image, canvas = _rows(file, document)
                rows += own
                canvases[image] = canvas
        except (ValueError, TypeError, LookupError, AttributeError, OSError, shapely.errors.GEOSException) as error:
            raise UserError(
                "{path} cannot be read as a file of labelme: {cause}. Open it in labelme and save it again.",
                path=file,
                cause=error,
            ) from None
    if not canvases:
        return None
    layer = gpd.GeoDataFrame(rows, columns=["label", "image", "geometry"], geometry="geometry")
    layer.attrs = {"canvases": canvases}
    return layer


def on_pixels(layer: gpd.GeoDataFrame, grid: Grid, source: str, image: str) -> Array:
    """The shapes in the pixel coordinates of the raster at `image`, which must be of the size that they were on."""
    shapes = moved(layer.geometry.to_numpy(), ~AS_SHOWN)
    for name in layer["image"].unique():
        own = (layer["image"] == name).to_numpy()
        canvas = layer.attrs["canvases"][name]
        if not canvas.as_stored:
            shapes[own], canvas = _as_stored(shapes[own], canvas, Path(image))
        if canvas.width and (canvas.height, canvas.width) != grid.shape:
            raise UserError(
                "{source} was drawn on {name}, of {theirs} pixels, and this raster has {ours}. Give that picture as "
                "the input, or label this one.",
                source=source,
                name=name,
                theirs=f"{canvas.width} x {canvas.height}",
                ours=f"{grid.width} x {grid.height}",
            )
    return shapes

"""One layer for many images: which features belong to which."""

from pathlib import Path, PureWindowsPath

import geopandas as gpd
import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.names import meaning
from ..georeferencing.grid import Grid
from .labels import field_named
from .layers import ElsewhereError, Note, in_pixels, read_layer
from .legend import tidy


def _is_image(stated: str, image: Path) -> bool:
    """By its name, with or without the ending, and by its folder where the next folder has one of that name."""
    path = PureWindowsPath(stated)
    if meaning(path.name) in (meaning(image.name), meaning(image.stem)):
        image = image.absolute()
        namesake = image.parent.parent / path.parent.name / path.name
        return path.parent.name in ("", "..", image.parent.name) or not namesake.is_file()
    # A copy in another format stands for the original, unless both are there.
    return meaning(path.stem) == meaning(image.stem) and not (image.parent / path.name).exists()


def _stated_images(layer: gpd.GeoDataFrame) -> list[str]:
    field = field_named(layer, "image")
    return [tidy(name) for name in layer[field]] if field else [""] * len(layer)


def on_image(layer: gpd.GeoDataFrame, image: str | Path) -> Array:
    """Which features name this image in their field `image`, or name none."""
    stated = _stated_images(layer)
    fits = {name: not name or _is_image(name, Path(image)) for name in set(stated)}
    return np.array([fits[name] for name in stated], bool)


def meant_for(layer: gpd.GeoDataFrame, source: str, image: str, note: Note) -> Array:
    """As `on_image`, for a layer that the user has given with this image, and of which some must be used.

    One that was drawn on a single other image is all used, as this may be a denoised or calibrated copy of that.
    """
    own = on_image(layer, image)
    if own.any():
        return own
    names = sorted(set(_stated_images(layer)))
    if len(names) > 1:
        raise UserError(
            "The features of {source} are for other images than {name}: {names}. Check their field 'image'.",
            source=source,
            name=Path(image).name,
            names=", ".join(names[:20]),
        )
    note(
        "{source} was drawn on {other}, and is used on {name}.",
        source=Path(source).name,
        other=PureWindowsPath(names[0]).name,
        name=Path(image).name,
    )
    return ~own


def placed_parts(
    layer: gpd.GeoDataFrame, own: Array, grid: Grid, source: str, image: str, note: Note, may_miss: bool = False
) -> tuple[Array, Array]:
    """`in_pixels` of the `own` features, with indices into the whole layer. If it `may_miss`, there may be none."""
    try:
        if own.any():
            parts, owners = in_pixels(layer[own], grid, source, image, note)
            return parts, np.flatnonzero(own)[owners]
    except ElsewhereError:
        if not may_miss:
            raise
    return np.empty(0, object), np.empty(0, int)


def read_parts(source: str, grid: Grid, image: str, note: Note, in_batch: bool = False) -> Array:
    """The single geometries that a layer has for an image, in its pixels.

    There are none only in a batch, where the field `image` gives them all to other images.
    """
    layer = read_layer(source)
    own = on_image(layer, image) if in_batch else meant_for(layer, source, image, note)
    parts = placed_parts(layer, own, grid, source, image, note)[0]
    if not len(parts):
        note("Nothing in {source} is for this image, so it was not used.", source=Path(source).name)
    return parts

"""Which images a model learns from, and which samples are for which of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.options import RasterOptions, SampleOptions
from ..framework.workspace import Workspace
from ..images.cube import Cube
from ..images.picture import Picture
from ..raster.raster import Raster
from ..raster.surveying import survey
from ..vector.image_field import on_image, placed_parts
from ..vector.labels import read_labels
from ..vector.layers import Note, read_layer
from ..vector.samples import Marks, read_marks

MOST_IMAGES, PALETTE_IMAGES = 60, 12

Image = TypeVar("Image", Picture, Cube)
Opener = Callable[[str, Workspace, str | None], Image]
"""Opens the image of a name, with a mask or none."""


class Marked(NamedTuple, Generic[Image]):
    """The images to learn from, and the samples on each under one legend. Without samples, `marks` is empty."""

    images: list[Image]
    marks: list[Marks]


class _Placed(NamedTuple):
    """An image's samples: single geometries in its pixels, their features, and how mixed the classes look."""

    name: str
    parts: Array
    features: Array
    within_class_variance: float


def marked_image(image: Image, options: SampleOptions) -> Marked[Image]:
    """The one image that the user has given the samples with."""
    if not options.samples:
        return Marked([image], [])
    raster = image.raster
    marks = read_marks(options.samples, options.class_field, raster.grid, raster.name, raster.workspace)
    return Marked([image], [marks])


def marked_survey(
    names: Sequence[str],
    open_image: Callable[[RasterOptions, Workspace], Image],
    opening: RasterOptions,
    options: SampleOptions,
    workspace: Workspace,
) -> Marked[Image]:
    """Those of a survey's images that the samples are meant for or, without samples, a few for a palette.

    Broken images are passed over. The extent never counts, and the mask only for a palette.
    """

    def opened(name: str, workspace: Workspace, mask: str | None) -> Image:
        image = open_image(RasterOptions(**vars(opening) | {"input": name, "extent": None, "mask": mask}), workspace)
        survey(image.raster, 8, 32)  # Raises for one that cannot be read, or has only no-data.
        return image

    if options.samples:
        marked = _sampled_images(names, opened, options.samples, options.class_field, workspace)
    else:
        marked = Marked(_palette_images(names, opened, opening.mask, workspace), [])
    used = ", ".join(Path(image.raster.name).name for image in marked.images)
    workspace.progress.note("The model learnt from: {names}.", names=used)
    return marked


def spread(count: int, most: int) -> Array:
    """At most `most` indices below `count`, evenly spaced."""
    return np.unique(np.linspace(0, count - 1, most).round().astype(int))


def _palette_images(names: Sequence[str], opened: Opener[Image], mask: str | None, workspace: Workspace) -> list[Image]:
    """Each is masked, so that no masked colour becomes a class. One that lies outside the mask is passed over."""
    layer = read_layer(mask) if mask else None
    images, errors = [], []
    for name in (names[i] for i in spread(len(names), PALETTE_IMAGES)):
        is_masked = layer is not None and on_image(layer, name).any()
        try:
            images.append(opened(name, workspace, mask if is_masked else None))
        except UserError as error:
            errors.append(error)
    if not images:
        raise errors[0]
    return images


@contextmanager
def _in_passing(workspace: Workspace) -> Iterator[Workspace]:
    """For a look at one of perhaps thousands of images, which leaves no note, no open file and no copy behind."""
    passing = Workspace(workers=workspace.workers)
    with passing.stack:
        try:
            yield passing
        finally:
            passing.stop()


def _within_class_variance(raster: Raster, parts: Array, labels: Array) -> float:
    """As a share of the samples' whole variance."""
    some = slice(None, None, len(parts) // 500 + 1)
    points = shapely.get_coordinates(shapely.point_on_surface(parts[some]))
    columns, rows = np.floor(points).astype(int).T
    values = pd.DataFrame(raster.around(rows, columns, 1)[0][..., 0, 0].T.astype(float))
    within = (values - values.groupby(labels[some]).transform("mean")).pow(2).sum().sum()
    whole = (values - values.mean()).pow(2).sum().sum()
    return float(within / (whole or np.nan))


def _placed(
    name: str, raster: Raster, layer: gpd.GeoDataFrame, own: Array, labels: Array, source: str, note: Note
) -> list[_Placed]:
    """The `own` features that fall on a raster, if any do."""
    parts, features = placed_parts(layer, own, raster.grid, source, name, note)
    inside = shapely.intersection(parts, shapely.box(0, 0, raster.grid.width, raster.grid.height))
    kept = ~shapely.is_empty(inside)
    if not kept.any():
        return []
    variance = _within_class_variance(raster, inside[kept], labels[features[kept]])
    return [_Placed(name, parts[kept], features[kept], variance)]


def _meant(placed: list[_Placed]) -> list[_Placed]:
    """Photographs with no place, or of different walls, lie on one another. Samples are meant for those they fit."""

    def loses_to(one: _Placed, other: _Placed) -> bool:
        fits_worse = one.within_class_variance > 1.5 * other.within_class_variance + 0.01
        return fits_worse and bool(np.isin(one.features, other.features).mean() > 0.5)

    return [one for one in placed if not any(loses_to(one, other) for other in placed)]


def _sampled_images(
    names: Sequence[str], opened: Opener[Image], source: str, field: str | None, workspace: Workspace
) -> Marked[Image]:
    layer, progress = read_layer(source), workspace.progress
    legend, labels, coded = read_labels(layer, field, source, note=progress.note)
    # Among several, a broken image is named later, when its turn comes to be mapped.
    passed_over = [UserError] if len(names) > 1 else []
    placed: list[_Placed] = []
    for number, name in enumerate(names):
        own = on_image(layer, name) & (labels >= 0)
        if own.any():
            with suppress(*passed_over), _in_passing(workspace) as passing:
                placed += _placed(name, opened(name, passing, None).raster, layer, own, labels, source, progress.note)
        progress.advance(number / len(names) / 2)
    placed = _meant(placed)
    if not placed:
        raise UserError(
            "Nothing in {source} falls on any of the images. Check their coordinate systems.", source=source
        )
    if len(placed) > MOST_IMAGES:
        raise UserError(
            "The samples lie on {count} images, and at most 60 can be learnt from. Give each a field 'image'.",
            count=len(placed),
        )

    features = np.unique(np.concatenate([one.features for one in placed]))
    if unlabelled := np.count_nonzero(labels < 0):
        progress.note("Features left out because they have no label: {count}.", count=unlabelled)
    if lost := len(layer) - unlabelled - len(features):
        progress.note("Features left out because they are outside the raster: {count}.", count=lost)
    classes = np.unique(labels[features])
    return Marked(
        [opened(one.name, workspace, None) for one in placed],
        [Marks(legend, one.parts, labels[one.features], coded).of_classes(classes) for one in placed],
    )

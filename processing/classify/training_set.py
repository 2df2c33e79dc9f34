"""The training set: patches around the samples, gathered from each image and joined."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.classification.patches import centres
from ...algorithms.classification.protocol import PATCH, Survey, TrainingSet, required
from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.options import SampleOptions
from ..georeferencing.grid import BLOCK
from ..images.cube import Cube
from ..images.picture import Picture, on_one_scale
from ..raster.depth import Exposure
from ..raster.raster import Raster
from ..raster.surveying import survey
from ..vector.legend import Legend
from ..vector.samples import Marks, Pixels, thinned
from .class_colours import in_paint_colours
from .describing import describe, pixel_of
from .model_file import Input
from .palette_samples import palette_samples
from .survey_samples import Marked, spread

MOST_PICTURE_SAMPLES = 60
"""Pixels of one class that the published methods learn from. They tune themselves by fitting again and again."""
MOST_STROKE_SAMPLES, MOST_IN_ALL = 400, 2400
"""Pixels that the default learns from: of one class, and of all."""
CUBE_PATCH = 11
_IMAGE_STEP = 2**32
"""Is added to a sample's row once for each image before its own, so that its place also says which image that is."""


class Samples(NamedTuple):
    """A training set, the classes that its labels index, and the kind of images that it comes from."""

    training: TrainingSet
    legend: Legend
    input: Input
    by_user: bool = True
    """False for the samples of a palette that was found."""
    images: Sequence[Picture | Cube] = ()

    @property
    def pictures(self) -> list[Picture]:
        """The images, if they are photographs. They are on one scale."""
        return [image for image in self.images if isinstance(image, Picture)]

    def everywhere(self) -> Array:
        """Places (n, 2), counted as the samples' are, evenly over all the images."""
        shares = (np.indices((20, 20)).reshape(2, -1).T + 0.5) / 20
        shapes = (image.raster.grid.shape for image in self.images)
        return np.concatenate([shares * shape + (_IMAGE_STEP * index, 0) for index, shape in enumerate(shapes)])

    def located(self) -> tuple[Array, Array, Array]:
        """Each sample's image, row and column."""
        return _located(required(self.training.places))


def _located(places: Array) -> tuple[Array, Array, Array]:
    owners, rows = np.divmod(places[:, 0], _IMAGE_STEP)
    return owners, rows, places[:, 1]


def picture_samples(
    marked: Marked[Picture], options: SampleOptions, within_extent: bool = False, most: int | None = None
) -> Samples:
    """The user's samples, wherever they lie; or, without any, those of a palette of `options.classes` paints.

    The palette is that of the whole pictures, unless it is wanted `within_extent`. A class gets at `most` so many
    pixels, which are taken from its features in turn.
    """
    if options.samples and options.classes:
        raise UserError("Give either samples or a number of paints, not both.")
    _check_alike(marked.images, [picture.grey for picture in marked.images])
    pictures = on_one_scale(marked.images)
    if marked.marks:
        legend = marked.marks[0].legend
        _check_two_classes(legend)
        pixels, owners = _marked_pixels(pictures, marked.marks, most or _most_pixels(legend), BLOCK, options.seed)
    else:
        legend, pixels, owners = palette_samples(pictures, options.classes, options.seed, within_extent)
    training = _gathered(pictures, legend, pixels, owners, PATCH, options.seed)
    whites, brightnesses = zip(*(picture.exposure() for picture in pictures), strict=True)
    exposure = Exposure(max(whites), float(np.median(brightnesses)))
    kind = Input("grey" if pictures[0].grey else "srgb", exposure=exposure, pixel=pixel_of(pictures[0]))
    if marked.marks:
        training = replace(training, describe=lambda places: describe(pictures, _located(places), kind.pixel))
    return Samples(training, in_paint_colours(legend, training), kind, bool(marked.marks), pictures)


def extra_samples(picture: Picture, marks: Marks, kind: Input, seed: int) -> Samples:
    """Samples to add to a model of this `kind`. They may be all of one class."""
    pixels, owners = _marked_pixels([picture], [marks], _most_pixels(marks.legend), BLOCK, seed)
    training = _gathered([picture], marks.legend, pixels, owners, PATCH, seed)
    return Samples(training, in_paint_colours(marks.legend, training), kind, True, [picture])


def _most_pixels(legend: Legend) -> int:
    return int(np.clip(MOST_IN_ALL // len(legend), MOST_PICTURE_SAMPLES, MOST_STROKE_SAMPLES))


def _check_two_classes(legend: Legend) -> None:
    if len(legend) < 2:
        raise UserError(
            "All the samples are of one class, '{name}'. Sample at least two, or check which field holds the class.",
            name=legend[0].name,
        )


def cube_samples(marked: Marked[Cube], seed: int) -> Samples:
    """The user's samples, wherever they lie, with a survey of all the cubes."""
    cubes, legend = marked.images, marked.marks[0].legend
    first = cubes[0]
    if first.count < 2:
        raise UserError(
            "{path} has one band, and a spectral image needs several. Join your band images with 'Stack bands' first, "
            "or use 'Segment a painting' for a grey photograph.",
            path=first.raster.name,
        )
    levels = [cube.level() for cube in cubes]
    kinds = [
        "reflectance" if cube.is_reflectance(level) else "counts" for cube, level in zip(cubes, levels, strict=True)
    ]
    _check_alike(cubes, [(np.round(cube.bands).tolist(), kind) for cube, kind in zip(cubes, kinds, strict=True)])
    _check_two_classes(legend)
    most = min(200, 40_000 // first.count + 20)
    pixels, owners = _marked_pixels(cubes, marked.marks, most, first.side, seed)
    training = _gathered(cubes, legend, pixels, owners, CUBE_PATCH, seed)
    wavelengths = np.full(first.count, np.nan) if first.wavelengths is None else first.wavelengths
    kind = Input(kinds[0], wavelengths=wavelengths, level=float(np.median(levels)))
    return Samples(replace(training, survey=_joined_survey(cubes)), legend, kind, True, cubes)


def _check_alike(images: Sequence[Picture | Cube], kinds: Sequence[object]) -> None:
    for image, kind in zip(images, kinds, strict=True):
        if kind != kinds[0]:
            raise UserError(
                "{path} and {other} differ in their bands or scale, so one model cannot learn from both.",
                path=image.raster.name,
                other=images[0].raster.name,
            )


def _joined_survey(cubes: Sequence[Cube]) -> Survey:
    """An equal share of each cube's, so that the whole is no larger than that of one."""
    all_values, all_valid = [], []
    for cube in cubes:
        values, valid = cube.survey(wanted=False)
        kept = spread(len(valid), -(-len(valid) // len(cubes)))
        all_values.append(values.take(kept, 1))
        all_valid.append(valid[kept])
    return np.concatenate(all_values, 1), np.concatenate(all_valid)


def _candidates(raster: Raster, marks: Marks, most: int, side: int, seed: int) -> list[Pixels]:
    """The `most` pixels of each class in each block of this `side`."""
    found = []
    for window, pixels in marks.pixels(raster.grid.whole, raster.workspace.progress, side):
        if len(pixels.rows) > most * len(marks.legend):  # Do not spend a polygon's few picks on no-data.
            valid = raster.read(window)[1]
            pixels = pixels.where(valid[pixels.rows - window.row_off, pixels.columns - window.col_off])
        found.append(thinned(pixels, most, seed))
    return found


def _clicks_first(marks: Marks) -> Marks:
    """A rough polygon gives way around a click of another class, which marks something small within it."""
    dimensions, parts = shapely.get_dimensions(marks.parts), marks.parts.copy()
    points = np.flatnonzero(dimensions == 0)
    found, polygons = shapely.STRtree(parts).query(parts[points], "within")
    clicks = points[found]
    odd = (dimensions[polygons] == 2) & (marks.labels[clicks] != marks.labels[polygons])
    for polygon in np.unique(polygons[odd]):
        holes = shapely.buffer(shapely.multipoints(parts[clicks[odd & (polygons == polygon)]]), 2)
        rest = shapely.difference(shapely.make_valid(parts[polygon]), holes)
        parts[polygon] = parts[polygon] if rest.is_empty else rest
    return replace(marks, parts=parts)


def _marked_pixels(
    images: Sequence[Picture | Cube], marks: Sequence[Marks], most: int, side: int, seed: int
) -> tuple[Pixels, Array]:
    """At most `most` pixels of each class from all the images together, and the index of each one's image."""
    first_groups = np.cumsum([0, *(len(own.parts) for own in marks)])
    found = [Pixels(*np.empty((4, 0), np.int64))]
    for image, own, first_group in zip(images, marks, first_groups, strict=False):
        own = _clicks_first(own) if isinstance(image, Picture) else own
        candidates = _candidates(image.raster, own, most, side, seed)
        found += [pixels._replace(groups=pixels.groups + first_group) for pixels in candidates]
    pixels = thinned(Pixels(*map(np.concatenate, zip(*found, strict=True))), most, seed)
    return pixels, np.searchsorted(first_groups, pixels.groups, "right") - 1


def _patches(images: Sequence[Picture | Cube], places: Array, side: int) -> tuple[Array, Array]:
    """A picture's bytes or a cube's true values (bands, n, side, side) around n `places`, and their validity."""
    owners, rows, columns = _located(places)
    pieces = []
    for index, image in enumerate(images):
        stored = image.raster.around(rows[owners == index], columns[owners == index], side)
        if len(stored[1]):
            pieces.append(image.as_bytes(*stored) if isinstance(image, Picture) else image.scaled(*stored))
    if len(pieces) == 1:
        return pieces[0]
    values, valid = zip(*pieces, strict=True)
    order = np.argsort(np.argsort(owners, kind="stable"))
    return np.concatenate(values, 1).take(order, 1), np.concatenate(valid)[order]


def _check_every_class(legend: Legend, labels: Array) -> None:
    if lacking := [entry.name for label, entry in enumerate(legend) if label not in labels]:
        raise UserError(
            "No usable sample is left for: {names}. Each is outside the raster, on no-data, without geometry, or on "
            "another class's pixel. Move or remove them.",
            names=", ".join(lacking),
        )


def _gathered(
    images: Sequence[Picture | Cube], legend: Legend, pixels: Pixels, owners: Array, side: int, seed: int
) -> TrainingSet:
    """The patches around those `pixels` that have data. `owners` are the indices of their images."""
    raster = images[0].raster
    if not len(owners):
        survey(raster, 8, 32)  # Raises if the fault is the raster's.
        _check_every_class(legend, pixels.labels)
    places = np.c_[pixels.rows + _IMAGE_STEP * owners, pixels.columns]
    read = partial(_patches, images)
    training = TrainingSet(*read(places, side), pixels.labels, pixels.groups, seed, places=places, read=read)
    usable = centres(training.valid)
    if not usable.any():
        survey(raster, 8, 32)  # Raises if the fault is the raster's.
    if not usable.all():
        count = np.count_nonzero(~usable)
        raster.workspace.progress.note("Samples left out because they are on no-data: {count}.", count=count)
        training = training.where(usable)
    _check_every_class(legend, training.labels)
    return training

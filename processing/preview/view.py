"""The map of a view, with its corrections: in the photograph's own pixels, or in fewer."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from rasterio import Affine
from rasterio.windows import Window

from ...algorithms.classification.protocol import HALO, Labelling
from ...algorithms.features.tokens import Tokens
from ...algorithms.kernel import Array
from ..class_maps.corrections import read_corrections
from ..class_maps.revising import revised
from ..class_maps.stored_map import Chunks
from ..classify.adapting import held_to
from ..classify.predict import label_picture
from ..framework.kept import Kept
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..georeferencing.grid import BLOCK, Grid, moved
from ..images.picture import Picture
from ..vector.legend import Legend
from .lesson import Lesson
from .options import ViewOptions
from .unpacked import Unpacked

PIXELS_TO_A_TOKEN = 250
"""At the least, in a view that is thinned out."""
_blocks = Kept[Labelling](24)
_tokens = Kept[Tokens](1)


class View(NamedTuple):
    """A class map that is yet to be worked out."""

    chunks: Chunks
    grid: Grid
    legend: Legend


def _exact(picture: Picture, lesson: Lesson) -> Chunks:
    """The very blocks of a run on the whole photograph. They are kept, so a correction costs little."""

    def labelled(rgb: Array, valid: Array, corner: tuple[int, int]) -> Labelling:
        classifier, (top, left) = lesson.classifier, corner
        if lesson.tokens:
            part = slice(top, top + valid.shape[0]), slice(left, left + valid.shape[1])
            classifier = classifier.in_context(lesson.tokens, part)
        return held_to(classifier, lesson.pins, rgb, valid, corner)

    def label(rgb: Array, valid: Array, corner: tuple[int, int]) -> Labelling:
        return _blocks.get((lesson.name, corner), lambda: labelled(rgb, valid, corner))

    return label_picture(picture, label, picture.read, HALO, BLOCK)


def _thinned_out(unpacked: Unpacked, view: Picture, lesson: Lesson) -> Chunks:
    classifier, area, shape = lesson.classifier, unpacked.picture.raster.area, view.raster.grid.shape
    if tokens := lesson.tokens:
        most = max(shape[0] * shape[1] // PIXELS_TO_A_TOKEN, 1)
        key = unpacked.file, tokens.levels[0].shape, area.flatten(), shape
        classifier = classifier.in_context(_tokens.get(key, lambda: tokens.of_view(area.toslices(), shape, most)))
    halves = min(-(-max(shape) // 2), BLOCK)
    return label_picture(view, classifier.label, view.read, HALO // 4, halves)


def _while_wanted(chunks: Chunks, progress: Progress) -> Iterator[tuple[Window, Labelling]]:
    def check() -> None:
        if progress.feedback.is_overtaken():
            raise UserError("Stopped. Nothing was written.")

    check()
    for chunk in chunks:
        yield chunk
        check()


def map_view(unpacked: Unpacked, lesson: Lesson, legend: Legend, options: ViewOptions, most: int | None = None) -> View:
    """Of the picture's area: exactly, or roughly and in at `most` so many pixels."""
    picture = unpacked.picture
    workspace = picture.raster.workspace
    workspace.progress.stage("Mapping", 1)
    corrections = read_corrections(options, picture.raster, legend)
    legend = corrections.legend if corrections else legend
    if most:
        picture, shrunk = unpacked.thinned_out(most)
        chunks = _thinned_out(unpacked, picture, lesson)
    else:
        chunks, shrunk = _exact(picture, lesson), Affine.identity()
    corrections = corrections and replace(corrections, parts=moved(corrections.parts, shrunk))
    grid, min_area = picture.raster.area_grid, options.min_area * shrunk.determinant
    wanted = _while_wanted(chunks, workspace.progress)
    return View(revised(wanted, grid, legend, corrections, min_area, 1.0, workspace), grid, legend)

"""Laying one image of a wall on another that was taken at another date."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import shapely
from rasterio.windows import Window

from ...algorithms.colour.colorimetry import lab_of, linear, srgb_to_xyz
from ...algorithms.kernel import Array
from ...algorithms.registration.alignment import (
    LEAST_PATCHES,
    Alignment,
    align,
    align_whole,
    bend_whole,
    patch_side,
    translation,
)
from ...algorithms.registration.deformation import Deformation
from ...algorithms.registration.evening import srgb_of
from ...algorithms.registration.keypoints import matched_view
from ...algorithms.registration.orientation import possible_turns
from ..framework.messages import UserError
from ..georeferencing.grid import AS_SHOWN
from ..images.colours import Colours
from ..images.picture import Picture
from ..raster.chunks import Read
from ..raster.raster import Raster
from ..raster.resampling import matrix_of, warped
from ..raster.surveying import reduced, survey
from .deforming import in_pieces, laid, largest_move, with_flow

OVERVIEW, PATCHES = 640, 30


def _unplaced(ours: Raster, theirs: Raster) -> bool:
    return bool(ours.grid.transform == theirs.grid.transform == AS_SHOWN)


def _stated_places(first: Raster, second: Raster, refine: bool) -> list[Array]:
    """The matrices from the first image's pixels to the second's that the files allow, the likeliest first.

    There are none if a photograph has no georeferencing, and another size or scale. Only its detail can then place it.
    """
    ours, theirs = first.grid, second.grid
    turns = possible_turns(ours.shape, first.encoding.orientation, theirs.shape, second.encoding.orientation)
    if _unplaced(first, second) and turns:
        return turns
    overlaps = bool(ours.window_of(np.array([shapely.box(*theirs.bounds)])))
    alike = ours.shape == theirs.shape and np.isclose(ours.transform.determinant, theirs.transform.determinant)
    unknown = AS_SHOWN in (ours.transform, theirs.transform) and not (alike and overlaps)
    if unknown and refine:
        return []
    if unknown or (ours.crs and theirs.crs and ours.crs != theirs.crs):
        raise UserError(
            "{path} cannot be laid on {other}: it has another coordinate system, or another size and no "
            "georeferencing. Rectify both to the same wall coordinates.",
            path=second.name,
            other=first.name,
        )
    if not overlaps:
        raise UserError(
            "{path} does not overlap {other}. Rectify both to the same wall coordinates.",
            path=second.name,
            other=first.name,
        )
    return [matrix_of(~theirs.transform @ ours.transform)]


def _lightness(colours: Colours) -> Read:
    def read(window: Window) -> tuple[Array, Array]:
        lab, valid = in_pieces(colours.read, colours.side)(window)
        return lab[:1], valid

    return read


def _shared_area(ours: Raster, theirs: Raster) -> Window:
    """Of our image. The extent and the mask play no part, so that they change no pixel's result."""
    if AS_SHOWN in (ours.grid.transform, theirs.grid.transform):
        return ours.grid.whole
    return ours.grid.window_of(np.array([shapely.box(*theirs.grid.bounds)]))


class Overview(NamedTuple):
    """An image reduced: sRGB (3, rows, columns) of 0 to 1, validity, and the matrix from its pixels to the image's."""

    srgb: Array
    valid: Array
    enlarge: Array

    @property
    def picture(self) -> tuple[Array, Array]:
        """L* and validity."""
        return lab_of(srgb_to_xyz(), linear(self.srgb))[0], self.valid


def srgb_bytes(read: Read, window: Window) -> tuple[Array, Array]:
    """From what reads Lab."""
    lab, valid = read(window)
    return (srgb_of(lab) * 255 + 0.5).clip(0, 255).astype(np.uint8), valid


def _overview(colours: Colours, area: Window) -> Overview:
    as_bytes = colours.source.read if isinstance(colours.source, Picture) else partial(srgb_bytes, colours.read)
    image, factor = reduced(replace(colours.source.raster, area=area, stencil=None), as_bytes, OVERVIEW, colours.side)
    pixels = np.ascontiguousarray(np.moveaxis(np.asarray(image), -1, 0))
    enlarge = translation(area.col_off, area.row_off) @ np.diag([factor, factor, 1.0])
    return Overview(pixels[:3] / np.float32(255), pixels[3] == 255, enlarge)


class Placement(NamedTuple):
    """From the first image's pixels to the second's: the matrix that their files state, if any, and what was found."""

    stated: Array | None
    deformation: Deformation


@dataclass
class TwoDates:
    """Two images, of which the `second` is to be laid on the `first`."""

    first: Colours
    second: Colours

    @cached_property
    def area(self) -> Window:
        """The part of the first image that the second may show."""
        return _shared_area(self.first.source.raster, self.second.source.raster)

    @cached_property
    def overviews(self) -> tuple[Overview, Overview]:
        """Of what they share. Making them means reading all of both."""
        theirs = _shared_area(self.second.source.raster, self.first.source.raster)
        return _overview(self.first, self.area), _overview(self.second, theirs)

    @cached_property
    def _patches(self) -> tuple[Array, Array, Array]:
        ours = self.first.source.raster
        side = min(patch_side((self.area.height, self.area.width)), self.first.side)
        windows = survey(replace(ours, area=self.area, stencil=None, bands=ours.bands[:1]), PATCHES, side)[2]
        lightness, valid = map(np.stack, zip(*ours.workspace.each(_lightness(self.first), windows), strict=True))
        return lightness[:, 0], valid, np.array([(window.col_off, window.row_off) for window in windows])

    def _plane(self, start: Array) -> Alignment:
        theirs = self.second.source.raster

        def sample(matrix: Array, side: int) -> tuple[Array, Array]:
            values, known = warped(_lightness(self.second), theirs.grid.whole, matrix, Window(0, 0, side, side))
            return values[0], known

        return align(*self._patches, sample, start, theirs.workspace.each)

    def _with_flow(self, start: Deformation) -> Deformation:
        theirs = self.second.source.raster
        first, second = _lightness(self.first), _lightness(self.second)
        return with_flow(first, second, theirs.grid.whole, start, self.area, theirs.workspace)

    def _rough(self, places: list[Array]) -> Iterator[tuple[Array | None, Array]]:
        """Matrices between the overviews that are worth trying, each with the stated place that it is nearest to."""
        ours, theirs = self.overviews
        pictures = ours.picture, theirs.picture
        reduced_places = [np.linalg.inv(theirs.enlarge) @ place @ ours.enlarge for place in places]
        for place, start in zip(places, reduced_places, strict=True):
            if (rough := align_whole(*pictures, start)).holds:
                yield place, rough.matrix
        if (view := matched_view(*pictures, self.first.source.raster.workspace.each)) is not None:
            alike = [np.vdot(start[:2, :2], view[:2, :2] / view[2, 2]) for start in reduced_places]
            yield places[int(np.argmax(alike))] if places else None, view

    def _from_overviews(self, places: list[Array], planes: list[tuple[Array, Alignment]]) -> Placement | None:
        ours, theirs = self.overviews
        reduce = np.linalg.inv(theirs.enlarge)
        starts: list[tuple[Array | None, Array]] = [
            (place, reduce @ plane.matrix @ ours.enlarge) for place, plane in planes if plane.holds
        ]
        attempts = []
        for place, start in starts or self._rough(places):
            bent, found = bend_whole(ours.picture, theirs.picture, start)
            if starts or found.holds:
                attempts.append((found.likeness, place, bent.between(ours.enlarge, theirs.enlarge)))
                if found.likeness > 0.9:
                    break
        if not attempts:
            return None
        _, place, bent = max(attempts, key=lambda attempt: attempt[0])
        may_be_flat = not starts and np.median(np.abs(bent.shifts)) < 0.3
        if may_be_flat and (plane := self._plane(bent.matrix)).exact:
            return Placement(place, Deformation(plane.matrix))
        return Placement(place, self._with_flow(bent))

    def placement(self, refine: bool) -> Placement:
        """As the files state it or, to `refine` it, the simplest that lays the detail of one image on the other's."""
        ours, theirs = self.first.source.raster, self.second.source.raster
        places = _stated_places(ours, theirs, refine)
        if not refine:
            return Placement(places[0], Deformation(places[0]))
        planes = []
        for place in places:
            planes.append((place, self._plane(place)))
            if planes[-1][1].holds and planes[-1][1].likeness > 0.9:
                break
        holding = [attempt for attempt in planes if attempt[1].holds]
        if holding and (best := max(holding, key=lambda attempt: attempt[1].likeness))[1].exact:
            return Placement(best[0], Deformation(best[1].matrix))
        is_blank = bool(planes) and all(plane.detailed < LEAST_PATCHES for _, plane in planes)
        if not (is_blank and max(ours.grid.shape) <= OVERVIEW) and (found := self._from_overviews(places, planes)):
            return found
        if not planes or planes[0][1].testable or self._overviews_testable(places[0]):
            raise UserError(
                "{path} does not show the same detail as {other}, however it is moved or turned. Check that both are "
                "of one wall, and rectify them if they were taken from far apart. If they are aligned and the surface "
                "has wholly changed, switch 'align' off.",
                path=theirs.name,
                other=ours.name,
            )
        ours.workspace.progress.note(
            "The images have too little detail to check their alignment, and were compared as they lie."
        )
        return Placement(places[0], Deformation(places[0]))

    def _overviews_testable(self, place: Array) -> bool:
        """A large, soft photograph may show no detail until it is reduced."""
        ours, theirs = self.overviews
        start = np.linalg.inv(theirs.enlarge) @ place @ ours.enlarge
        return bool(ours.enlarge[0, 0] > 1) and bend_whole(ours.picture, theirs.picture, start)[1].testable

    def second_on_first(self, placement: Placement) -> Read:
        """Reads the second image's Lab on the first's grid."""
        read = in_pieces(self.second.read, self.second.side)
        return laid(read, self.second.source.raster.grid.whole, placement.deformation)


def laid_on(later: Colours, earlier: Colours, refine: bool) -> tuple[Read, float]:
    """Reads the earlier image's Lab on the later's grid; and how many pixels at most it moved from its stated place."""
    ours, dates = later.source.raster, TwoDates(later, earlier)
    placement = dates.placement(refine)
    place = np.eye(3) if placement.stated is None else placement.stated
    moved = float(np.round(largest_move(place, placement.deformation, dates.area), 2))
    if _unplaced(ours, earlier.source.raster) and not np.allclose(place, np.eye(3)):
        ours.workspace.progress.note("The reference was turned to lie as the input does.")
    if moved:
        ours.workspace.progress.note(
            "The reference was moved by up to {moved:.1f} pixels to align it with the input.", moved=moved
        )
    return dates.second_on_first(placement), moved

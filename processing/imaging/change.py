"""The change between two dates, block by block on the earlier image's grid."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.kernel import Array
from ...algorithms.registration.change import REACH, Pair, Usual, changed
from ...algorithms.registration.deformation import deformed, middles, sampled
from ...algorithms.registration.evening import CLIPPED, Lighting, fit_lighting, srgb_of
from ...algorithms.registration.planes import blurred, enlarged
from ..framework.declaration import InMemory
from ..framework.files import PICTURES, listed
from ..framework.messages import UserError, tr
from ..raster.chunks import Chunk, Read
from ..raster.previews import Preview
from ..raster.raster import Raster
from ..raster.surveying import survey
from ..vector.legend import Entry, Legend
from .deforming import in_pieces
from .two_dates import Placement, TwoDates

BLOCK, PATCH, PATCHES = 512, 160, 24
UNCHANGED, CHANGED = range(2)


def change_legend() -> Legend:
    """The two classes of the map."""
    return [Entry(UNCHANGED, tr("unchanged"), "#f0f0f0"), Entry(CHANGED, tr("changed"), "#e6007e")]


def earlier_of(later: str, reference: str, in_batch: bool) -> str:
    """The `reference` itself or, if it is a folder or pattern, the one of its images that has the later's name."""
    if isinstance(later, InMemory) or isinstance(reference, InMemory) or (files := listed(reference)) is None:
        return reference
    stem = Path(later).stem.casefold()
    named = [file for file in files if file.stem.casefold() == stem and file.suffix.lower() in (*PICTURES, ".hdr")]
    if len(named) > 1:
        named = [file for file in named if file.suffix.lower() == Path(later).suffix.lower()]
    if len(named) == 1:
        return str(named[0])
    if in_batch:
        raise UserError(
            "{path} must hold one earlier image named {name}. Give both dates of a wall the same file name.",
            path=reference,
            name=Path(later).stem,
        )
    return reference


@dataclass(frozen=True)
class Evened:
    """Two aligned dates. `earlier` and `later` read Lab; `to_gains` takes their pixels to those of the `lighting`."""

    raster: Raster
    earlier: Read
    later: Read
    lighting: Lighting
    to_gains: Array

    def _gains(self, window: Window) -> Array:
        gains, places = self.lighting.gains, []
        for axis, (start, end) in enumerate(window.toranges()[::-1]):
            cells = middles(start, -(-(end - start) // 8), 8) * self.to_gains[axis, axis] + self.to_gains[axis, 2]
            places.append(cells.clip(0.5, gains.shape[2 - axis] - 0.5))
        cells, _ = sampled(gains, np.ones(gains.shape[1:], bool), np.array(np.meshgrid(*places)))
        return enlarged(cells, 8, (window.height, window.width))

    def _read(self, window: Window) -> tuple[Array, Pair]:
        """The earlier date's own sRGB, and the pair to compare."""
        (earlier, valid), (later, known) = self.earlier(window), self.later(window)
        before = srgb_of(earlier)
        lit = self.lighting.toned(before) * self._gains(window)
        return before, Pair(lit, srgb_of(later), valid & known, before > CLIPPED)

    def patches(self, area: Window) -> list[Pair]:
        """Some that are spread over an area, whatever the extent and the mask."""
        whole = replace(self.raster, area=area, stencil=None, bands=self.raster.bands[:1])
        for count in (PATCHES, 8 * PATCHES):  # The later image may show only a corner of the earlier.
            pairs = self.raster.workspace.each(self._read, survey(whole, count, PATCH)[2])
            if len(found := [pair for _, pair in pairs if pair.valid.any()]) >= PATCHES / 4:
                break
        return found[:: -(-len(found) // PATCHES) or 1]

    def changes(self, usual: Usual, caution: float, previews: Sequence[Preview]) -> Generator[tuple[Window, Labelling]]:
        """The chunks of the map. Any `previews` take in the earlier and the later date as these go by."""
        sigma = 0.3 * (previews[0].step - 1) if previews else None

        def compared(chunk: Chunk) -> tuple[Array, list[Array]]:
            before, pair = self._read(chunk.seen)
            found = changed(pair, usual, caution) if pair.valid.any() else pair.valid
            shown = pair.valid[chunk.core] & chunk.wanted
            labels = np.where(shown, found[chunk.core], np.int16(-1))
            if sigma is None:
                return labels, []
            return labels, [_rgba(blurred(srgb[:, *chunk.core] * shown, sigma), shown) for srgb in (before, pair.later)]

        for window, (labels, pictures) in self.raster.map_chunks(compared, halo=REACH, beyond=0, block=BLOCK):
            for preview, picture in zip(previews, pictures, strict=True):
                preview.add(window, picture)
            yield window, Labelling(labels, np.zeros(labels.shape, np.uint8))


def _rgba(srgb: Array, shown: Array) -> Array:
    """The four bytes of each pixel as one number."""
    found = np.empty((*shown.shape, 4), np.uint8)
    for band, values in enumerate((*srgb, shown)):
        found[..., band] = np.minimum(values, 1) * shown * np.float32(255)
    return found.view(np.int32)[..., 0]


def evened(dates: TwoDates, placement: Placement) -> Evened:
    """The earlier date is the first."""
    ours, theirs = dates.overviews
    small = placement.deformation.between(np.linalg.inv(ours.enlarge), np.linalg.inv(theirs.enlarge))
    later, known = deformed(theirs.srgb, theirs.valid, small, ours.valid.shape)
    valid = ours.valid & known
    raster = dates.first.source.raster
    if not valid[::2, ::2].any():
        raise UserError(
            "{path} and {other} have no place where both have data. Check their no-data values and their overlap.",
            path=dates.second.source.raster.name,
            other=raster.name,
        )
    lighting = fit_lighting(ours.srgb, later, valid)
    to_gains = np.diag([0.5, 0.5, 1]) @ np.linalg.inv(ours.enlarge)
    earlier = in_pieces(dates.first.read, dates.first.side)
    return Evened(raster, earlier, dates.second_on_first(placement), lighting, to_gains)

"""Naming pixels or regions by the nearest entries of a library."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import rasterio
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.filters.mnf import mnf_axes
from ...algorithms.kernel import Array
from ...algorithms.spectral.identification import Identifier, Verdict
from ...algorithms.spectral.library_matching import Matcher, class_sums
from ..framework.output import Output
from ..georeferencing.grid import blocks, within
from ..images.cube import Cube
from ..images.smoothed_cube import NOISE_LEFT, band_noise, bilateral_filtered, filtered_sample, in_bands
from ..raster.chunks import Chunk
from ..raster.geotiff import code_table, new_class_raster, new_raster
from ..raster.raster import Raster
from ..spectra.pigment_names import shown_legend
from ..vector.legend import MOST_CLASSES, Legend, told_apart, with_unknown
from .match_report import Found
from .references import References
from .zonal_statistics import zone_spectra

BEST, RUNNER_UP = 0, 1


class Ranks:
    """Each pixel's `Identifier.ranks`, with -1 for no-data, put aside until every pixel and so the legend is known."""

    def __init__(self, raster: Raster, entries: Legend) -> None:
        self.grid = raster.area_grid
        self.workspace = raster.workspace
        self.path = raster.workspace.scratch / "ranks.tif"
        self.entries = entries
        self.counts = np.zeros((2, len(entries) + 1), int)
        """For each rank, the pixels of each entry and of unknown."""

    @contextmanager
    def writing(self) -> Iterator[Callable[[Window, Array], None]]:
        """Gives the function that takes each chunk."""
        with new_raster(self.path, self.grid, 3, np.int32, compress="zstd", zstd_level=1) as target:

            def write(window: Window, ranks: Array) -> None:
                target.write(ranks, window=window)
                for counts, entries in zip(self.counts, ranks, strict=False):
                    counts += np.bincount(entries.ravel() + 1, minlength=len(counts) + 1)[1:]

            yield write

    def mapped(self, rank: int) -> tuple[Legend, Iterator[tuple[Window, Labelling]]]:
        """The legend of the entries that occur in this rank, or of the commonest if they are too many; and the map."""
        counts = self.counts[rank, :-1]
        commonest = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), MOST_CLASSES - 1)]
        labels = np.r_[np.full(len(counts) + 1, len(commonest)), -1].astype(np.int16)
        labels[commonest] = np.arange(len(commonest))
        source = self.workspace.stack.enter_context(rasterio.open(self.path))

        def chunks() -> Iterator[tuple[Window, Labelling]]:
            for window in blocks(self.grid.whole):
                entries, confidence = source.read([rank + 1, 3], window=window)
                yield window, Labelling(labels[entries], confidence.astype(np.uint8))

        shown = shown_legend(told_apart([self.entries[i] for i in commonest]))
        return [*shown, with_unknown(self.entries)[-1]], chunks()

    def write_runner_up(self, output: Output) -> None:
        """As a class raster."""
        legend, chunks = self.mapped(RUNNER_UP)
        codes = code_table(legend)
        with new_class_raster(output, self.grid, legend) as target:
            for window, chunk in chunks:
                target.write(codes[chunk.labels][None], window=window)


def match_regions(cube: Cube, library: References, identifier: Identifier, regions: str) -> tuple[Ranks, Found]:
    """Every pixel of a region takes the ranks of the region's mean spectrum."""
    raster = cube.raster
    zones = zone_spectra(cube, regions)
    spectra = np.nan_to_num(zones.means[:, library.bands])
    patches, valid = cube.survey(wanted=False)
    noise = band_noise(patches[library.bands], valid) / np.sqrt(np.maximum(zones.counts, 1))
    verdict = identifier.judge(spectra.T, noise)
    of_parts = np.c_[identifier.ranks(verdict)[:, zones.owners], [-1, -1, 0]]

    def painted(chunk: Chunk) -> Array:
        parts = zones.stencil.rasterize(within(chunk.window, raster.area))
        if parts.max() >= 0:  # Otherwise nothing need be read.
            parts = np.where(chunk.valid & chunk.wanted, parts, -1)
        return of_parts[:, parts]

    ranks = Ranks(raster, library.legend)
    with ranks.writing() as write:
        for window, found in raster.map_chunks(painted):
            write(window, found)
    return ranks, Found(zones.names(), zones.counts, spectra, verdict)


def _classes_found(legend: Legend, matcher: Matcher, counts: Array, sums: Array) -> Found:
    """The classes of a map of pixels, commonest first. Each one's best entry is that which the map names.

    The mean of unknown pixels is no paint, and matches nothing.
    """
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    means = sums[order] / counts[order, None]
    verdict = Verdict(*matcher.match(means.T), order < len(legend))
    named = verdict.matched
    verdict.rows[:, named], verdict.angles[:, named] = matcher.match_as(means[named].T, order[named])
    names = [entry.name for entry in with_unknown(legend)]
    return Found([names[i] for i in order], counts[order], means, verdict)


def match_pixels(cube: Cube, library: References, identifier: Identifier, denoise: bool) -> tuple[Ranks, Found]:
    """Each pixel on its own or, to `denoise` it, after a bilateral filter on the library's MNF axes."""
    patches, usable = cube.survey(wanted=False)
    patches = patches[library.bands]
    taken = np.eye(cube.count)[library.bands]
    read, sample, noise = in_bands(cube, taken), patches[:, usable], band_noise(patches, usable)
    basis = np.eye(len(patches), dtype=np.float32)
    if denoise:
        axes, back = mnf_axes(patches, usable, library.spectra.T, 32)
        basis, onto_basis = np.linalg.qr(back.astype(np.float32))  # What is left has no more dimensions than axes.
        read = bilateral_filtered(cube, axes @ taken, onto_basis)
        sample = filtered_sample(patches, usable, axes, back)
        noise *= NOISE_LEFT
    favouring = identifier._replace(matcher=identifier.matcher.favouring(sample), basis=basis)
    entries = len(library.legend) + 1

    def ranked(chunk: Chunk) -> tuple[Array, Array]:
        """With the sum of each entry's spectra."""
        wanted = np.zeros_like(chunk.valid)
        wanted[chunk.core] = chunk.valid[chunk.core] & chunk.wanted
        best = favouring.ranks(favouring.judge_pixels(chunk.values, chunk.valid, wanted, noise))
        found = np.full((3, *chunk.wanted.shape), -1, np.int32)
        found[:, wanted[chunk.core]] = best
        return found, class_sums(chunk.values[:, *chunk.core], found[BEST], entries)

    ranks = Ranks(cube.raster, library.legend)
    totals = np.zeros((entries, basis.shape[1]))
    with ranks.writing() as write:
        # Products of matrices round by their sizes, which shows in small angles. So the blocks are fixed.
        for window, (found, sums) in cube.raster.map_chunks(ranked, read, halo=1, block=cube.wide_side):
            write(window, found)
            totals += sums
    return ranks, _classes_found(library.legend, favouring.matcher, ranks.counts[BEST], totals @ basis.T)

"""Naming pixels or regions by the nearest entries of a library."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import rasterio
from rasterio.windows import Window

from ...algorithms.classification.protocol import Labelling
from ...algorithms.filters.bilateral import mnf_axes
from ...algorithms.kernel import Array
from ...algorithms.spectral.identification import Identifier, Verdict
from ...algorithms.spectral.library_matching import Matcher
from ..class_maps.outputs import finish
from ..framework.job import Job
from ..framework.messages import tr
from ..georeferencing.grid import blocks, grown, within
from ..images.cube import Cube
from ..images.smoothed_cube import QUIETED, band_noise, in_bands, quiet_sample, quietly
from ..raster.geotiff import code_table, new_class_raster, new_raster
from ..report.html import Accuracy
from ..spectra.pigment_names import shown_legend
from ..tables.writing import write_table
from ..vector.legend import MOST_CLASSES, Legend, told_apart, with_unknown
from .match_report import Found, matches
from .references import References, with_chinese_names
from .zonal_statistics import zone_spectra

Ranks = Iterator[tuple[Window, Array]]
"""Each cell's best entry, runner-up and confidence. No-data is -1, and unknown is one past the last entry."""


def _ranked(identifier: Identifier, verdict: Verdict) -> Array:
    """As a cell of `Ranks`. What has no match has no runner-up either."""
    rows, angles, matched = verdict
    owners = identifier.matcher.owners
    named = matched & (angles <= identifier.max_angle) & (rows >= 0)
    entries = np.where(named, owners[rows], owners[-1] + 1)
    lead = np.where(rows[1] < 0, 1, angles[1] / (angles.sum(0) + 1e-9)) * matched
    return np.r_[entries, [100 * lead + 0.5]].astype(np.int32)


def _by_region(job: Job, cube: Cube, library: References, identifier: Identifier) -> tuple[Ranks, Found]:
    zones, raster = zone_spectra(job, cube, job.regions), cube.raster
    spectra = np.nan_to_num(zones.means[:, library.bands])
    patches, usable = cube.survey(job, wanted=False)
    noise = band_noise(patches[library.bands], usable) / np.sqrt(np.maximum(zones.counts, 1))
    verdict = identifier.judge(spectra.T, noise)
    ranks = np.c_[_ranked(identifier, verdict)[:, zones.owners], [-1, -1, 0]]

    def painted(window: Window) -> Array:
        parts = zones.stencil.rasterize(within(window, raster.area))
        return ranks[:, np.where(raster.read_wanted(window)[1], parts, -1) if parts.max() >= 0 else parts]

    return raster.map(job, painted, cube.side), Found(zones.names(), zones.counts, spectra, verdict)


def _by_pixel(job: Job, cube: Cube, library: References, identifier: Identifier) -> tuple[Ranks, Array, Array]:
    """With each entry's count of pixels and mean spectrum, which fill as the cells go by."""
    others, usable = cube.survey(job, wanted=False)
    patches = others[library.bands]
    axes, back = mnf_axes(patches, usable, library.spectra.T, 32)
    sample = quiet_sample(patches, usable, axes, back) if job.denoise else patches[:, usable]
    identifier = identifier._replace(matcher=identifier.matcher.favouring(sample))
    noise = band_noise(patches, usable) * (QUIETED if job.denoise else 1)
    taken = np.eye(cube.count)[library.bands]
    read = quietly(cube, axes @ taken, back) if job.denoise else in_bands(cube, taken)
    entries = len(library.legend) + 1
    totals, means = np.zeros(entries, int), np.zeros((entries, len(back)))

    def ranked(window: Window) -> tuple[Array, Array, Array]:
        values, valid = read(grown(window, 1))
        wanted = valid & np.pad(cube.raster.wanted(window), 1)
        best = _ranked(identifier, identifier.judge_pixels(values, valid, wanted, noise))
        ranks = np.full((3, window.height, window.width), -1, np.int32)
        ranks[:, wanted[1:-1, 1:-1]] = best
        return (
            ranks,
            np.bincount(best[0], minlength=entries),
            np.stack([np.bincount(best[0], band[wanted], entries) for band in values], 1),
        )

    def gathered() -> Ranks:
        for window, (ranks, counts, sums) in cube.raster.map(job, ranked, cube.wide_side):
            totals[:] += counts
            means[:] += (sums - counts[:, None] * means) / np.maximum(totals, 1)[:, None]
            yield window, ranks

    return gathered(), totals, means


def _classes_found(legend: Legend, identifier: Identifier, counts: Array, means: Array) -> Found:
    """The classes of a map of pixels, commonest first. The mean of unknown pixels is no paint, and matches nothing."""
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    verdict = identifier.judge(means[order].T, 0)._replace(matched=order < len(legend))
    names = [entry.name for entry in with_unknown(legend)]
    return Found([names[i] for i in order], counts[order], means[order], verdict)


def _legend_of(legend: Legend, counts: Array) -> tuple[Legend, Array]:
    """The entries that occur, or the commonest if they are too many; and each entry's new label, then no-data's."""
    commonest = np.argsort(-counts[:-1], kind="stable")[: min(np.count_nonzero(counts[:-1]), MOST_CLASSES - 1)]
    labels = np.r_[np.full(len(counts), len(commonest)), -1].astype(np.int16)
    labels[commonest] = np.arange(len(commonest))
    return [*shown_legend(told_apart([legend[i] for i in commonest])), with_unknown(legend)[-1]], labels


def match_cube(job: Job, cube: Cube, library: References) -> dict[str, Any]:
    """Match, and then finish the map, whose legend is known only when every pixel is."""
    matcher = Matcher.of(job.measure, library.spectra.T, library.owners)
    identifier = Identifier(matcher, library.spectra, library.owners, job.max_angle, job.max_misfit)
    grid = cube.raster.area_grid
    job.stage("Matching", 0.65)
    if job.regions:
        ranked, found = _by_region(job, cube, library, identifier)
    else:
        ranked, totals, means = _by_pixel(job, cube, library, identifier)
    path, counts = job.scratch / "ranks.tif", np.zeros((2, len(library.legend) + 2), int)
    with new_raster(job, path, grid, 3, np.int32, zlevel=1) as target:
        for window, ranks in ranked:
            target.write(ranks, window=window)
            counts += [np.bincount(rank.ravel() + 1, minlength=counts.shape[1]) for rank in ranks[:2]]
    if not job.regions:
        found = _classes_found(library.legend, identifier, totals, means)
    best, section = matches(library, matcher, found, cube.known_wavelengths())
    if job.matches and best:
        write_table(job.matches, list(best[0]), [list(row.values()) for row in best])
    source, windows = job.stack.enter_context(rasterio.open(path)), list(blocks(grid.whole))
    if job.runner_up:
        legend, labels = _legend_of(library.legend, counts[1, 1:])
        with new_class_raster(job, "runner_up", grid, legend) as target:
            for window in windows:
                target.write(code_table(legend)[labels][source.read([2], window=window)], window=window)
    legend, labels = _legend_of(library.legend, counts[0, 1:])
    mapped = (
        (window, Labelling(labels[source.read(1, window=window)], source.read(3, window=window).astype(np.uint8)))
        for window in windows
    )
    how = tr(
        "A match says that two spectra are alike, and does not prove the pigment. Many pigments of one hue cannot be "
        "told apart in these bands: compare the best entry with the runner-up."
    )
    results = finish(job, cube, mapped, legend, Accuracy(how, None, legend), sections=[section])
    return {**with_chinese_names(results), "best_matches": best}

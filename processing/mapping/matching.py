"""Naming pixels or regions by the nearest entries of a library."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import rasterio
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.pigments.quieting import noise_axes
from ...algorithms.pigments.ranking import Matcher
from ...algorithms.segmentation.labelling import Labelling
from ..job import Job
from ..messages import tr
from ..reading.cube import Cube
from ..reading.grid import cells, within
from ..reading.legend import MOST_CLASSES, Legend, told_apart, with_unknown
from ..writing.geotiff import code_table, new_class_raster, new_raster
from ..writing.plots import Plot, Series, plot
from ..writing.report import Accuracy, Section
from ..writing.tables import write_table
from .finishing import finish
from .quiet_reading import in_bands, quiet_sample, quietly
from .references import References
from .zones import zone_spectra

PLOTS = 48
Ranks = Iterator[tuple[Window, Array]]
"""Each cell's best entry, runner-up and confidence. No-data is -1, and unknown is one past the last entry."""


class Found(NamedTuple):
    """The things that a report speaks of: their names, pixel counts and mean spectra (n, bands)."""

    names: list[str]
    counts: Array
    spectra: Array


def _ranked(matcher: Matcher, spectra: Array, widest: float) -> Array:
    rows, angles = matcher.match(spectra)
    unknown = matcher.owners[-1] + 1
    entries = np.where((angles <= widest) & (rows >= 0), matcher.owners[rows], unknown)
    lead = np.where(rows[1] < 0, 1, angles[1] / (angles.sum(0) + 1e-9)) * (entries[0] < unknown)
    return np.r_[entries, [100 * lead + 0.5]].astype(np.int32)


def _by_region(job: Job, cube: Cube, library: References, matcher: Matcher) -> tuple[Ranks, Found]:
    zones, raster = zone_spectra(job, cube, job.regions), cube.raster
    spectra = np.nan_to_num(zones.means[:, library.bands])
    ranks = np.c_[_ranked(matcher, spectra.T, job.max_angle)[:, zones.owners], [-1, -1, 0]]

    def painted(window: Window) -> Array:
        parts = zones.stencil.burn(within(window, raster.area))
        return ranks[:, np.where(raster.read_wanted(window)[1], parts, -1) if parts.max() >= 0 else parts]

    return raster.map(job, painted, cube.side), Found(zones.names(), zones.counts, spectra)


def _by_pixel(job: Job, cube: Cube, library: References, matcher: Matcher) -> tuple[Ranks, Found]:
    """The entries' mean spectra fill as the cells go by."""
    (others, usable), entries, widest = cube.survey(job, wanted=False), len(library.legend) + 1, job.max_angle
    axes, back = noise_axes(others[library.bands], usable, library.spectra.T, 32)
    found = Found(
        [entry.name for entry in with_unknown(library.legend)], np.zeros(entries, int), np.zeros((entries, len(back)))
    )
    patches = others[library.bands]
    matcher = matcher.favouring(quiet_sample(patches, usable, axes, back) if job.denoise else patches[:, usable])
    taken = np.eye(cube.count)[library.bands]
    read = quietly(cube, axes @ taken, back) if job.denoise else in_bands(cube, taken)

    def ranked(window: Window) -> tuple[Array, Array, Array]:
        values, valid = read(window)
        valid, ranks = valid & cube.raster.wanted(window), np.full((3, window.height, window.width), -1, np.int32)
        ranks[:, valid] = best = _ranked(matcher, spectra := values[:, valid], widest)
        return (
            ranks,
            np.bincount(best[0], minlength=entries),
            np.stack([np.bincount(best[0], band, entries) for band in spectra], 1),
        )

    def gathered() -> Ranks:
        for window, (ranks, counts, sums) in cube.raster.map(job, ranked, cube.wide_side):
            found.counts[:] += counts
            found.spectra[:] += (sums - counts[:, None] * found.spectra) / np.maximum(found.counts, 1)[:, None]
            yield window, ranks

    return gathered(), found


def _legend_of(legend: Legend, counts: Array) -> tuple[Legend, Array]:
    """The entries that occur, or the commonest if they are too many; and each entry's new label, then no-data's."""
    commonest = np.argsort(-counts[:-1], kind="stable")[: min(np.count_nonzero(counts[:-1]), MOST_CLASSES - 1)]
    labels = np.r_[np.full(len(counts), len(commonest)), -1].astype(np.int16)
    labels[commonest] = np.arange(len(commonest))
    return [*told_apart([legend[i] for i in commonest]), with_unknown(legend)[-1]], labels


def _caption(name: str, angle: float, dust: float) -> str:
    return f"{tr('{name} under {dust:.0%} dust', name=name, dust=dust) if dust else name}, {angle:.1f}°"


def matches(library: References, matcher: Matcher, found: Found, wavelengths: Array) -> tuple[list[list[Any]], Section]:
    """The two nearest entries to each mean spectrum, as a table and as plots."""
    rows, angles = matcher.match(found.spectra.T)
    table: list[list[Any]] = [["name", "pixels", "best", "best_angle", "runner_up", "runner_up_angle"]]
    plots, along = list[Plot](), wavelengths[library.bands]
    for i in np.flatnonzero(found.counts):
        pair = [
            (library.legend[matcher.owners[row]].name, round(float(angle), 2), row)
            for row, angle in zip(rows[:, i], angles[:, i], strict=True)
            if row >= 0
        ]
        table.append(
            [found.names[i], int(found.counts[i]), *(cell for entry in pair for cell in entry[:2]), "", ""][:6]
        )
        if len(plots) < PLOTS:
            lines = [
                Series(_caption(name, angle, matcher.dust[row]), along, matcher.spectra[:, row])
                for name, angle, row in pair
            ]
            measured = Series(tr("measured"), along, found.spectra[i])
            plots.append(plot(found.names[i], (tr("Wavelength, nm"), tr("Reflectance")), [measured, *lines]))
    return table, Section(tr("Best and runner-up entries"), plots=plots)


def match_cube(job: Job, cube: Cube, library: References) -> dict[str, Any]:
    """Match, and then finish the map, whose legend is known only when every pixel is."""
    matcher, grid = Matcher.of(job.measure, library.spectra.T, library.owners), cube.raster.area_grid
    job.stage("Matching", 0.65)
    ranked, found = (_by_region if job.regions else _by_pixel)(job, cube, library, matcher)
    path, counts = job.scratch / "ranks.tif", np.zeros((2, len(library.legend) + 2), int)
    with new_raster(job, path, grid, 3, np.int32, zlevel=1) as target:
        for window, ranks in ranked:
            target.write(ranks, window=window)
            counts += [np.bincount(rank.ravel() + 1, minlength=counts.shape[1]) for rank in ranks[:2]]
    if not job.regions:
        order = np.argsort(-found.counts, kind="stable")
        found = Found([found.names[i] for i in order], found.counts[order], found.spectra[order])
    table, section = matches(library, matcher, found, cube.known_wavelengths())
    if job.matches:
        write_table(job.matches, table[0], table[1:])
    source, windows = job.stack.enter_context(rasterio.open(path)), list(cells(grid.whole))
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
    best = [dict(zip(table[0], row, strict=True)) for row in table[1:]]
    return {**finish(job, cube, mapped, legend, Accuracy(how, None, legend), sections=[section]), "best_matches": best}

"""A colour chart in a picture: where its patches are, what they measure there, and what they truly reflect."""

from itertools import zip_longest
from typing import NamedTuple

import numpy as np
import shapely

from ...algorithms.colour.colorimetry import science
from ...algorithms.kernel import Array
from ...algorithms.registration.homography import fit_transformation, transformed
from ..framework.job import Job
from ..framework.messages import UserError
from ..georeferencing.grid import Grid, blocks, grown, overlap, spanning
from ..raster.raster import Read
from ..spectra.tables import Spectra, read_spectra
from ..vector.image_field import read_parts
from ..vector.legend import code_in, meaning
from ..vector.rasterize import Rasterizer
from ..vector.samples import read_marks


class Chart(NamedTuple):
    """Each patch's values in the picture (patches, bands), and its spectrum (patches, wavelengths)."""

    seen: Array
    wavelengths: Array
    spectra: Array


def typical(read: Read, grid: Grid, parts: Array, side: int = 256) -> Array | None:
    """The mean, without the darkest and brightest fifth, of the valid pixels under geometries. A point takes 5 by 5."""
    parts = np.where(shapely.get_dimensions(parts) == 0, shapely.buffer(parts, 2.49, cap_style="square"), parts)
    left, top, right, bottom = shapely.total_bounds(parts)
    area, stencil, found = overlap(grown(spanning(top, left, bottom, right), 1), grid.whole), Rasterizer(parts), []
    step = int(shapely.area(parts).sum() // 20_000) + 1
    for window in blocks(area, side) if area else ():
        if (inside := stencil.rasterize(window) >= 0).any():
            values, valid = read(window)
            found.append(values[:, inside & valid][:, ::step].astype(float))
    if not sum(part.size for part in found):
        return None
    values = np.concatenate(found, 1)
    order = np.argsort(values.mean(0), kind="stable")
    return values[:, order[len(order) // 5 : len(order) - len(order) // 5]].mean(1)


def _colorchecker() -> Spectra:
    patches = science().SDS_COLOURCHECKERS["BabelColor Average"]
    return Spectra(
        [[name] for name in patches],
        next(iter(patches.values())).wavelengths,
        np.stack([patch.values for patch in patches.values()]),
    )


def _grids(parts: Array) -> list[Array]:
    """The 24 patches, for each way up that the chart may lie, from its outline or from points on its corner patches."""
    corners, margin = (
        shapely.get_coordinates(
            shapely.orient_polygons(shapely.multipoints(shapely.get_coordinates(parts)).convex_hull)
        )[:-1],
        0.5 * (len(parts) == 1),
    )
    if len(corners) != 4:
        raise UserError(
            "Mark the chart with a polygon of four corners around its patches, or with a point on each corner patch."
        )
    frame = np.array([(-margin, -margin), (5 + margin, -margin), (5 + margin, 3 + margin), (-margin, 3 + margin)])
    rows, columns = np.divmod(np.arange(24), 6)
    patches = shapely.box(columns - 0.22, rows - 0.22, columns + 0.22, rows + 0.22)
    matrices = [fit_transformation(frame, np.roll(corners, turn, 0), "projective") for turn in range(4)]
    return [shapely.transform(patches, lambda xy, matrix=matrix: transformed(matrix, xy)) for matrix in matrices]


def _measured(read: Read, grid: Grid, patches: list[Array], spectra: Array) -> tuple[Array, Array]:
    found = [
        (values, spectrum)
        for parts, spectrum in zip(patches, spectra, strict=True)
        if len(parts) and (values := typical(read, grid, parts)) is not None
    ]
    return np.array([pair[0] for pair in found]), np.array([pair[1] for pair in found])


def _likeness(seen: Array, spectra: Array) -> float:
    """Bright patches must look bright, and dark ones dark."""
    return float(np.corrcoef(seen.mean(1), spectra.mean(1))[0, 1]) if len(seen) >= 6 and np.ptp(seen.mean(1)) else -1.0


def _named_patches(job: Job, grid: Grid, table: Spectra) -> tuple[list[Array], Array]:
    marks, rows = read_marks(job, job.samples, job.class_field, grid), []
    for entry in marks.legend:
        # The first column that has the label decides: an identifier, and not some later column of sizes.
        columns = (
            [i for i, cell in enumerate(column) if meaning(cell) == meaning(entry.name)]
            for column in zip_longest(*table.names, fillvalue="")
        )
        named = next(filter(None, columns), [])
        number = code_in(entry.name) or 0
        rows.append(named[0] if len(named) == 1 else number - 1)
        if not 0 <= rows[-1] < len(table.values):
            raise UserError(
                "The chart has no single patch called '{name}'. Label each with its name in the table, or its number "
                "from 1 to {count}.",
                name=entry.name,
                count=len(table.values),
            )
    return [marks.parts[marks.labels == i] for i in range(len(rows))], table.values[rows]


def read_chart(job: Job, read: Read, grid: Grid) -> Chart:
    """From the job's `samples`, `class_field` and `chart`. Patches that `read` finds invalid are left out."""
    table = read_spectra(job.chart) if job.chart else _colorchecker()
    parts = read_parts(job.samples, grid, job.input, job.note)
    if len(parts) in (1, 4) and len(table.values) == 24:
        by_columns = table.values.reshape(6, 4, -1).swapaxes(0, 1).reshape(24, -1)  # As many charts' files are ordered.
        layouts = [
            (list(patches[:, None]), spectra) for patches in _grids(parts) for spectra in (table.values, by_columns)
        ]
    else:
        layouts = [_named_patches(job, grid, table)]
    seen, spectra = max((_measured(read, grid, *layout) for layout in layouts), key=lambda pair: _likeness(*pair))
    if len(seen) < 8:
        raise UserError(
            "Only {count} patches of the chart are marked, in the picture and not overexposed. At least 8 are needed.",
            count=len(seen),
        )
    if _likeness(seen, spectra) < 0.7:
        raise UserError(
            "What is marked does not look like the chart: its light and dark patches are elsewhere. Check the marks "
            "and their labels."
        )
    if lost := len(layouts[0][0]) - len(seen):
        job.note("Patches left out because they are overexposed or on no-data: {count}.", count=lost)
    return Chart(seen, table.wavelengths, spectra)

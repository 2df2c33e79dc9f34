"""The main ways in which a cube's spectra differ."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Principal components",
    shared.SPECTRAL,
    shared.CUBE,
    Parameter("count", Kind.INTEGER, "Components", "At most as many as there are bands.", 3, least=1, most=4096),
    shared.raster_output("Components", "Each band is named with its share of the variance."),
    Parameter("table", Kind.FILE_OUT, "Variance and loadings", "A row for each component.", choices=(".csv",)),
    *shared.CUBE_OPTIONS,
    total_explained="Share of the variance explained",
)
def principal_components(job: Job) -> dict[str, Any]:
    """Condense a cube into the few bands that hold most of its variation."""
    import numpy as np

    from ...algorithms.colour.colorimetry import mixed
    from ...algorithms.filters import pca as components
    from ..images.cube import open_cube
    from ..raster.blocks import write_blocks
    from ..raster.geotiff import new_floats
    from ..tables.writing import write_table

    cube = open_cube(job)
    patches, valid = cube.survey(job)
    mean, axes, shares = components.principal_components(patches[:, valid])
    axes, shares = axes[: job.count], shares[: job.count].tolist()
    names, centre = [f"PC{i} ({share:.2%})" for i, share in enumerate(shares, 1)], (axes @ mean).astype(np.float32)
    job.stage("Projecting", 1)
    with new_floats(job, job.output, cube.raster.area_grid, names) as write:
        write_blocks(
            job, cube.raster, cube.through(lambda bands: mixed(axes, bands) - centre[:, None, None]), write, cube.side
        )
    if job.table:
        bands = [band + 1 for band in cube.raster.bands] if cube.wavelengths is None else cube.wavelengths
        write_table(
            job.table,
            ["component", "share", *map(str, bands)],
            ([i + 1, share, *axes[i]] for i, share in enumerate(shares)),
        )
    return {"explained_variance": shares, "total_explained": sum(shares)}

"""The main ways in which a cube's spectra differ."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Results, parameter, tool
from ..framework.options import CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(CubeOptions):
    input: str = shared.CUBE
    count: int = parameter(
        Kind.INTEGER,
        "Components",
        "How many components to keep. There cannot be more than the image has bands.",
        3,
        least=1,
        most=4096,
    )
    output: Output = shared.raster_output("Components", "Each band is named with its share of the variance.")
    table: Output | None = parameter(
        Kind.FILE_OUT, "Variance and loadings", "The table has one row for each component.", choices=(".csv",)
    )


@tool("Principal components", shared.SPECTRAL, _Options, total_explained="Share of the variance explained")
def principal_components(options: _Options, job: Job) -> Results:
    """Condense a spectral image into a few bands that hold most of its variation."""
    from ...algorithms.filters import pca
    from ..images.cube import open_cube
    from ..images.writing import write_linear
    from ..tables.writing import write_table

    cube = open_cube(options, job.workspace)
    patches, valid = cube.survey()
    mean, axes, shares = pca.principal_components(patches[:, valid])
    axes, explained = axes[: options.count], shares[: options.count].tolist()
    names = [f"PC{number} ({share:.2%})" for number, share in enumerate(explained, 1)]
    job.progress.stage("Projecting", 1)
    write_linear(options.output, cube, axes, -axes @ mean, names)
    if options.table:
        bands = [band + 1 for band in cube.raster.bands] if cube.wavelengths is None else cube.wavelengths
        rows = ([i + 1, share, *axes[i]] for i, share in enumerate(explained))
        write_table(options.table.path, ["component", "share", *map(str, bands)], rows)
    return {"explained_variance": explained, "total_explained": sum(explained)}

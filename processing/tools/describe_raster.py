"""What was understood of a file."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Results, Text, changed, tool
from ..framework.options import CubeOptions

if TYPE_CHECKING:
    from ..framework.job import Job


class _Options(CubeOptions):
    input: str = changed(shared.CUBE, label="Raster")


@tool("Describe a raster", shared.SPECTRAL, _Options, description=Text("Description"))
def describe_raster(options: _Options, job: Job) -> Results:
    """Show how Danqing reads a raster: its size, units, wavelengths, scale and no-data, and anything that it lacks."""
    from ..images.describing import describe
    from ..images.opening import open_raster

    return describe(open_raster(options, job.workspace), options)

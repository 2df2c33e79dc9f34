"""What was understood of a file."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Text, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Describe a raster",
    shared.SPECTRAL,
    replace(shared.CUBE, label="Raster"),
    *shared.CUBE_OPTIONS,
    description=Text("Description"),
)
def describe_raster(job: Job) -> dict[str, Any]:
    """Say what the tools understand of a raster: its size, units, wavelengths, scale and no-data, and what it lacks."""
    from ..images.describing import describe
    from ..images.opening import open_raster

    return describe(job, open_raster(job))

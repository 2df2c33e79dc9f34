"""Any raster tool over a whole survey."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.catalogue import all_tools, raster_tools
from ..framework.declaration import OUTPUTS, Kind, Options, Page, Parameter, Results, changed, parameter, tool
from ..framework.options import RasterOptions

if TYPE_CHECKING:
    from ..framework.job import Job


_USUAL = ("library", "legend", "polygons", "dxf", "sheet", "confidence", "report", "pixel_size")


def _passed_on(own: Parameter) -> Parameter:
    """A tool's parameter with no default. The tool itself checks it."""
    plain = Parameter(own.name, Kind.TEXT, own.label, "As for the tool.", advanced=own.name not in _USUAL)
    if own.kind in OUTPUTS:
        how = "yes, to write it for each image; or an ending, to choose its format."
        return replace(plain, help=how, choices=("yes", *own.choices[1:]))
    if own.kind in (Kind.CHOICE, Kind.INTEGER, Kind.NUMBER, Kind.SWITCH):
        return plain
    return replace(plain, kind=Kind.RASTER_OR_LAYER if own.name == "reference" else own.kind, parent=own.parent)


class _Options(Options):
    tool: str = parameter(Kind.CHOICE, "Tool", "", required=True, choices=tuple(raster_tools()))
    input: str = parameter(Kind.FOLDER, "Images", "A folder, or a pattern such as site/**/*.jpg.", required=True)
    samples: str | None = changed(
        shared.SAMPLES, help="On any of the images. A field 'image' may say which each is on."
    )
    class_field: str | None = shared.CLASS_FIELD
    model: str | None = parameter(
        Kind.FILE, "Model", "To apply. For a tool that learns: where to keep it, by default in the folder."
    )
    method: str | None = parameter(Kind.TEXT, "Method", "One of the tool's own.")
    workers: int | None = RasterOptions.workers
    scheduler: str = RasterOptions.scheduler
    output: Path = parameter(
        Kind.FOLDER_OUT, "Folder for the results", "Each image's outputs take its name.", required=True
    )

    @classmethod
    def declared(cls) -> tuple[Parameter, ...]:
        """Its own parameters, and then every other one of the tools that it can run."""
        found = {own.name: own for own in super().declared()}
        for other in raster_tools().values():
            for theirs in other.parameters:
                found.setdefault(theirs.name, _passed_on(theirs))
        del found["areas"], found["extended_model"]  # The batch has one table and one model for all.
        return tuple(found.values())


@tool(
    "Run over a folder",
    shared.CHECKING,
    _Options,
    index=Page("All the results"),
    done="Images done",
    skipped="Images that were done before",
)
def batch(options: _Options, job: Job) -> Results:
    """Run one tool over many images, overnight if need be, with one legend throughout.

    A tool that learns does so once, from the samples on all the images. A broken file is named and the rest go on. A
    second run skips what is finished and redoes what has changed. At the end, areas.csv has every image's areas, and
    index.html shows them all, the least certain first.
    """
    from ..batch.batch import run_batch

    given = {
        name: value for name, value in vars(options).items() if value is not None and name not in ("tool", "output")
    }
    return run_batch(job, all_tools()[options.tool], given, options.output)

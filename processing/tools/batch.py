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


_USUAL = ("pixel_size", "polygons", "dxf", "report")
_SWITCH = {"yes": "Yes", "no": "No"}


def _offered(name: str) -> dict[str, str]:
    """The choices that any of the tools has under this name, with their labels."""
    alike = (own for other in raster_tools().values() for own in other.parameters if own.name == name)
    return {value: label for own in alike for value, label in own.labels.items()}


def _passed_on(own: Parameter) -> Parameter:
    """A tool's parameter with no default. The tool itself checks it."""
    plain = Parameter(
        own.name,
        Kind.TEXT,
        own.label,
        "This is passed on to the chosen tool. Leave it empty to use that tool's default.",
        advanced=own.name not in _USUAL,
    )
    if own.kind in OUTPUTS:
        how = "Give yes to write this output for each image, or a file ending to choose its format."
        return replace(plain, help=how, choices=("yes", *own.choices[1:]), labels=_SWITCH)
    if own.kind is Kind.SWITCH:
        return changed(plain, choices=_SWITCH)
    if own.kind in (Kind.CHOICE, Kind.LEGEND):
        return changed(plain, kind=Kind.TEXT if own.kind is Kind.CHOICE else own.kind, choices=_offered(own.name))
    if own.kind in (Kind.INTEGER, Kind.NUMBER):
        return plain
    return replace(plain, kind=Kind.RASTER_OR_LAYER if own.name == "reference" else own.kind, parent=own.parent)


class _Options(Options):
    tool: str = parameter(
        Kind.CHOICE, "Tool", "", required=True, choices={name: one.label for name, one in raster_tools().items()}
    )
    input: str = parameter(
        Kind.FOLDER,
        "Images",
        "A folder of images, or a pattern such as site/**/*.jpg, which also looks in subfolders.",
        required=True,
    )
    samples: str | None = changed(
        shared.SAMPLES,
        help="The samples may lie on any of the images. If the images overlap or have no coordinates, add a field "
        "'image' with the name of each sample's image.",
    )
    class_field: str | None = changed(shared.CLASS_FIELD, advanced=True)
    model: str | None = parameter(
        Kind.FILE,
        "Model",
        "For 'Apply a model' and 'Map concentration', this is the model to use. For a tool that learns, it is where "
        "the new model is saved, which by default is the folder for the results.",
    )
    workers: int | None = RasterOptions.workers
    scheduler: str = RasterOptions.scheduler
    output: Path = parameter(
        Kind.FOLDER_OUT,
        "Folder for the results",
        "The results for each image are named after that image.",
        required=True,
    )

    @classmethod
    def declared(cls) -> tuple[Parameter, ...]:
        """Its own parameters, and then every other one of the tools that it can run."""
        found = {own.name: own for own in super().declared()}
        for other in raster_tools().values():
            for theirs in other.parameters:
                if theirs.name not in found:
                    found[theirs.name] = _passed_on(theirs)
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
    """Run one tool over many images, with the same legend for all of them.

    A tool that learns from samples learns once, from the samples on all the images. If a file cannot be read, it is
    reported and the others are still done. If you run the batch again, it skips what is finished and redoes only what
    has changed. At the end, areas.csv lists the areas in every image, and index.html shows all the results, the least
    certain first.
    """
    from ..batch.batch import run_batch

    given = {
        name: value for name, value in vars(options).items() if value is not None and name not in ("tool", "output")
    }
    return run_batch(job, all_tools()[options.tool], given, options.output)

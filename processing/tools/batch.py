"""Any raster tool over a whole survey."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.catalogue import raster_tools
from ..framework.declaration import OUTPUTS, Kind, Page, Parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job


_OWN = {
    "samples": replace(shared.SAMPLES, help="On any of the images. A field 'image' may say which each is on."),
    "class_field": shared.CLASS_FIELD,
    "model": Parameter(
        "model", Kind.FILE, "Model", "To apply. For a tool that learns: where to keep it, by default in the folder."
    ),
    "method": Parameter("method", Kind.TEXT, "Method", "One of the tool's own."),
}
_USUAL = ("library", "polygons", "dxf", "confidence", "report", "pixel_size")


def _passed_on() -> list[Parameter]:
    """Every parameter of those tools, with no default. The tool itself checks them."""
    found = dict(_OWN)
    for parameter in (parameter for other in raster_tools().values() for parameter in other.parameters):
        plain = Parameter(
            parameter.name, Kind.TEXT, parameter.label, "As for the tool.", advanced=parameter.name not in _USUAL
        )
        if parameter.kind in OUTPUTS:
            plain = replace(plain, help="yes, to write it for each image; or an ending, to choose its format.")
            plain = replace(plain, choices=("yes", *parameter.choices[1:]))
        elif parameter.kind not in (Kind.CHOICE, Kind.INTEGER, Kind.NUMBER, Kind.SWITCH):
            kind = Kind.RASTER_OR_LAYER if parameter.name == "reference" else parameter.kind
            plain = replace(plain, kind=kind, parent=parameter.parent)
        found.setdefault(parameter.name, plain)
    found["workers"], found["scheduler"] = shared.RASTER_OPTIONS[-2:]
    return [parameter for name, parameter in found.items() if name not in ("input", "output", "areas")]


@tool(
    "Run over a folder",
    shared.CHECKING,
    Parameter("tool", Kind.CHOICE, "Tool", "", required=True, choices=tuple(raster_tools())),
    Parameter("input", Kind.FOLDER, "Images", "A folder, or a pattern such as site/**/*.jpg.", required=True),
    *_passed_on(),
    Parameter(
        "output", Kind.FOLDER_OUT, "Folder for the results", "Each image's outputs take its name.", required=True
    ),
    index=Page("All the results"),
    done="Images done",
    skipped="Images that were done before",
)
def batch(job: Job) -> dict[str, Any]:
    """Run one tool over many images, overnight if need be, with one legend throughout.

    A tool that learns does so once, from the samples on all the images. A broken file is named and the rest go on. A
    second run skips what is finished and redoes what has changed. At the end, areas.csv has every image's areas, and
    index.html shows them all, the least certain first.
    """
    from ..batch.batch import run_batch

    return run_batch(job)

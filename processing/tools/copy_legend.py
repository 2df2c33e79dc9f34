"""A legend of damage, as a table to edit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Options, Results, parameter, tool

if TYPE_CHECKING:
    from ..framework.job import Job
    from ..framework.output import Output


class _Options(Options):
    legend: str = parameter(
        Kind.CHOICE,
        "Legend of damage",
        "Choose the built-in legend to start from.",
        "mural",
        choices=shared.LEGEND_LABELS,
    )
    output: Output = parameter(Kind.FILE_OUT, "Legend to edit", required=True, choices=(".xlsx", ".csv"))


@tool("Copy a legend", shared.CONDITION, _Options)
def copy_legend(options: _Options, job: Job) -> Results:
    """Save a built-in legend of damage as a table that you can edit.

    Change its names, symbols and colours in a spreadsheet, and then choose that file as the legend in another tool.
    """
    from ..vector.legend_files import write_legend

    write_legend(options.output, options.legend)
    return {}

"""The quantities of a condition survey."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Results, Text, tool
from ..quantities.options import QuantityOptions

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Measure the condition",
    shared.CONDITION,
    QuantityOptions,
    damaged_area="Damaged area",
    area_unit=Text("Unit of area"),
    total_length="Length of the lines",
    count="Number of features",
)
def measure_condition(options: QuantityOptions, job: Job) -> Results:
    """Total the damage of a surface or a building by kind, severity and zone: area, share, length and count.

    Where kinds overlap, each has its whole area, and the total counts the overlap once. Classes named sound are not
    damage.
    """
    from ..quantities.quantities import measure_layers
    from ..quantities.table import records, write_quantities

    job.progress.stage("Measuring", 0.95)
    table = measure_layers(options, job.progress)
    write_quantities(options.output, table)
    *_, total = rows = records(table)
    figures = {"damaged_area": total["area"], "total_length": total["length"], "count": total["count"]}
    return {**figures, "area_unit": total["area_unit"], "quantities": rows}

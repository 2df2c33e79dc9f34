"""The parameters of `measure_condition`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Options, changed, parameter

if TYPE_CHECKING:
    from ..framework.output import Output


class QuantityOptions(Options):
    """What is measured, and how it is divided."""

    input: str | None = parameter(
        Kind.LAYER, "Layer of damage", "Polygons, lines or points, which may overlap. A field 'severity' grades them."
    )
    class_field: str | None = changed(shared.CLASS_FIELD, parent="input")
    lines: str | None = parameter(Kind.LAYER, "Cracks", "A second layer of the same surface.")
    folder: str | None = parameter(
        Kind.FOLDER, "Or a folder of layers", "Such as the results of batches. Each image is measured, and then all."
    )
    zones: str | None = parameter(
        Kind.LAYER, "Zones", "Polygons to total by, such as beams or bays. A field 'image' may say which each is on."
    )
    zone_field: str | None = parameter(
        Kind.FIELD, "Field with the zone's name", "By default: zone or name, or the only field.", parent="zones"
    )
    legend: str | None = changed(
        shared.LEGEND, help="mural, caihua, stone or a table of your own. All its names for one kind count as one."
    )
    pixel_size: float | None = changed(
        shared.PIXEL_SIZE, help="For a layer on a picture with no true scale: the length of one of its units."
    )
    output: Output = parameter(Kind.FILE_OUT, "Table of quantities", required=True, choices=(".xlsx", ".csv"))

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
        Kind.LAYER,
        "Layer of damage",
        "Polygons, lines or points, which may overlap. A field named severity may give each one's grade.",
    )
    class_field: str | None = changed(shared.CLASS_FIELD, parent="input")
    lines: str | None = parameter(
        Kind.LAYER, "Cracks", "A second layer of the same surface, such as the lines from 'Map cracks'."
    )
    folder: str | None = parameter(
        Kind.FOLDER,
        "Or a folder of layers",
        "For example, the results of a batch. The table then has each image, and the totals of them all.",
    )
    zones: str | None = parameter(
        Kind.LAYER,
        "Zones",
        "Polygons, such as beams or bays, that each get their own totals. A field named image may say which "
        "photograph a zone is on.",
    )
    zone_field: str | None = parameter(
        Kind.FIELD,
        "Field with the zone's name",
        "By default it is the field named zone or name, or else the only field.",
        parent="zones",
    )
    legend: str | None = changed(
        shared.LEGEND,
        help="Names that this legend gives to one kind of damage, such as its English and Chinese ones, share a row.",
    )
    pixel_size: float | None = changed(
        shared.PIXEL_SIZE,
        help="Only for a layer that has no true scale. It is the length of one unit of the layer's coordinates, "
        "which is usually one pixel.",
    )
    output: Output = parameter(Kind.FILE_OUT, "Table of quantities", required=True, choices=(".xlsx", ".csv"))

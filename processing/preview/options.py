"""The parameters of the tools that work on a view of a map. QGIS imports this, so it keeps to the standard library."""

from __future__ import annotations

from ..framework import parameters as shared
from ..framework.declaration import Kind, changed, parameter
from ..framework.options import ClassMapOptions, OutlineOptions, RasterOptions, SampleOptions


class ViewOptions(SampleOptions, RasterOptions):
    """What the map is made from."""

    input: str = shared.PHOTO
    samples: str = changed(shared.SAMPLES, required=True)
    class_field: str | None = shared.CLASS_FIELD
    subject: str = parameter(
        Kind.CHOICE,
        "What is mapped",
        "The map is that of 'Segment a painting' for paints, and that of 'Map damage' for damage.",
        "paints",
        choices={"paints": "Paints", "damage": "Damage"},
    )
    legend: str | None = changed(shared.LEGEND, advanced=True)
    corrections: str | None = ClassMapOptions.corrections
    corrections_field: str | None = changed(ClassMapOptions.corrections_field, advanced=True)
    min_area: float = OutlineOptions.min_area
    cache: str | None = parameter(
        Kind.TEXT,
        "Folder for prepared work",
        "An unpacked copy of the photograph and the network's findings are kept there, which makes the next run quick. "
        "You may delete the folder afterwards.",
        advanced=True,
    )

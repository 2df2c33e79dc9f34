"""A table of spectra, written back with more columns."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..tables.writing import write_table
from .swatches import Swatch


def _cell(value: Any) -> Any:
    return value if isinstance(value, str) else "" if math.isnan(value) else round(float(value), 6)


def write_swatch_table(path: Path, swatches: Sequence[Swatch], columns: Mapping[str, Any]) -> None:
    """Each swatch's own fields, its spectrum as fractions if all have the same wavelengths, and then the `columns`."""
    fields = dict.fromkeys(name for swatch in swatches for name in swatch.fields)
    headings = [heading for heading in fields if heading not in columns]
    alike = len({swatch.wavelengths.tobytes() for swatch in swatches}) == 1
    named = not all(swatch.fields for swatch in swatches)
    rows = (
        [
            *[swatch.name] * named,
            *(swatch.fields.get(heading, "") for heading in headings),
            *(swatch.values.tolist() if alike else ()),
            *(_cell(column[i]) for column in columns.values()),
        ]
        for i, swatch in enumerate(swatches)
    )
    write_table(
        path, [*["name"] * named, *headings, *(f"{nm:.10g}" for nm in swatches[0].wavelengths if alike), *columns], rows
    )

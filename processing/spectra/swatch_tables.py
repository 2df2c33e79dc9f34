"""A table of spectra, written back with more columns."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..tables.writing import write_table
from .swatches import Swatch


def _cell(value: Any) -> Any:
    return value if isinstance(value, str) else "" if math.isnan(value) else round(float(value), 6)


def _kept_apart(headings: Sequence[str], ours: Sequence[str]) -> list[str]:
    """The user's headings, with `input_` before each that is also one of `ours`."""
    taken = {*headings, *ours}
    apart = []
    for heading in headings:
        if heading in ours:
            while heading in taken:
                heading = f"input_{heading}"
            taken.add(heading)
        apart.append(heading)
    return apart


def _need_names(swatches: Sequence[Swatch]) -> bool:
    """Whether the fields alone would not tell the rows apart, as where each spectrum is named by its file."""
    several = len({swatch.source for swatch in swatches}) > 1
    return any(not swatch.fields or (several and swatch.name not in swatch.fields.values()) for swatch in swatches)


def write_swatch_table(path: Path, swatches: Sequence[Swatch], columns: Mapping[str, Any]) -> None:
    """Each swatch's own fields, its spectrum as fractions if all have the same wavelengths, and then the `columns`.

    A field with the name of one of the `columns` is kept, as `input_` and that name.
    """
    headings = list(dict.fromkeys(name for swatch in swatches for name in swatch.fields))
    alike = len({swatch.wavelengths.tobytes() for swatch in swatches}) == 1
    named = _need_names(swatches)
    rows = (
        [
            *[swatch.name] * named,
            *(swatch.fields.get(heading, "") for heading in headings),
            *(swatch.values.tolist() if alike else ()),
            *(_cell(column[i]) for column in columns.values()),
        ]
        for i, swatch in enumerate(swatches)
    )
    first = ["name"] * named
    bands = [f"{nm:.10g}" for nm in swatches[0].wavelengths if alike]
    write_table(path, [*first, *_kept_apart(headings, [*first, *columns]), *bands, *columns], rows)

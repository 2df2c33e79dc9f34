"""Adding swatches to a library's file."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ...algorithms.colour.colorimetry import colours_of
from ...algorithms.kernel import Array
from ..framework.output import Output
from ..framework.progress import Progress
from ..vector.legend import hex_colour, tidy
from .concentrations import fractions
from .database import TABLE, has_swatches, not_a_library, read_database
from .swatches import Swatch, on_bands

TEXTS = ("pigment", "composition", "grain_size", "ground")


def swatch_colours(swatches: Sequence[Swatch]) -> tuple[Array, list[str | None]]:
    """Each swatch's Lab (n, 3) and `#rrggbb`, or NaN and None where it does not cover the visible range."""
    wavelengths = np.arange(380.0, 781, 5)
    labs = np.full((len(swatches), 3), np.nan)
    colours = np.full(len(swatches), None)
    spectra = on_bands(swatches, wavelengths)
    for covered in np.unique(np.isfinite(spectra), axis=0):
        some = (np.isfinite(spectra) == covered).all(1)
        if covered.any() and (found := colours_of(wavelengths[covered], spectra[some][:, covered].T)):
            labs[some], colours[some] = found[0].T, [hex_colour(255 * rgb) for rgb in found[1].T]
    return labs, colours.tolist()


def _other_fields(swatch: Swatch) -> dict[str, str]:
    """Those that have no column of their own."""
    taken = {swatch.heading(thing) for thing in (*TEXTS, "concentration")}
    if swatch.field("name") == swatch.name:
        taken.add(swatch.heading("name"))
    return {heading: text for heading, text in swatch.fields.items() if heading not in taken and text}


def library_table(
    swatches: Sequence[Swatch], defaults: Mapping[str, str | None], source: str | None, unit: str, progress: Progress
) -> pd.DataFrame:
    """A library's rows. `defaults` fill in those of `TEXTS` that a swatch lacks, and a `source` replaces its own."""
    labs, colours = swatch_colours(swatches)
    shares = np.full(len(swatches), np.nan)
    for file in dict.fromkeys(swatch.source for swatch in swatches):  # Each file has its own unit.
        some = [i for i, swatch in enumerate(swatches) if swatch.source == file]
        shares[some] = fractions([swatches[i] for i in some], ["concentration"], unit, progress)[:, 0]
    return pd.DataFrame(
        {
            "name": swatch.name,
            "colour": colour or "",
            **{thing: swatch.field(thing) or defaults.get(thing) or "" for thing in TEXTS},
            "concentration": share,
            **dict(zip(("lab_l", "lab_a", "lab_b"), lab, strict=True)),
            "source": source or swatch.source,
            "other_fields": json.dumps(_other_fields(swatch), ensure_ascii=False),
            "wavelengths": json.dumps(swatch.wavelengths.tolist()),
            "reflectance": json.dumps([float(f"{value:.7g}") for value in swatch.values]),
        }
        for swatch, lab, colour, share in zip(swatches, labs.round(2).tolist(), colours, shares, strict=True)
    )


def _driver_options(output: Output) -> dict[str, Any]:
    if output.suffix == ".sqlite":
        return {"driver": "SQLite", "dataset_options": {"METADATA": "NO"}}
    return {"driver": "GPKG", "layer_metadata": {"DANQING": output.provenance}, "dataset_options": {"VERSION": "1.2"}}


def _changed_fields(row: Mapping[Any, Any], held: Swatch) -> list[str]:
    """The fields to which a new `row` gives another value than the library has."""
    fields = json.loads(row["other_fields"]) | {thing: row[thing] for thing in TEXTS} | {"name": row["name"]}
    if not np.isnan(row["concentration"]):
        fields["concentration"] = row["concentration"]
    return [heading for heading, value in fields.items() if tidy(value) not in ("", held.fields.get(heading))]


def _note_repeats(repeats: pd.DataFrame, known: Mapping[tuple[str, str], list[Swatch]], progress: Progress) -> None:
    """Tell of the rows that the library has already, and of those among them that would have corrected it."""
    progress.note("Swatches left out because the library has them already: {count}.", count=len(repeats))
    changes = []
    for row in repeats.to_dict("records"):
        changed = min((_changed_fields(row, held) for held in known[row["name"], row["reflectance"]]), key=len)
        if changed:
            changes.append(f"{row['name']} ({', '.join(changed)})")
    if changes:
        progress.note(
            "The fields of {count} of those swatches differ from the library's, and the library's values were kept: "
            "{names}. To correct them, edit the library in QGIS, or build a new one.",
            count=len(changes),
            names="; ".join(changes[:10] + ["…"] * (len(changes) > 10)),
        )


def extend_library(output: Output, table: pd.DataFrame, progress: Progress) -> int:
    """Write the `output` as it was, other tables and columns too, with the rows that it lacked. Counts those."""
    try:
        output.extend(TABLE)
        extending = output.path.exists() and has_swatches(output.place)
        held = read_database(output.place) if extending else []
        known: dict[tuple[str, str], list[Swatch]] = {}
        for swatch in held:
            known.setdefault((swatch.name, json.dumps(swatch.values.tolist())), []).append(swatch)
        repeated = np.array([pair in known for pair in zip(table["name"], table["reflectance"], strict=True)], bool)
        fresh = table[~repeated]
        if len(fresh):
            pyogrio.write_dataframe(fresh, output.path, TABLE, append=extending, **_driver_options(output))
    except (DataSourceError, DataLayerError, sqlite3.Error) as error:
        raise not_a_library(output.place, error) from None
    if repeated.any():
        _note_repeats(table[repeated], known, progress)
    return len(fresh)

"""Adding swatches to a library's file."""

import json
import shutil
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError

from ...algorithms.colour.colorimetry import colours_of
from ...algorithms.kernel import Array
from ..framework.geopackage import holds_more_than
from ..framework.job import Job
from ..vector.legend import hex_colour
from .database import TABLE, not_a_library, read_database
from .recipes import fractions
from .swatches import Swatch, on_bands

TEXTS = ("pigment", "composition", "grain_size", "ground")


def swatch_colours(swatches: Sequence[Swatch]) -> tuple[Array, list[str | None]]:
    """Each swatch's Lab (n, 3) and `#rrggbb`, or NaN and None where it does not cover the visible range."""
    wavelengths, labs, colours = (
        np.arange(380.0, 781, 5),
        np.full((len(swatches), 3), np.nan),
        np.full(len(swatches), None),
    )
    spectra = on_bands(swatches, wavelengths)
    for covered in np.unique(np.isfinite(spectra), axis=0):
        some = (np.isfinite(spectra) == covered).all(1)
        if covered.any() and (found := colours_of(wavelengths[covered], spectra[some][:, covered].T)):
            labs[some], colours[some] = found[0].T, [hex_colour(255 * rgb) for rgb in found[1].T]
    return labs, colours.tolist()


def _table(job: Job, swatches: Sequence[Swatch]) -> pd.DataFrame:
    (labs, colours), shares = swatch_colours(swatches), np.full(len(swatches), np.nan)
    for source in dict.fromkeys(swatch.source for swatch in swatches):  # Each file has its own unit.
        some = [i for i, swatch in enumerate(swatches) if swatch.source == source]
        shares[some] = fractions(job, [swatches[i] for i in some], ["concentration"])[:, 0]
    rows: list[dict[str, Any]] = []
    for swatch, lab, colour, share in zip(swatches, labs.round(2).tolist(), colours, shares, strict=True):
        own = {swatch.heading(thing) for thing in (*TEXTS, "concentration")} | {
            heading
            for heading, text in swatch.fields.items()
            if text == swatch.name and heading == swatch.heading("name")
        }
        texts = {thing: swatch.field(thing) or job.values.get(thing) or "" for thing in TEXTS}
        rows.append(
            {"name": swatch.name, "colour": colour or "", **texts, "concentration": share}
            | dict(zip(("lab_l", "lab_a", "lab_b"), lab, strict=True))
            | {
                "source": job.source or swatch.source,
                "other_fields": json.dumps(
                    {heading: text for heading, text in swatch.fields.items() if heading not in own and text},
                    ensure_ascii=False,
                ),
                "wavelengths": json.dumps(swatch.wavelengths.tolist()),
                "reflectance": json.dumps([float(f"{value:.7g}") for value in swatch.values]),
            }
        )
    return pd.DataFrame(rows)


def extend_library(job: Job, swatches: Sequence[Swatch]) -> int:
    """Write the job's `output` as it was, other tables and columns too, with the swatches it lacked. Counts those."""
    earlier: Path = job.values["output"]
    table, extending = _table(job, swatches), False
    job.staging.hold(earlier)
    try:
        if earlier.exists() and earlier.stat().st_size:
            shutil.copy(earlier, job.output)
            with closing(sqlite3.connect(job.output)) as connection:
                extending = bool(connection.execute("PRAGMA table_info(swatches)").fetchall())
        if extending:
            held = {(swatch.name, json.dumps(swatch.values.tolist())) for swatch in read_database(earlier)}
            table = table[[pair not in held for pair in zip(table["name"], table["reflectance"], strict=True)]]
        options: dict[str, Any] = (
            {"driver": "SQLite", "dataset_options": {"METADATA": "NO"}}
            if earlier.suffix.lower() == ".sqlite"
            else {
                "driver": "GPKG",
                "layer_metadata": {"DANQING": job.provenance},
                "dataset_options": {"VERSION": "1.2"},
            }
        )
        if len(table):
            pyogrio.write_dataframe(table, job.output, TABLE, append=extending, **options)
    except (DataSourceError, DataLayerError, sqlite3.Error) as error:
        raise not_a_library(earlier, error) from None
    if earlier.suffix.lower() == ".gpkg" and holds_more_than(earlier, TABLE):
        job.staging.shared_layers["output"] = TABLE
    if len(table) < len(swatches):
        job.note("Swatches left out because the library has them already: {count}.", count=len(swatches) - len(table))
    return len(table)

"""Swatches from any file or folder that holds spectra."""

import re
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..job import Job
from ..messages import UserError
from .database import SUFFIXES, read_database
from .envi import data_file, envi_header
from .envi_library import read_envi_library
from .files import existing, listed
from .instruments import instrument_text, is_usgs_wavelengths, read_asd
from .spectra import NoSpectraError, Spectra, spectra_in
from .swatches import Swatch
from .tables import WORKBOOKS, read_tables

ENDINGS = (*SUFFIXES, ".csv", ".tsv", ".txt", *WORKBOOKS, ".hdr", ".asd", ".sig", ".sed", ".cgats", ".ti3")
"""Of the files that are taken from a folder."""
MOST_SWATCHES = 200_000


def _swatch(path: Path, name: str, wavelengths: Array, values: Array, fields: dict[str, str]) -> Swatch:
    """Without the channels that are missing, or that noise has taken out of all reason."""
    with np.errstate(invalid="ignore"):
        sound = (values > -0.2) & (values <= 2) & (wavelengths > 100) & (wavelengths < 1e6)
    if sound.sum() < max(np.isfinite(values).sum() / 2, 3) or (np.diff(wavelengths[sound]) <= 0).any():
        raise UserError(
            "The spectrum '{name}' in {path} is not reflectance at rising wavelengths.", name=name, path=path
        )
    return Swatch(name, wavelengths[sound].astype(float), values[sound].astype(float), fields, path.name)


def _from_table(job: Job, path: Path, table: Spectra) -> list[Swatch]:
    if table.scale != 1:
        job.note(
            "The reflectance in {name} was read with {white:g} as a perfect white.", name=path.name, white=table.scale
        )
    headings = [
        heading if heading and heading not in table.headings[:i] else f"{heading or 'field'}_{i + 1}"
        for i, heading in enumerate(table.headings)
    ]
    swatches = []
    for number, (cells, values) in enumerate(zip(table.names, table.values, strict=True), 1):
        swatch = _swatch(path, str(number), table.wavelengths, values, dict(zip(headings, cells, strict=True)))
        texts = (cell for cell in cells if re.search(r"[^\W\d]", cell))
        name = swatch.field("name") or swatch.field("pigment") or next(texts, f"{path.stem} {number}")
        swatches.append(swatch._replace(name=name))
    return swatches


def _read_file(job: Job, path: Path, white: float | None) -> list[Swatch]:
    if path.suffix.lower() in SUFFIXES:
        return read_database(path)
    # A table may well lie beside a cube of the same name.
    if path.suffix.lower() not in set(ENDINGS) - {".hdr"} and (header := envi_header(path)):
        job.staging.protect([str(header), str(data_file(str(path), header))])
        return _from_table(job, path, read_envi_library(str(path), header, white))
    if curve := read_asd(path):
        return [_swatch(path, path.stem, *curve, {})]
    tables, lines = read_tables(path)
    if curve := instrument_text(path, lines):
        usgs = re.fullmatch(r"s\w*?07\w_(.+)_[^_]+_[A-Z]+", path.stem)
        return [_swatch(path, usgs[1].replace("_", " ") if usgs else path.stem, *curve, {})]
    return _from_table(job, path, spectra_in(path, tables, white))


def read_library(job: Job, source: str, white: float | None = None) -> list[Swatch]:
    """Of a file, a folder or a pattern. `white` is the value of a perfect white, where the user has given it."""
    files = listed(name := source.split("|layer")[0])
    if files is not None:
        outputs = [path.resolve() for path in job.staging.outputs.values() if path.suffix.lower() in SUFFIXES]
        files = [
            file
            for file in files
            if file.suffix.lower() in ENDINGS and not is_usgs_wavelengths(file) and file.resolve() not in outputs
        ]
        job.staging.protect(list(map(str, files)))
    swatches: list[Swatch] = []
    for path in [existing(name)] if files is None else files:
        try:
            swatches += _read_file(job, path, white)
        except NoSpectraError:
            if files is None:
                raise
            job.note("{name} was left out, as it holds no spectra.", name=path.name)
        if len(swatches) > MOST_SWATCHES:
            raise UserError("{path} has over 200,000 spectra, which is the limit. Split it.", path=name)
    if not swatches:
        raise UserError("{path} holds no spectra ({endings}).", path=name, endings=", ".join(ENDINGS))
    return swatches

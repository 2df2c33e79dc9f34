"""Swatches from any file or folder that holds spectra."""

import re
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.files import existing, listed
from ..framework.messages import UserError, later, tr
from ..framework.provenance import bare_name
from ..framework.workspace import Workspace
from ..raster_formats.envi import data_file, envi_header
from ..tables.reading import WORKBOOKS, read_lines
from .database import SUFFIXES, has_swatches, read_database
from .envi_library import read_envi_library
from .instruments import instrument_text, is_usgs_wavelengths, read_asd
from .mixed_sources import are_results, without_doubtful_scales, without_infrared
from .naming import name_in_fields
from .swatches import Swatch
from .tables import NoWavelengthsError, Reading, Spectra, sound, text_spectra, told, workbook_spectra
from .wavelength_axis import NoSpectraError

_TEXTS = (".csv", ".tsv", ".txt", ".prn", ".asc", ".dat", ".dpt", ".cgats", ".ti3", ".cie", ".it8")
_INSTRUMENTS = (".asd", ".sig", ".sed", ".ttt", ".trt", ".tat", ".jaz", ".transmission")
ENDINGS = (*SUFFIXES, *_TEXTS, *WORKBOOKS, ".hdr", *_INSTRUMENTS)
"""Of the files that are taken from a folder, besides those that an ASD numbers."""
MOST_SWATCHES = 200_000


def has_spectral_ending(path: Path) -> bool:
    """Whether a file's name is one that spectra are saved under."""
    return path.suffix.lower() in ENDINGS or path.suffix[1:].isdigit()


def header_beside(path: Path) -> Path | None:
    """The ENVI header that a file is, or is the data of. A table may well lie beside a cube of the same name."""
    if has_spectral_ending(path) and path.suffix.lower() not in (".hdr", ".dat"):
        return None
    return envi_header(path)


def _swatch(path: Path, name: str, wavelengths: Array, values: Array, fields: dict[str, str]) -> Swatch:
    """Without the channels that are missing, or that noise has taken out of all reason."""
    kept = sound(values) & (wavelengths >= 100) & (wavelengths < 1e6)
    if kept.sum() < max(np.isfinite(values).sum() / 2, 3) or (np.diff(wavelengths[kept]) <= 0).any():
        raise NoSpectraError(
            later("The spectrum '{name}' in {path} is not reflectance at rising wavelengths."), name=name, path=path
        )
    return Swatch(name, wavelengths[kept].astype(float), values[kept].astype(float), fields, bare_name(path))


def _from_table(path: Path, table: Spectra, before: int, alone: bool) -> list[Swatch]:
    """The swatches of a table that follows `before` others. One that is `alone` in its file may take its name."""
    headings = [
        heading if heading and heading not in table.headings[:i] else f"{heading or 'field'}_{i + 1}"
        for i, heading in enumerate(table.headings)
    ]
    swatches = []
    for number, (cells, values, scale) in enumerate(
        zip(table.names, table.values, table.scales, strict=True), before + 1
    ):
        swatch = _swatch(path, str(number), table.wavelengths, values, dict(zip(headings, cells, strict=True)))
        name = name_in_fields(swatch, alone) or (path.stem if alone else f"{path.stem} {number}")
        swatches.append(swatch._replace(name=name, scale=scale))
    return swatches


def _from_reading(path: Path, reading: Reading, *, numbered: bool = False) -> tuple[list[Swatch], list[str]]:
    alone = not numbered and sum(len(table.names) for table in reading.tables) == 1
    swatches: list[Swatch] = []
    for table in reading.tables:
        swatches += _from_table(path, table, len(swatches), alone)
    wild = sum(int((np.isfinite(table.values) & ~sound(table.values)).sum()) for table in reading.tables)
    dropped = tr(
        "Values in {name} were left out because they are impossible for reflectance: {count}.",
        name=path.name,
        count=wild,
    )
    return swatches, reading.remarks + [dropped] * bool(wild)


def read_file(path: Path, white: float | None) -> tuple[list[Swatch], list[str]]:
    """A file's swatches, and remarks on how they were read. Raises `NoSpectraError` for a file of something else."""
    if path.suffix.lower() in SUFFIXES:
        return read_database(path), []
    if header := header_beside(path):
        return _from_reading(path, read_envi_library(str(path), header, white), numbered=True)
    if path.suffix.lower() in WORKBOOKS:
        return _from_reading(path, workbook_spectra(path, white))
    if curve := read_asd(path):
        # The number is all that tells wall.000 from wall.001.
        return [_swatch(path, path.name if path.suffix[1:].isdigit() else path.stem, *curve, {})], []
    lines = read_lines(path)
    if curve := instrument_text(path, lines):
        usgs = re.fullmatch(r"s\w*?07\w_(.+)_[^_]+_[A-Z]+", path.stem)
        return [_swatch(path, usgs[1].replace("_", " ") if usgs else path.stem, *curve, {})], []
    return _from_reading(path, text_spectra(path, lines, white))


def sorted_out(files: list[Path]) -> tuple[list[Path], list[Path]]:
    """The files to be read, with a header standing for its data, and those of other kinds."""
    wanted, others = [], []
    for file in files:
        # Excel keeps a file that starts with ~$ beside each open workbook.
        if is_usgs_wavelengths(file) or file.name.startswith("~$"):
            continue
        if header := header_beside(file):
            wanted.append(header)
        elif has_spectral_ending(file) and (file.suffix.lower() not in SUFFIXES or has_swatches(file)):
            wanted.append(file)
        else:
            others.append(file)
    return list(dict.fromkeys(wanted)), others


def _read_noting(path: Path, workspace: Workspace, white: float | None, *, in_folder: bool = False) -> list[Swatch]:
    swatches, remarks = read_file(path, white)
    if in_folder and path.suffix.lower() not in SUFFIXES and are_results(swatches):
        raise NoSpectraError(
            later("{path} is a table of Danqing's own results. To use its spectra, give that file alone."), path=path
        )
    if header := header_beside(path):
        workspace.protect([header, data_file(str(path), header)])
    for remark in remarks:
        workspace.progress.note("{cause}", cause=remark)
    return swatches


def _subfolders(name: str) -> list[str]:
    """The visible ones of a folder. A pattern has none."""
    inside = Path(name).iterdir() if Path(name).is_dir() else ()
    return sorted(path.name for path in inside if path.is_dir() and not path.name.startswith("."))


def _read_folder(name: str, files: list[Path], workspace: Workspace, white: float | None) -> list[Swatch]:
    progress = workspace.progress
    wanted, others = sorted_out(files)
    workspace.protect(wanted)
    swatches: list[Swatch] = []
    refusals = []
    for path in wanted:
        try:
            swatches += _read_noting(path, workspace, white, in_folder=True)
        except NoWavelengthsError:
            progress.note("{name} was left out, as it holds no spectra.", name=path.name)
        except NoSpectraError as error:
            refusals.append(error)
            progress.note("{name} was left out: {cause}", name=path.name, cause=told(path, error))
        _check_count(name, swatches)
    if refusals and not swatches:
        raise refusals[0]
    if subfolders := _subfolders(name):
        if not swatches:
            raise UserError(
                "{path} holds no spectra itself. To read its subfolders, give the pattern {pattern}.",
                path=name,
                pattern=Path(name, "**", "*"),
            )
        progress.note(
            "These subfolders were not read: {names}. To read them too, give the folder as a pattern, with /**/* after "
            "its name.",
            names=", ".join(subfolders),
        )
    for path in others:
        progress.note("{name} was left out, as spectra are not read from this kind of file.", name=path.name)
    return swatches


def _check_count(name: str, swatches: list[Swatch]) -> None:
    if len(swatches) > MOST_SWATCHES:
        raise UserError("{path} has over 200,000 spectra, which is the limit. Split it.", path=name)


def read_library(
    source: str, workspace: Workspace, white: float | None = None, building: Path | None = None
) -> list[Swatch]:
    """Of a file, a folder or a pattern. `white` is the value of a perfect white, where the user has given it.

    A folder's files that hold no reflectance are named in the notes. A damaged one is an error. A library that the
    caller is `building` may lie in the folder, and is to keep infrared spectra too.
    """
    name = source.split("|layer")[0]
    files = listed(name)
    if files is None:
        swatches = _read_noting(existing(name), workspace, white)
    elif building:
        others = [file for file in files if file.resolve() != building.resolve()]
        swatches = _read_folder(name, others, workspace, white)
    else:
        swatches = without_infrared(_read_folder(name, files, workspace, white), workspace.progress)
    _check_count(name, swatches)
    swatches = without_doubtful_scales(swatches, workspace.progress)
    if not swatches:
        raise UserError("{path} holds no spectra ({endings}).", path=name, endings=", ".join(ENDINGS))
    return swatches

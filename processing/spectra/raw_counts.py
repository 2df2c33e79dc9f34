"""A spectrometer's export that has its raw readings, of sample, dark and white reference, in columns of their own."""

import re
from itertools import permutations
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import later
from .blocks import Block
from .quantities import Quantity, Stated, stated_in_all
from .wavelength_axis import NoSpectraError, plain

_RAW = r"(?:(?:rad|irrad|norm\. dn|raw counts|counts|dn)\.? ?\()?"
_ROLES = {
    "dark": r"dark|d|暗[电背]?[流景]?",
    "reference": rf"{_RAW}(?:white )?ref(?:erence|\.)?\)?|white|r|参比|白板",
    "sample": rf"{_RAW}(?:sample|target|scope)\)?|s|样品",
    "result": r"p|(result|ratio)( ?[(\[]?%[)\]]?)?",
}


def no_reference(path: Path) -> NoSpectraError:
    """The error for a measurement that was saved before it was divided by a white's."""
    return NoSpectraError(
        later(
            "{path} holds raw counts or radiance with no white reference, so it gives no reflectance. Measure a white "
            "reference, and export reflectance."
        ),
        path=path,
    )


def steady_channels(wavelengths: Array, percent: Array) -> Array:
    """Which channels to keep. Where the lamp gives no light the ratio is wild, so only long steady stretches count."""
    steepest = 5 * max(np.median(np.abs(np.diff(wavelengths))), 1)
    jumps = np.abs(np.diff(percent, prepend=percent[0])) > steepest
    wild = ~((percent >= -2) & (percent <= 200)) | jumps
    stretches = [run[~wild[run]] for run in np.split(np.arange(len(wild)), np.flatnonzero(wild))]
    longest = max(map(len, stretches))
    kept = np.zeros(len(wild), bool)
    for run in stretches:
        # One hot pixel must not cost half of the spectrum.
        kept[run] = len(run) == longest or (len(run) > 5 and np.ptp(wavelengths[run]) >= 50)
    return kept


def _role(cells: list[str]) -> str | None:
    for cell in cells[-2:]:
        text = re.sub(r"\s*[(\[]counts[)\]]", "", plain(cell))
        if role := next((role for role, pattern in _ROLES.items() if re.fullmatch(pattern, text)), None):
            return role
    return "result" if stated_in_all(cells[-2:]).quantity not in (None, Quantity.OTHER) else None


def _roles_by_arithmetic(values: Array) -> list[str | None]:
    """Of four unheaded columns, if the last is the percent that the other three give in some order."""
    for sample, dark, reference in permutations(range(3)):
        light = values[reference] - values[dark]
        ratio = 100 * (values[sample] - values[dark]) / np.where(light > 0, light, np.nan)
        if np.mean(np.abs(ratio - values[3]) < 0.05) > 0.5:
            return [{sample: "sample", dark: "dark", reference: "reference"}.get(i) for i in range(4)]
    return [None] * 4


def reduced(path: Path, block: Block, avantes: bool) -> Block:
    """A block of raw readings as the one spectrum that they give. Any other block is returned as it is."""
    if len(block.names) > 10:
        return block
    roles = list(map(_role, block.names))
    if len(roles) == 4 and not any(roles) and np.nanmax(block.values, initial=0) > 200:
        roles = _roles_by_arithmetic(block.values)
    # Where a role comes twice, the later column is the further worked: radiance after counts, reflectance last.
    columns = dict(zip(roles, block.values, strict=True))
    statements = dict(zip(roles, block.stated, strict=True))
    paired = {"sample", "reference"} <= columns.keys()
    # `Sample` and `Reference` alone may well be two paints.
    raw = paired and ("result" in columns or np.nanmax(columns["reference"], initial=0) > 200)
    headed_raw = any(re.fullmatch(rf"{_RAW}(ref\.|target)\)", plain(row[-1])) for row in block.names if row)
    if not (avantes or headed_raw or (raw and roles.count(None) <= 1 and len(roles) <= 5)):
        return block
    stated = statements.get("result", Stated())
    wavelengths = block.scan.wavelengths
    if "result" in columns and (stated.white or not paired):
        values = columns["result"]
        # AvaSoft calls every ratio to a reference transmittance, also that of a reflection probe.
        if stated.quantity is Quantity.TRANSMITTANCE and (avantes or paired):
            stated = Stated(white=100)
    elif paired:
        dark = columns.get("dark", 0)
        light = columns["reference"] - dark
        values = 100 * (columns["sample"] - dark) / np.where(light > 0, light, np.nan)
        stated = Stated(white=100)
    else:
        raise no_reference(path)
    if stated.white == 100 and (avantes or "dark" in columns):
        values = np.where(steady_channels(wavelengths, values), values, np.nan)
    unused = [next(filter(None, cells), "") for cells, role in zip(block.names, roles, strict=True) if role is None]
    return Block(block.scan, values[None], [[]], (), [stated], (*block.left_out, *filter(None, unused)), block.empty)

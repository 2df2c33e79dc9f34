"""What a table has beside its spectra: spreads, a second axis, the same spectra in another form, and empty columns."""

import re
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import tr
from ..tables.reading import WORKBOOKS
from .blocks import Block
from .quantities import Quantity, only_states
from .wavelength_axis import in_nanometres, plain, unit_in

_DERIVED = (Quantity.ABSORBANCE, Quantity.KUBELKA_MUNK)
_SPREADS = ("sd", "stdev", "std dev", "standard deviation", "uncertainty", "error", "fwhm", "标准差")
_AXES = ("wavelength", "wavenumber", "energy", "波长", "波数")
_NUMBERING = r"(pixel|px|chan|channel|band|index)[ _.]*(no|number|#)?|像素|像元|通道|序号"


def _words(cells: list[str]) -> list[str]:
    return [plain(cell).partition("(")[0].strip(" .") for cell in cells]


def _is_spread(block: Block, i: int) -> bool:
    words = _words(block.names[i])
    if any(word in _SPREADS for word in words):
        return True
    # Colourists call their standard STD. A standard deviation follows its mean, and is much smaller.
    return "std" in words and i > 0 and bool(np.nansum(block.values[i]) < np.nansum(block.values[i - 1]) / 2)


def _is_axis(cells: list[str], values: Array, wavelengths: Array) -> bool:
    """Whether values number the channels, or are the wavelengths again in the unit that their heading names."""
    words = _words(cells)
    if any(word in _AXES for word in words):
        return True
    if any(re.fullmatch(_NUMBERING, word) for word in words):
        return np.array_equal(values, values.round())
    unit = unit_in(" ".join(cells))
    return bool(unit and (values > 0).all() and np.allclose(in_nanometres(values, unit), wavelengths, rtol=0.05))


def _sample(cells: list[str]) -> tuple[str, ...]:
    """The cells that say what was measured, and not in what quantity."""
    return tuple(cell for cell in cells if cell not in ("", "R") and not only_states(cell))


def _empty(path: Path, row: str) -> str:
    if path.suffix.lower() not in WORKBOOKS:
        return tr("'{row}' in {name} was left out, as it has no values.", row=row, name=path.name)
    return tr(
        "'{row}' in {name} was left out, as it has no values. If it has formulas, open the workbook in a spreadsheet "
        "and save it.",
        row=row,
        name=path.name,
    )


def _no_spectrum(path: Path, row: str) -> str:
    return tr(
        "'{row}' in {name} was left out, as it seems to be a total, a spread, an axis or a remark. If it is a swatch, "
        "rename it.",
        row=row,
        name=path.name,
    )


def _why_left_out(path: Path, block: Block, i: int, measured: set[tuple[str, ...]]) -> str | None:
    cells, values = block.names[i], block.values[i]
    row = ", ".join(filter(None, cells))[:80]
    # Some programs store 0 for each formula, until a spreadsheet works them out.
    if np.isnan(values).all() or (path.suffix.lower() in WORKBOOKS and not values.any()):
        return _empty(path, next(filter(None, cells), ""))
    if block.stated[i].quantity in _DERIVED and _sample(cells) in measured:
        return tr("Absorbance or K/S in {name} was left out where the reflectance is given too.", name=path.name)
    if len(block.names) > 1 and (_is_spread(block, i) or _is_axis(cells, values, block.scan.wavelengths)):
        return _no_spectrum(path, row)
    return None


def without_extras(path: Path, blocks: list[Block]) -> tuple[list[Block], list[str]]:
    """The blocks with only their spectra, and remarks that tell of all that was left out."""
    measured = {
        _sample(cells)
        for block in blocks
        for cells, stated in zip(block.names, block.stated, strict=True)
        if stated.quantity in (None, Quantity.REFLECTANCE)
    }
    spectra = []
    remarks: list[str] = []
    for block in blocks:
        causes = [_why_left_out(path, block, i, measured) for i in range(len(block.names))]
        kept = [i for i, cause in enumerate(causes) if cause is None]
        names, stated = [block.names[i] for i in kept], [block.stated[i] for i in kept]
        spectra.append(block._replace(values=block.values[kept], names=names, stated=stated))
        remarks += filter(None, causes)
        remarks += [_no_spectrum(path, row) for row in block.left_out]
        remarks += [_empty(path, row) for row in block.empty]
    return spectra, list(dict.fromkeys(remarks))

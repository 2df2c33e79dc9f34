"""Which cells of a table are its wavelengths, and in what unit."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError, later
from ..raster.header import nanometres

FEWEST = 6
"""Wavelengths that make a spectrum."""

_WAVENUMBER = r"cm\^?\(?[-\N{MINUS SIGN}]1\)?|1/cm"
_UNITS = {
    "cm-1": rf"{_WAVENUMBER}|wave[ _]?number|wellenzahl|raman shift|波数",
    "eV": r"(?<![a-z])ev\b",
    "Å": r"(?<![a-z])å(?![a-z])|[aå]ngstr|wave\w*\W+a\b|埃\)",
    "nm": r"(?<![a-z])(nm|[uμ]m|wl|wvl)(?![a-z])|nanomet|micro(met|n)|wave|lambda|λ|wellenl|波长|纳米|微米",
}
_OTHER_AXES = r"\b(id|no|number|sample|index|time|year|pixel|chan(nel)?|kev|2?-?theta)\b|θ|编号|序号|时间"
_QUANTITY = r"% ?[rt]|[rt] ?%|%|refl[a-z.]*|abs[a-z.]*|trans[a-z.]*|k/?s|log ?\(?1/r\)?|反射率|吸光度|sc[ie]|[rat]"
_LABEL = r"nm|wl|wvl|wave(?:length)?|band|λ|x|波长|spec(?:tral|trum)?(?:[_ ]?(?:nm|pct|dec))?"
_HEADING = re.compile(
    rf"(?:(?:{_QUANTITY}|{_LABEL})[_ @(\[]{{0,2}}){{0,2}}"
    r"(\d{1,9}(?:[.,]\d+)?(?:e[-+]?0?\d\d?)?)"
    rf"(?:[_ ,()\[\]]{{0,3}}(?:nm|[uμ]m|å|纳米|{_WAVENUMBER}|(?<=[_ (\[])(?:{_QUANTITY}))){{0,2}}[)\]]?"
)


class NoSpectraError(UserError):
    """A sound file of something other than reflectance, which a folder or a workbook passes over."""


class Scan(NamedTuple):
    """One pass through the spectrum: which of the cells it takes, and their nanometres, which rise.

    `ambiguity` is 0 for an axis that spans the visible, and more as it could be a numbering or a smooth spectrum.
    """

    places: Array
    wavelengths: Array
    ambiguity: int


UNUSUAL = 2
"""The ambiguity of an axis that starts in the far ultraviolet or the infrared, where numberings also lie."""
GUESSED = 3
"""The ambiguity of micrometres that are not said to be wavelengths."""


def plain(text: str) -> str:
    """In lower case, with full-width letters and superscripts as ordinary ones."""
    return unicodedata.normalize("NFKC", text).strip().lower()


@lru_cache(2**14)
def wavelength_in(cell: str) -> float | None:
    """The number in a heading such as 400, 400nm, 400[nm], R400, SPECTRAL_NM_400 or 0.4."""
    found = _HEADING.fullmatch(plain(cell))
    return float(found[1].replace(",", ".")) if found else None


def unit_in(text: str) -> str | None:
    """The unit of the axis that a heading names. Any other length counts as "nm", since its size tells which."""
    text = plain(text)
    return next((unit for unit, pattern in _UNITS.items() if re.search(pattern, text)), None)


def in_nanometres(numbers: Array, unit: str | None) -> Array:
    """Positive `numbers` of a unit that `unit_in` gives."""
    if unit == "cm-1":
        return (1e7 / numbers).round(6)
    if unit == "eV":
        return (1239.841984 / numbers).round(6)
    return (numbers / 10).round(6) if unit == "Å" else nanometres(numbers)


def passes(wavelengths: Array) -> list[Array]:
    """The places of each pass through the spectrum, by rising wavelength. Empty if the numbers are in no order.

    Where two detectors overlap, the first is followed to its end before the next takes over.
    """
    steps = np.diff(wavelengths) * np.sign(np.median(np.diff(wavelengths)))
    runs = np.split(np.arange(len(wavelengths)), np.flatnonzero(steps <= 0) + 1)
    if 3 * len(runs) > len(wavelengths):
        return []
    found = [runs[0]]
    for run in runs[1:]:
        earlier = wavelengths[found[-1]]
        covered = (wavelengths[run] >= earlier.min()) & (wavelengths[run] <= earlier.max())
        if covered.mean() <= 0.5 or len(run) < 3:
            found[-1] = np.r_[found[-1], run[~covered]]
        elif abs(wavelengths[run[0]] - earlier[0]) <= 0.2 * np.ptp(earlier):
            found.append(run)
        else:
            return []
    return [places[np.argsort(wavelengths[places])] for places in found]


def _is_even(wavelengths: Array, named: bool) -> bool:
    """Whether the steps are alike, but for a few joins and gaps. A lone number far out is a slip of the hand."""
    steps = np.diff(wavelengths)
    if steps[[0, -1]].max() > max(30 * np.median(steps), 0.2 * np.ptp(wavelengths)):
        return False
    spared = min(len(steps) // 8, 6)
    usual = np.sort(steps)[spared : len(steps) - spared]
    return named or bool(usual[-1] < 30 * usual[0])


def _ambiguity(wavelengths: Array) -> int:
    if not 180 <= wavelengths[0] < 1000:
        return UNUSUAL
    return 0 if wavelengths[0] <= 500 and wavelengths[-1] >= 650 else 1


def _check_range(path: Path, wavelengths: Array, unit: str | None, guessed: bool) -> None:
    # No spectrometer for visible light goes beyond 3,300 nm, while those for infrared count to 4,000 cm⁻¹ or more.
    if wavelengths[-1] > 3400 and not guessed and unit is None:
        raise NoSpectraError(
            later(
                "{path} runs from {low:g} to {high:g}, as an infrared spectrum in wavenumbers does, and names no "
                "unit. If it is reflectance, give these numbers the heading 'nm', 'Å' or 'cm-1'."
            ),
            path=path,
            low=wavelengths[0],
            high=wavelengths[-1],
        )
    if wavelengths[0] >= 2400:
        raise NoSpectraError(
            later(
                "{path} starts at {low:.0f} nm, in the mid-infrared, which says nothing about colour. If its numbers "
                "are ångströms, give them the heading 'Å'."
            ),
            path=path,
            low=wavelengths[0],
        )


def scans_in(path: Path, cells: Sequence[str], heading: str) -> list[Scan]:
    """Of `cells` that each hold a number, under a `heading`. Empty if they are no wavelengths.

    Raises `NoSpectraError` for the axis of an infrared spectrum.
    """
    numbers = np.array([wavelength_in(cell) for cell in cells], float)
    if len(numbers) < FEWEST or numbers.min() <= 0:
        return []
    if numbers.max() >= 100:
        # Among 998 and 999, "1,000" has a thousands separator.
        numbers *= [1000 if re.match(r"\s*\d,\d{3}\b", cell) else 1 for cell in cells]
    unit = unit_in(cells[0]) or unit_in(heading)
    small = numbers.max() < 30
    if small and np.array_equal(numbers, numbers.round()):
        return []
    guessed = small and unit is None
    wavelengths = in_nanometres(numbers, unit)
    if wavelengths.max() > 1e6:
        return []
    found = passes(wavelengths)
    shuffled = not found and unit and not small and len(set(wavelengths)) == len(wavelengths)
    if shuffled and _is_even(np.sort(wavelengths), False):
        found = [np.argsort(wavelengths)]
    if guessed and len(numbers) < 50 and len(set(np.sign(np.diff(numbers)))) > 1:
        return []
    scans = []
    for places in found:
        own = wavelengths[places]
        if len(own) < FEWEST or own[0] < 100 or np.ptp(own) < 100 or not _is_even(own, bool(unit) and not small):
            return []
        scans.append(Scan(places, own, GUESSED if guessed else _ambiguity(own)))
    for scan in scans:
        if scan.ambiguity >= UNUSUAL and unit is None and re.search(_OTHER_AXES, plain(heading)):
            return []
        if guessed and scan.wavelengths[0] >= 1000 and scan.wavelengths[-1] > 3400:
            return []
        _check_range(path, scan.wavelengths, unit, guessed)
    return scans

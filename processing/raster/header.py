"""What a raster's file says of its bands."""

import re
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from rasterio.io import DatasetReader

from ...algorithms.kernel import Array

RED_GREEN_BLUE = (620, 550, 460)
"""The wavelengths that a cube is shown by."""
_LENGTHS = {"a|å|[aå]ngstr(o|ö|oe)ms?": 0.1, "mm|millimet.*": 1e6, "cm|centimet.*": 1e7}
_FREQUENCIES = {
    r"wave ?numbers?.*|1/cm|cm\W*(-1|⁻¹)": 1e7,
    "thz": 299_792.458,
    "ghz": 299_792_458,
    "mhz": 299_792_458e3,
}


class Header(NamedTuple):
    """For each band as stored: nanometres if known, the factor and offset to true values, and if it is good."""

    wavelengths: Array | None
    factors: Array
    offsets: Array
    good: Array

    @classmethod
    def plain(cls, count: int, wavelengths: Array | None = None) -> "Header":
        """Of bands that are all good, and stored as they are meant."""
        return cls(wavelengths, np.ones(count), np.zeros(count), np.ones(count, bool))


def is_cube(count: int, header: Header) -> bool:
    """Whether so many bands are spectra, and not a photograph or one band."""
    return count > (4 if header.wavelengths is None else 1)


def nanometres(values: Array) -> Array:
    """Stated units are often wrong or missing, while metres, micrometres and nanometres differ a thousandfold."""
    return (values * (1e9 if values.max() < 1e-4 else 1e3 if values.max() < 30 else 1)).round(6)


def converted(values: Array, unit: str) -> Array:
    """In nanometres if the `unit` is a rarer one, which nobody states by mistake. Otherwise as they are."""
    unit = unit.strip().lower()
    for names, factor in _LENGTHS.items():
        if re.fullmatch(names, unit):
            return values * factor
    for names, factor in _FREQUENCIES.items():
        if re.fullmatch(names, unit) and (values > 0).all():
            return np.asarray(factor / values)
    return values


def plausible(values: Array | None) -> Array | None:
    """Wavelengths in nanometres, or None if these are band numbers or otherwise no wavelengths."""
    if values is None or not np.isfinite(values).all() or values.min() <= 0 or len(set(values)) < min(len(values), 2):
        return None
    counted = np.array_equal(values, np.arange(1, len(values) + 1))
    return None if counted or nanometres(values).min() < 100 else nanometres(values)


def described_wavelength(description: str) -> float:
    """The nanometres in a band's name, such as `550 nm`, or NaN."""
    found = re.search(r"(\d+(?:\.\d+)?) ?(?:nm|nanomet|[uµμ]m|micromet)", description, re.IGNORECASE)
    return float(nanometres(np.array(float(found[1])))) if found else np.nan


def _band_wavelength(source: DatasetReader, band: int) -> float:
    tags = {name.lower(): value for name, value in (source.tags(band, "IMAGERY") | source.tags(band)).items()}
    named = [
        value
        for name, value in tags.items()
        if name in ("wavelength", "central_wavelength_um")
        or re.fullmatch(r"netcdf_dim_(wave\w*|lambda|wl|bands?)", name)
    ]
    if not named:
        return described_wavelength(source.descriptions[band - 1] or "")
    with suppress(ValueError):
        unit = tags.get("wavelength_units", "") if "wavelength" in tags else ""
        value = converted(np.array(float(named[0])), unit)
        return float(value if source.driver == "netCDF" else nanometres(value))
    return np.nan


def header_of(source: DatasetReader) -> Header:
    """From GDAL's band metadata and descriptions."""
    wavelengths = np.array([_band_wavelength(source, band) for band in source.indexes])
    good = np.array([source.tags(band).get("bbl", "1") not in ("0", "0.0") for band in source.indexes])
    return Header(plausible(wavelengths), np.array(source.scales), np.array(source.offsets), good)

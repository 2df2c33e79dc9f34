"""ENVI spectral libraries."""

from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..messages import UserError
from .envi import data_file, header_faults, header_fields, number_list, stored_type
from .header import plausible
from .legend import tidy
from .spectra import Spectra, white_of

_OF_BANDS = ("wavelength", "fwhm", "bbl", "band names", "description", "z plot titles")


def is_library(header: Path, fields: dict[str, str]) -> bool:
    """Resonon saves one spectrum as a picture of one pixel, in a file that ends in .spec."""
    single = header.stem.lower().endswith(".spec") and fields.get("samples") == fields.get("lines") == "1"
    return single or "library" in fields.get("file type", "").lower()


def read_envi_library(name: str, header: Path, white: float | None) -> Spectra:
    """Any list in the header with an item for each spectrum describes them. Missing values are NaN."""
    fields, data = header_fields(header), data_file(name, header)
    if not is_library(header, fields):
        raise UserError("{path} is a picture, and not a library of spectra.", path=name)
    with header_faults(header):
        count, bands, stored = (
            int(fields["lines"]),
            int(fields["samples"]) * int(fields.get("bands") or 1),
            stored_type(fields),
        )
        offset = int(fields.get("header offset") or 0)
        if min(count, bands) < 1 or not 0 <= offset <= data.stat().st_size - count * bands * stored.itemsize:
            raise UserError("{path} is shorter than its header promises. The copy is incomplete.", path=data)
        values: Array = np.fromfile(data, stored, count * bands, offset=offset).reshape(count, bands).astype(float)
        values[(values == float(fields.get("data ignore value") or "nan")) | ~(np.abs(values) < 1e18)] = np.nan
        values[:, number_list(fields, "bbl", bands, 1) == 0] = np.nan
        wavelengths = plausible(number_list(fields, "wavelength", bands, np.nan))
        white = white or float(fields.get("reflectance scale factor") or 0)
        if wavelengths is None or np.isnan(values).all():
            raise ValueError("wavelength")
    lists = {
        key: items for key, text in fields.items() if key not in _OF_BANDS and len(items := text.split(",")) == count
    }
    lists = lists if count > 1 else {key: items for key, items in lists.items() if "name" in key}
    named = next((key for key in ("pname", "spectra names") if key in lists), "")
    order, white = np.argsort(wavelengths), white_of(data, values, white)
    cells = [[tidy(items[i]) for items in lists.values()] for i in range(count)]
    headings = tuple("name" if key == named else key for key in lists)
    return Spectra(cells, wavelengths[order], values[:, order] / white, headings, white)

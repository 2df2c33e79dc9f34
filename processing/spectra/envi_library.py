"""ENVI spectral libraries."""

from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError, later
from ..raster.header import plausible
from ..raster_formats.envi import data_file, header_faults, header_fields, is_library, number_list, stored_type
from ..vector.legend import tidy
from .blocks import Block
from .quantities import Stated, stated_in
from .tables import Reading, as_reflectance
from .wavelength_axis import NoSpectraError, Scan, in_nanometres, unit_in

_OF_BANDS = ("wavelength", "fwhm", "bbl", "band names", "description", "z plot titles")


def _wavelengths(fields: dict[str, str], bands: int) -> Array | None:
    numbers = number_list(fields, "wavelength", bands, np.nan)
    unit = unit_in(fields.get("wavelength units", ""))
    return plausible(in_nanometres(numbers, unit) if (numbers > 0).all() and unit not in (None, "nm") else numbers)


def read_envi_library(name: str, header: Path, white: float | None) -> Reading:
    """Any list in the header with an item for each spectrum describes them. Missing values are NaN."""
    fields = header_fields(header)
    if not is_library(header, fields):
        raise NoSpectraError(later("{path} is a picture, and not a library of spectra."), path=name)
    data = data_file(name, header)
    with header_faults(header):
        count = int(fields["lines"])
        bands = int(fields["samples"]) * int(fields.get("bands") or 1)
        stored = stored_type(fields)
        offset = int(fields.get("header offset") or 0)
        if min(count, bands) < 1 or not 0 <= offset <= data.stat().st_size - count * bands * stored.itemsize:
            raise UserError("{path} is shorter than its header promises. The copy is incomplete.", path=data)
        values: Array = np.fromfile(data, stored, count * bands, offset=offset).reshape(count, bands).astype(float)
        values[(values == float(fields.get("data ignore value") or "nan")) | ~(np.abs(values) < 1e18)] = np.nan
        values[:, number_list(fields, "bbl", bands, 1) == 0] = np.nan
        values *= number_list(fields, "data gain values", bands, 1)
        values += number_list(fields, "data offset values", bands, 0)
        wavelengths = _wavelengths(fields, bands)
        scale = float(fields.get("reflectance scale factor") or 0)
        if not 0 <= scale < 1e18:
            raise ValueError("reflectance scale factor")
        if wavelengths is None or np.isnan(values).all():
            raise ValueError("wavelength")
    lists = {
        key: items for key, text in fields.items() if key not in _OF_BANDS and len(items := text.split(",")) == count
    }
    lists = lists if count > 1 else {key: items for key, items in lists.items() if "name" in key}
    named = next((key for key in ("pname", "spectra names") if key in lists), "")
    cells = [[tidy(items[i]) for items in lists.values()] for i in range(count)]
    headings = tuple("name" if key == named else key for key in lists)
    # Where two detectors share a wavelength, the first is taken.
    rising, places = np.unique(wavelengths, return_index=True)
    titled = stated_in(fields.get("z plot titles", "").rpartition(",")[2])
    stated = Stated(white=scale or None).within(titled)
    block = Block(Scan(places, rising, 0), values[:, places], cells, headings, [stated] * count)
    return as_reflectance(data, [block], white)

"""A measured spectrum, with whatever its file says of it."""

import re
from collections.abc import Sequence
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ...algorithms.colour.colorimetry import averaging
from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.names import meaning
from .pigment_names import chinese_name

ALIASES = {
    "name": ("name", "sample_name", "sample", "swatch", "名称", "样本", "色块", "色样", "sample_id", "id", "编号"),
    "pigment": ("pigment", "颜料"),
    "composition": ("composition", "recipe", "mixture", "成分", "配比", "配方"),
    "concentration": ("concentration", "share", "浓度"),
    "grain_size": ("grain_size", "particle_size", "grain", "粒径", "粒度", "颗粒度"),
    "ground": ("ground", "backing", "substrate", "基底"),
}
"""The headings under which users keep each thing."""
END_ALLOWANCE = 5
"""Nanometres beyond its first and last band for which a spectrum is taken to stay level."""


def without_unit(heading: str) -> str:
    """Without a unit in brackets, or a percent sign."""
    return re.sub(r"\s*[(\[（].*|[\s/]*[%％]", "", heading).strip()


@lru_cache(4096)
def plain_heading(heading: str) -> str:
    """Without its unit, case or kind of spacing."""
    return re.sub(r"[\s_-]+", "_", without_unit(meaning(heading)))


class Scale(Enum):
    """How a table's values were taken, where that bears on the files beside it."""

    PERCENT = auto()
    GUESSED_FRACTION = auto()


class Swatch(NamedTuple):
    """Rising wavelengths and their reflectance, with no missing value; the other `fields`; and the file's name."""

    name: str
    wavelengths: Array
    values: Array
    fields: dict[str, str]
    source: str
    scale: Scale | None = None

    def heading(self, thing: str) -> str | None:
        """That of the field for one of `ALIASES`, or of any other name."""
        headings = {plain_heading(heading): heading for heading in reversed(self.fields)} | {
            heading: heading for heading in self.fields
        }
        return next(
            (headings[alias] for alias in ALIASES.get(thing, (thing, plain_heading(thing))) if alias in headings), None
        )

    def field(self, thing: str) -> str:
        """Its text, or nothing."""
        return self.fields.get(self.heading(thing) or "\0", "")

    @property
    def entry(self) -> str:
        """The pigment that this is a shade or a replicate of. Kremer's shades are named `azurite--2`."""
        name, number = self.field("pigment") or re.sub(r"\s*--\d+$", "", self.name), self.field("pnumber")
        return f"{name} ({number})" if number else name

    @property
    def chinese_name(self) -> str:
        """That of its pigment, if that is a common one."""
        return chinese_name(self.entry)

    @property
    def shown_name(self) -> str:
        """For a reader: its name, after its pigment's Chinese one."""
        return self.name if self.chinese_name in self.name else f"{self.chinese_name} {self.name}"


def on_bands(swatches: Sequence[Swatch], wavelengths: Array) -> Array:
    """Reflectance (swatches, bands), which is NaN past the `END_ALLOWANCE` of a swatch and within its wide gaps."""
    spectra, alike = np.empty((len(swatches), len(wavelengths))), dict[bytes, list[int]]()
    for i, swatch in enumerate(swatches):
        alike.setdefault(swatch.wavelengths.tobytes(), []).append(i)
    for members in alike.values():
        own = swatches[members[0]].wavelengths
        outside = (wavelengths < own[0]) | (wavelengths > own[-1])
        reach = np.where(outside, END_ALLOWANCE, max(np.median(np.diff(own)), 30))
        found = np.stack([swatches[i].values for i in members]) @ averaging(own, wavelengths).T
        spectra[members] = np.where(np.abs(wavelengths[:, None] - own).min(1) <= reach, found, np.nan)
    return spectra


def common_bands(swatches: Sequence[Swatch], source: str, most: int) -> Array:
    """Those wavelengths of the coarsest swatch that all cover, thinned to `most`."""
    bands = min((swatch.wavelengths for swatch in swatches), key=len)
    kinds = {swatch.wavelengths.tobytes(): swatch for swatch in swatches}
    bands = bands[np.isfinite(on_bands(list(kinds.values()), bands)).all(0)]
    if len(bands) < 3:
        raise UserError("The spectra in {path} have no wavelengths in common.", path=source)
    # An ASD reaches 2,500 nm, where few cameras do, and Ocean Optics' ultraviolet is noise.
    visible = bands[(bands >= 400) & (bands <= 1000)]
    bands = visible if len(bands) > most and len(visible) > most / 2 else bands
    return bands[np.linspace(0, len(bands) - 1, min(most, len(bands))).round().astype(int)]

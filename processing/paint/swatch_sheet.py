"""Swatches side by side, for a report."""

from collections.abc import Sequence

from ..framework.messages import later, tr
from ..report.html import Section
from ..report.plots import Series, plot
from ..spectra.library_writing import swatch_colours
from ..spectra.swatches import Swatch

SHOWN = {
    "composition": later("Composition"),
    "concentration": later("Concentration"),
    "grain_size": later("Grain size"),
}


def swatch_sheet(swatches: Sequence[Swatch]) -> list[Section]:
    """Each swatch's colour and facts, and the spectra of the first of them."""
    labs, colours = swatch_colours(swatches)
    table: list[list[object]] = [[tr("Name"), tr("Colour"), "L*, a*, b*", *map(tr, SHOWN.values()), tr("Source")]]
    for swatch, lab, colour in zip(swatches, labs, colours, strict=True):
        table.append(
            [
                swatch.shown_name,
                colour or "-",
                ", ".join(f"{part:.1f}" for part in lab) if colour else "-",
                *map(swatch.field, SHOWN),
                swatch.source,
            ]
        )
    table = [list(row) for row in zip(*(column for column in zip(*table, strict=True) if any(column[1:])), strict=True)]
    lines = [Series(swatch.shown_name, swatch.wavelengths, swatch.values) for swatch in swatches[:72]]
    plots = [plot("", (tr("Wavelength, nm"), tr("Reflectance")), lines[i : i + 6]) for i in range(0, len(lines), 6)]
    return [Section(tr("Swatches"), table=table), Section(tr("Spectra"), plots=plots)]

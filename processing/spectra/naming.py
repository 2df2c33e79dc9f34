"""The name that a table gives a spectrum."""

import re

from .quantities import only_states
from .swatches import Swatch, without_unit
from .wavelength_axis import plain, unit_in

_PLACEHOLDERS = ("r", "y", "0", "1", "value", "values", "data", "spectrum", "光谱")
"""What programs write over a lone column of values."""


def _heads_names(heading: str) -> bool:
    """Whether a heading is the table's corner: blank, or that of the wavelengths, with the names along its row."""
    words = plain(without_unit(heading))
    return bool(unit_in(words) or re.search(r"\bnm\b", heading) or re.fullmatch(r"(field_\d+|x|band|energy)?", words))


def name_in_fields(swatch: Swatch, alone: bool) -> str:
    """That of the field for names; else the first text; else a number, such as a catalogue's, in the names' place.

    Empty if there is none. A spectrum that is `alone` in its file takes no name from the instrument's settings.
    """
    named = swatch.field("name") or swatch.field("pigment")
    if named and not only_states(named):
        return named
    cells = {
        heading: cell
        for heading, cell in swatch.fields.items()
        if cell and not only_states(cell) and not (alone and plain(cell) in _PLACEHOLDERS)
    }
    texts = [cell for cell in cells.values() if re.search(r"[^\W\d]", cell)]
    if texts:
        return "" if alone and len(swatch.fields) > 4 else texts[0]
    headings = list(swatch.fields)[-1:] if alone else list(cells)
    return next((cells[heading] for heading in headings if heading in cells and _heads_names(heading)), "")

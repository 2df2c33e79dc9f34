"""CGATS, the text format of colour instruments and charts, as ordinary tables."""

import re
from pathlib import Path

from ..framework.messages import UserError
from ..tables.reading import Table, words_of

_MARKS = re.compile(r"\s*(BEGIN_DATA_FORMAT|END_DATA_FORMAT|BEGIN_DATA|END_DATA)\b")


def _cells(text: str, count: int) -> list[str]:
    """Some files have tabs between their cells, and no quotes round a name of several words."""
    tabbed = [cell.strip().strip('"') for cell in text.rstrip().split("\t")]
    return tabbed if len(tabbed) == count else words_of(text)


def _setting(text: str) -> str | None:
    """A keyword that says what the values are, in the words of any other table's title."""
    key, *value = words_of(text) or [""]
    if key == "SPECTRAL_NORM" and value and re.fullmatch(r"100(\.0*)?", value[0]):
        return "Unit: %"
    return f"Quantity: {value[0]}" if key == "QUANTITY" and value else None


def _unpaired(table: Table, start: int) -> Table:
    """The standard's own form gives each value its wavelength in the field before it, and not in the heading."""
    fields = table[start]
    rows = [row for row in table[start + 1 :] if row]
    pairs = [i for i, field in enumerate(fields[:-1]) if field == "SPECTRAL_NM"]
    if len(pairs) < 2 or not rows or any(row[i] != rows[0][i] for row in rows for i in pairs):
        return table
    fields = [f"{field}_{rows[0][i - 1]}" if i - 1 in pairs else field for i, field in enumerate(fields)]
    kept = [i for i in range(len(fields)) if i not in pairs]
    return table[:start] + [[row[i] for i in kept] if row else [] for row in (fields, *table[start + 1 :])]


def cgats_tables(path: Path, lines: list[str]) -> list[Table]:
    """Each table of the file, with its rows at the lines where they end. Empty if the file is not CGATS."""
    if not any(line.lstrip().startswith("BEGIN_DATA_FORMAT") for line in lines[:2000]):
        return []
    tables: list[Table] = []
    table: Table = []
    # Argyll's measurements are always in percent.
    settings = ["Unit: %"] if lines[0].startswith("CTI3") else []
    fields: list[str] = []
    record: list[str] = []
    section = ""
    for number, line in enumerate(lines, 1):
        mark = _MARKS.match(line)
        text = re.sub(r"^\s*#.*|\s#\s[^\"]*$", "", line[mark.end() :] if mark else line)
        section = mark[1] if mark else section
        if section == "BEGIN_DATA_FORMAT":
            fields = ([] if mark else fields) + words_of(text.replace("END_DATA_FORMAT", ""))
            section = "" if "END_DATA_FORMAT" in text else section
        elif section == "BEGIN_DATA":
            table = table or [[" ".join(settings[-1:])], fields]
            record += _cells(text, len(fields))
            if len(record) > len(fields):
                raise UserError(
                    "Line {line} of {path} does not have as many cells as the heading. Check it for missing or extra "
                    "values.",
                    line=number,
                    path=path,
                )
            if len(record) == len(fields):
                table += [[]] * (number - len(table) - 1) + [record]
                record = []
        elif section == "END_DATA" and table and not record:
            tables.append(_unpaired(table, 1))
            table = []
        elif setting := _setting(text):
            settings.append(setting)
    if table:
        raise UserError("{path} is damaged or incomplete. Copy it again from the instrument.", path=path)
    return tables

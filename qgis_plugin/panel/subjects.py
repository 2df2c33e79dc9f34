"""The kinds of work that the workbench does."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import NamedTuple

from ...processing.framework.messages import in_chinese, later

SOUND = later("sound")
"""The class of what is not wanted: undamaged surface, or a line that is none."""


class Subject(NamedTuple):
    """It is mapped by a `tool`, and starts with some `classes`. The lines of a `partner` may join its drawing."""

    key: str
    label: str
    tool: str
    classes: tuple[str, ...] = ()
    is_lines: bool = False
    is_condition: bool = False
    partner: str = ""


SUBJECTS = {
    subject.key: subject
    for subject in (
        Subject("paints", later("Paints"), "segment_painting", partner="lines"),
        Subject("lines", later("Lines"), "trace_lines", (later("dark line"), SOUND), is_lines=True),
        Subject("damage", later("Damage"), "map_damage", (SOUND,), is_condition=True, partner="cracks"),
        Subject("cracks", later("Cracks"), "map_cracks", (later("crack"), SOUND), is_lines=True, is_condition=True),
    )
}
LEGENDS = {"mural": later("Mural"), "caihua": later("Painted timber"), "stone": later("Stone")}


def kinds_of_damage(legend: str) -> dict[str, str]:
    """The names in a built-in legend, in the user's language, and their colours."""
    path = Path(__file__).parents[2] / "processing" / "vector" / "legends" / f"{legend}.csv"
    with path.open(encoding="utf-8-sig", newline="") as file:
        _, *rows = csv.reader(file)
    return {row[in_chinese()]: row[-1] for row in rows}


def is_sound(name: str) -> bool:
    """Whether a class has that name, in either language."""
    return name.casefold() in (SOUND, "完好")

"""The classes of a piece of work, and the file that carries them to the next."""

from __future__ import annotations

import json
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from qgis.PyQt.QtGui import QColor

from ...processing.framework.messages import UserError
from ...processing.framework.names import meaning, tidied

_UNKNOWN = 254


class Paint(NamedTuple):
    """A class. Its colour follows its samples, unless it was `chosen`."""

    code: int
    name: str
    colour: str
    chosen: bool = False


@lru_cache(1024)
def _key(name: str) -> str:
    """As the tools tell names apart."""
    return meaning(tidied(name))


def named(legend: list[Paint], name: str) -> Paint | None:
    """The class that a typed name means."""
    return next((paint for paint in legend if _key(paint.name) == _key(name)), None)


def free_code(legend: list[Paint]) -> int:
    """For a new class."""
    code = max((paint.code for paint in legend), default=0) + 1
    return code + (code == _UNKNOWN)


def save_legend(legend: list[Paint], path: str) -> None:
    """For the next beam of the building."""
    entries = [{"code": paint.code, "name": paint.name, "colour": paint.colour} for paint in legend]
    Path(path).write_text(json.dumps(entries, ensure_ascii=False, indent=1), "utf-8")


def with_saved_legend(legend: list[Paint], path: str) -> list[Paint]:
    """The colours in the file count as chosen."""
    saved: list[Paint] = []
    try:
        for entry in json.loads(Path(path).read_bytes()):
            name, colour = tidied(str(entry["name"])), QColor(entry["colour"])
            own = named(legend, name)
            saved.append(
                Paint(int(entry["code"]), own.name if own else name, colour.name() * colour.isValid(), colour.isValid())
            )
    except (ValueError, KeyError, TypeError):
        raise UserError("{path} is not a legend that this panel saved.", path=path) from None
    return joined(saved, legend)


def joined(first: list[Paint], others: list[Paint]) -> list[Paint]:
    """The `first` keep their codes and colours. Other classes stay, under new codes where theirs are taken."""
    both: list[Paint] = []
    for paint in (*first, *others):
        if paint.name and not named(both, paint.name):
            is_taken = paint.code in (other.code for other in both)
            both.append(paint._replace(code=free_code(first + both)) if is_taken else paint)
    return both

"""When two names of classes are the same. QGIS imports this too."""

from __future__ import annotations

import re
import unicodedata


def code_in(name: str) -> int | None:
    """The whole number that a name spells, if it can be a code."""
    return int(name) if re.fullmatch(r"-?\d{1,9}", name) else None


def meaning(name: str) -> str:
    """What two spellings of one name have in common."""
    code = code_in(name)
    return unicodedata.normalize("NFKC", name).casefold() if code is None else str(code)


def tidied(name: str) -> str:
    """1.0 becomes 1, and stray spaces and control characters go."""
    text = "".join(" " if letter.isspace() else letter for letter in name if letter.isspace() or letter.isprintable())
    return re.sub(r"^(-?\d+)\.0*$", r"\1", " ".join(text.split()))

"""Telling a scene from the white and dark references that a camera saves with it."""

import re
from enum import Enum, auto
from typing import TypeVar

T = TypeVar("T")
_CALIBRATED = re.compile("reflectance|反射率", re.IGNORECASE)


class Purpose(Enum):
    """What a raster is opened for, which decides among the several that a folder or a file may hold."""

    SCENE = auto()
    COUNTS = auto()
    """A scene that is yet to be calibrated."""
    WHITE = auto()
    DARK = auto()
    CLASSES = auto()


def _reference(name: str) -> Purpose | None:
    """A wall may well be called `lead_white` or `dark_corner`, so the word alone does not make a reference."""
    ending = r"[ _-]?(ref|cur|frame|field|panel|cal|[ _-]?\d*$)"
    if re.search(rf"(^|white[ _-]?)(dark|black){ending}|[ _-]dark{ending}|暗电流|暗场|黑板", name, re.IGNORECASE):
        return Purpose.DARK
    if re.search(rf"^white{ending}|white[ _-]?ref|白板", name, re.IGNORECASE):
        return Purpose.WHITE
    return None


def suited(named: list[tuple[str, T]], purpose: Purpose) -> list[T]:
    """The items whose names suit the purpose best, and all of them if the names tell nothing."""
    wanted = purpose if purpose in (Purpose.WHITE, Purpose.DARK) else None
    named = [(name, item) for name, item in named if _reference(name) == wanted] or named
    calibrated = [item for name, item in named if _CALIBRATED.search(name)]
    raw = [item for name, item in named if not _CALIBRATED.search(name)]
    best: list[T] = []
    if purpose is Purpose.SCENE and len(calibrated) == len(raw) == 1:
        best = calibrated
    elif purpose is Purpose.COUNTS:
        best = raw
    elif purpose is Purpose.DARK:  # A Specim IQ also takes a dark frame for its white, with that one's exposure.
        best = [item for name, item in named if "white" not in name.lower()]
    return best or [item for _, item in named]

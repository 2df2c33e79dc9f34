"""Knowing whether an input has changed. Copying or moving it changes nothing."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..framework.datasets import raster_files, stated_beside
from .ledger import Ledger


class Stamp(NamedTuple):
    """The digests of all that an input is made of, and its size in bytes."""

    digests: list[str]
    size: int


def stamp(name: str | Path, ledger: Ledger) -> Stamp:
    """A file that cannot be read adds nothing. It is named later, when its turn comes."""
    path, digests, size = Path(str(name).split("|")[0]).absolute(), [], 0
    for file in raster_files(path):
        with suppress(OSError):
            digests.append(ledger.digest(file))
            size += file.stat().st_size
    return Stamp([*digests, *map(bytes.hex, stated_beside(path))], size)

"""Arrays that wait in a scratch file."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from ...algorithms.kernel import Array
from ..framework.workspace import Workspace


class Spool:
    """Like a list of tuples of arrays that is only added to, and read in order."""

    def __init__(self, workspace: Workspace) -> None:
        self._path = Path(tempfile.mkdtemp(dir=workspace.scratch), "arrays")
        self._path.touch()
        self._sizes: list[int] = []

    def append(self, arrays: tuple[Array, ...]) -> None:
        """Put them last."""
        with self._path.open("ab") as file:
            for array in arrays:
                np.save(file, array)
        self._sizes.append(len(arrays))

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        position = 0
        for size in self._sizes:
            with self._path.open("rb") as file:  # A reader that stops early must not leave it open.
                file.seek(position)
                arrays = tuple(np.load(file) for _ in range(size))
                position = file.tell()
            yield arrays

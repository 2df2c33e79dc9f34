"""What a batch has finished, kept in a hidden folder among its results. It names no folder."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

from ... import __version__
from ..framework.datasets import file_digest
from ..framework.ownership import Receipts
from ..framework.staging import BATCH_PREFIX, Staging


def fingerprint(*parts: Any) -> str:
    """Of whatever a result depends on."""
    return hashlib.sha256(json.dumps([__version__, *parts], default=str, sort_keys=True).encode()).hexdigest()


class Ledger:
    """An entry is written only after its outputs are in place, so a killed run loses no more than the work in hand.

    Entries and receipts go by the name of an image, or by `model`, `index` or `areas`.
    """

    def __init__(self, results: Path) -> None:
        self.results, self.folder = results, results / ".danqing"
        self.taken: set[str] = set()
        """The file names, in lower case, that are spoken for in this run."""
        for left in results.glob(BATCH_PREFIX + "[0-9a-f]" * 8):
            shutil.rmtree(left, ignore_errors=True)

    def entry(self, name: str) -> dict[str, Any]:
        """The last that was recorded under a name."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.folder / f"{name}.json").read_text("utf-8")))
        return {}

    def forget(self, name: str) -> None:
        """Before its outputs are replaced."""
        (self.folder / f"{name}.json").unlink(missing_ok=True)

    def record(self, name: str, made_from: str, **entry: Any) -> dict[str, Any]:
        """Write an entry, and give it back."""
        entry = {"made_from": made_from, **entry}
        self.folder.mkdir(parents=True, exist_ok=True)
        (draft := self.folder / f"{name}.part").write_text(json.dumps(entry), "utf-8")
        draft.replace(self.folder / f"{name}.json")
        return entry

    def receipts(self, name: str) -> Receipts:
        """Of the files that were written under a name."""
        return Receipts(self.folder / "written" / name)

    def free_place(self, name: str, file: str) -> Path:
        """Where an output can go and replace nothing but an unedited one of its own: `beam.tif`, or `beam (2).tif`."""
        first = self.results / file
        places = (first if number == 1 else first.with_stem(f"{first.stem} ({number})") for number in count(1))
        untaken = (place for place in places if place.name.casefold() not in self.taken)
        place = next(filter(self.receipts(name).may_write, untaken))
        self.taken.add(place.name.casefold())
        return place

    def publish(self, name: str, files: dict[Path, Path]) -> None:
        """Copy finished files of the batch's own to their places, under the same rule as any output."""
        staging = Staging({str(number): place for number, place in enumerate(files)}, [], self.receipts(name))
        try:
            for parameter, file in zip(staging.outputs, files.values(), strict=True):
                shutil.copyfile(file, staging.place(parameter))
            staging.commit()
        finally:
            staging.discard()

    def digest(self, file: Path) -> str:
        """Of a file's bytes, which are read again only when its place, size or time has changed."""
        found = file.stat()
        key = hashlib.sha256(os.fsencode(f"{file.absolute()} {found.st_size} {found.st_mtime_ns}")).hexdigest()
        known = self.folder / "digests" / key[:32]
        if not (known.exists() and known.stat().st_size):
            known.parent.mkdir(parents=True, exist_ok=True)
            known.write_text(file_digest(file))
        return known.read_text()

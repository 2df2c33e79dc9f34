"""What a batch has finished, kept in a hidden folder among its results."""

import hashlib
import json
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any

from ... import __version__


def fingerprint(*parts: Any) -> str:
    """Of whatever a result depends on."""
    return hashlib.sha256(json.dumps([__version__, *parts], default=str, sort_keys=True).encode()).hexdigest()


def write_whole(path: Path, text: str) -> None:
    """A file that is never seen half written."""
    (draft := path.with_name(f".{path.name}.part")).write_text(text, "utf-8")
    draft.replace(path)


class Ledger:
    """An entry is written only after its outputs are in place, so a killed run loses no more than the work in hand."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder / ".danqing"
        self.folder.mkdir(parents=True, exist_ok=True)
        for left in folder.glob(".danqing-????????"):
            shutil.rmtree(left, ignore_errors=True)

    def entry(self, name: str) -> dict[str, Any]:
        """The last that was recorded under a name."""
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.folder / f"{name}.json").read_text("utf-8")))
        return {}

    def finished(self, name: str, made_from: str, outputs: list[Path]) -> dict[str, Any] | None:
        """The entry, if it is of this fingerprint and its outputs are there. Outputs that the user has edited stay."""
        entry = self.entry(name)
        return entry if entry.get("made_from") == made_from and all(map(Path.exists, outputs)) else None

    def forget(self, name: str) -> None:
        """Before its outputs are replaced."""
        (self.folder / f"{name}.json").unlink(missing_ok=True)

    def record(self, name: str, made_from: str, **entry: Any) -> dict[str, Any]:
        """Write an entry, and give it back."""
        write_whole(self.folder / f"{name}.json", json.dumps(entry := {"made_from": made_from, **entry}))
        return entry

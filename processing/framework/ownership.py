"""Telling the files that Danqing wrote, and that nobody has edited since, from the user's."""

import hashlib
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .datasets import dataset_digest, parts_of

_SIGNATURE = re.compile(rb"\n<!-- Danqing, beside (\.\w+): ([0-9a-f]{64}) -->\n\Z")
_SIGNATURE_BYTES = 128


def sign(companion: Path, output: Path) -> None:
    """End a style or an underlay with its own digest. XML takes that for a comment, and pictures end before it."""
    digest = hashlib.sha256(companion.read_bytes()).hexdigest()
    with companion.open("ab") as file:
        file.write(f"\n<!-- Danqing, beside {output.suffix.lower()}: {digest} -->\n".encode())


def signed_for(companion: Path) -> str | None:
    """The ending of the output that an unedited companion was written for. None for any other file."""
    with suppress(OSError), companion.open("rb") as file:
        size = companion.stat().st_size
        file.seek(max(size - _SIGNATURE_BYTES, 0))
        if signature := _SIGNATURE.search(file.read()):
            file.seek(0)
            digest = hashlib.sha256(file.read(size - len(signature[0]))).hexdigest()
            return signature[1].decode() if digest == signature[2].decode() else None
    return None


@dataclass(frozen=True)
class Receipts:
    """What a batch has written for one image, as an empty file in `folder` for each name and content.

    A receipt is made before its output is moved in, so a killed run still knows its own files.
    """

    folder: Path

    def _receipt(self, path: Path) -> Path:
        return self.folder / hashlib.sha256(os.fsencode(path.name + dataset_digest(path))).hexdigest()[:32]

    def issue(self, staged: Path) -> None:
        """For a finished output that already has its final name."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self._receipt(staged).touch()

    def may_write(self, path: Path) -> bool:
        """Whether a name is free, or holds an output of ours just as it was written."""
        if not any(map(os.path.lexists, parts_of(path))):
            return True
        with suppress(OSError):
            return self.folder.is_dir() and self._receipt(path).exists()
        return False

"""Outputs appear whole or not at all: they are written in a hidden folder beside their place, and moved in last."""

import errno
import os
import secrets
import shutil
from pathlib import Path

from .messages import UserError

_STALE = {".shp": (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj")}
_STALE_ENDINGS = (".aux.xml", ".ovr", ".msk")


def _same(a: Path, b: Path) -> bool:
    return (
        a.samefile(b) if a.exists() and b.exists() else os.path.normcase(a.resolve()) == os.path.normcase(b.resolve())
    )


class Staging:
    """The hidden folders of one run."""

    def __init__(self, outputs: dict[str, Path], inputs: list[Path]) -> None:
        self.outputs, self.inputs = outputs, inputs
        self.folders: dict[Path, Path] = {}
        for i, path in enumerate(outputs.values()):
            self.check(path)
            if any(_same(path, other) for other in list(outputs.values())[:i]):
                raise UserError("Two outputs are both named {path}. Give each its own name.", path=path)

    def check(self, path: Path) -> None:
        """Refuse a place that must not or cannot be written."""
        if any(_same(path, source) for source in self.inputs):
            raise UserError("{path} is an input, and would be overwritten. Give the output another name.", path=path)
        if path.is_dir():
            raise UserError("{path} is a folder. Give the output a file name.", path=path)
        try:
            if path.exists():
                path.rename(path)  # Windows refuses even this while another program has the file open.
            busy = Path(f"{path}-wal").exists()
        except PermissionError:
            busy = True
        if busy:
            raise UserError(
                "{path} is read-only or open in another program, such as QGIS. Close it there, or choose another name.",
                path=path,
            )

    def protect(self, files: list[str]) -> None:
        """Count as inputs the files that an input turns out to be made of."""
        self.inputs += map(Path, files)
        for path in self.outputs.values():
            self.check(path)

    def place(self, path: Path) -> Path:
        """Where to write the output `path`, and anything that belongs beside it."""
        if path.parent not in self.folders:
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                # Not mkdtemp: on Windows its files would stay unreadable to colleagues after the move.
                (folder := path.parent / f".danqing-{secrets.token_hex(4)}").mkdir()
                self.folders[path.parent] = folder
            except OSError as error:
                raise UserError(
                    "Cannot write in {folder}: {cause}.", folder=path.parent, cause=error.strerror
                ) from None
        return self.folders[path.parent] / path.name

    def check_space(self, error: BaseException | None = None) -> None:
        """GDAL and SQLite report a full disk in many ways, and sometimes not at all."""
        for folder in self.folders:
            if (
                shutil.disk_usage(folder).free < 2**16
                or getattr(error, "errno", 0) in (errno.ENOSPC, errno.EDQUOT)
                or "disk is full" in str(error)
            ):
                raise UserError(
                    "The disk that holds {folder} is full. Free some space, or write elsewhere.", folder=folder
                ) from None

    def commit(self) -> None:
        """Move everything in, and remove the side files that described what was there before."""
        self.check_space()
        moves = {
            parent / file.name: file
            for parent, folder in self.folders.items()
            for file in folder.iterdir()
            if file.is_file()
        }
        # QGIS would apply beam.qml to the input beam.jpg as well.
        styles = [source.with_suffix(".qml") for source in self.inputs]
        moves = {path: file for path, file in moves.items() if not any(_same(path, style) for style in styles)}
        for path in moves:
            self.check(path)
        for path, file in moves.items():
            file.replace(path)
        for path in self.outputs.values():
            stale = [Path(f"{path}{ending}") for ending in _STALE_ENDINGS]
            for side in stale + [path.with_suffix(suffix) for suffix in _STALE.get(path.suffix.lower(), ())]:
                if side not in moves:
                    side.unlink(missing_ok=True)

    def discard(self) -> None:
        """Remove the hidden folders."""
        for folder in self.folders.values():
            shutil.rmtree(folder, ignore_errors=True)

"""The one rule for writing: a run changes what the user named, and companions that are still as Danqing wrote them.

Outputs are written in a hidden folder beside their place, and moved in last, so they appear whole or not at all.
"""

import errno
import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from itertools import count
from pathlib import Path

from . import geopackage, hidden_folders
from .companions import may_replace, part_taken, projection_of, shares_projection, would_restyle
from .datasets import is_open, parts_of, side_files
from .messages import UserError
from .ownership import Receipts, sign, signed_for
from .parameters import LAYERS

BATCH_PREFIX = ".danqing-batch-"
"""Of a batch's hidden folders. The next batch clears these, and leaves those of other runs, which may be at work."""

Moves = dict[Path, Path | None]
"""For each place, the staged file that goes there, or None if what is there must go."""


def _identity(path: Path) -> object:
    """Equal for two names of one file."""
    with suppress(OSError):
        if (found := path.stat()).st_ino:
            return found.st_dev, found.st_ino
    return os.path.normcase(os.path.realpath(path))


def _version(path: Path) -> tuple[int, int] | None:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.exists() else None


def _unwritable(path: Path, error: OSError) -> UserError:
    if error.errno == errno.ENAMETOOLONG:
        return UserError("The name {name} is too long for this disk. Shorten it.", name=path.name)
    return UserError("Cannot write in {folder}: {cause}.", folder=path.parent, cause=error.strerror)


class Staging:
    """The outputs of one run, by their parameters.

    In a batch the user names no file, so there an output replaces only what the `receipts` vouch for.
    """

    def __init__(self, outputs: dict[str, Path], inputs: Iterable[Path], receipts: Receipts | None = None) -> None:
        self.outputs, self.receipts = outputs, receipts
        self.inputs: list[Path] = []
        self.folders: dict[Path, Path] = {}
        """The hidden folder in each folder that is written to."""
        self.shared_layers: dict[str, str] = {}
        """The name of each output that is one layer among others in its file."""
        self.kept_styles: list[Path] = []
        """The user's own .qml files that stood where a style would have gone."""
        self.outdated: list[Path] = []
        """Earlier files under the names of outputs for which this run had nothing to write."""
        self._staged: dict[str, Path] = {}
        self._held: dict[Path, tuple[int, int] | None] = {}
        self._protected: set[object] = set()
        self._locks = ExitStack()
        self.protect(inputs)
        taken = set()
        for path in outputs.values():
            self._check(path)
            if _identity(path) in taken:
                raise UserError("Two outputs are both named {path}. Give each its own name.", path=path)
            taken.add(_identity(path))

    def protect(self, files: Iterable[str | Path]) -> None:
        """Count as inputs the files that an input turns out to be made of."""
        self.inputs += (paths := list(map(Path, files)))
        self._protected.update(map(_identity, paths))
        for path in self.outputs.values():
            self._check_not_input(path)

    def _check_not_input(self, path: Path) -> None:
        if _identity(path) in self._protected:
            raise UserError("{path} is an input, and would be overwritten. Give the output another name.", path=path)

    def _check_replaceable(self, path: Path) -> None:
        self._check_not_input(path)
        try:
            if path.is_dir():
                raise UserError("{path} is a folder. Give the output a file name.", path=path)
            if path.exists():
                path.rename(path)  # Windows refuses even this while another program has the file open.
            busy = is_open(path) or (path.exists() and not os.access(path, os.W_OK))
        except PermissionError:
            busy = True
        except OSError as error:
            raise _unwritable(path, error) from None
        if busy:
            raise UserError(
                "{path} is read-only or open in another program, such as QGIS. Close it there, or choose another name.",
                path=path,
            )

    def _check(self, path: Path) -> None:
        """Refuse a place that must not or cannot be written."""
        self._check_replaceable(path)
        if self.receipts and not self.receipts.may_write(path):
            raise self._changed(path)
        if path.suffix.lower() == ".shp" and not path.exists():
            self._check_parts_free(path)

    @staticmethod
    def _check_parts_free(path: Path) -> None:
        for part in (path.with_suffix(".shp"), path.with_suffix(".SHP"), *parts_of(path)):
            if part.suffix.lower() != ".prj" and os.path.lexists(part):
                raise part_taken(path, part)

    @staticmethod
    def _changed(path: Path) -> UserError:
        return UserError("{path} was changed by another program during the run, and was kept. Run again.", path=path)

    def _hidden_folder(self, parent: Path) -> Path:
        if parent not in self.folders:
            parent.mkdir(parents=True, exist_ok=True)
            if self.receipts:
                name = BATCH_PREFIX + secrets.token_hex(4)
            else:
                name = hidden_folders.new_name()
                hidden_folders.clear_left_over(parent)
            # Not mkdtemp: on Windows its files would stay unreadable to colleagues after the move.
            (folder := parent / name).mkdir()
            self.folders[parent] = folder
        return self.folders[parent]

    def place(self, parameter: str) -> Path:
        """Where to write an output. Any other file that is written beside it is its part or its companion."""
        path = self.outputs[parameter]
        try:
            (folder := self._hidden_folder(path.parent) / parameter).mkdir(exist_ok=True)
            longest = folder / max((side.name for side in (path, *side_files(path))), key=len)
            longest.touch()  # Finds a name that is too long before the work, and not after.
            longest.unlink()
        except OSError as error:
            raise _unwritable(path, error) from None
        staged = folder / path.name
        if path.suffix.lower() in (*LAYERS, ".sqlite"):  # pyogrio takes ; and ! in a path for parts of an address.
            if "!" in str(folder):
                folder = self._hidden_folder(Path(tempfile.gettempdir())) / parameter
                folder.mkdir(exist_ok=True)
            staged = folder / (path.stem.translate(str.maketrans(";!?#", "____")) + path.suffix.lower())
        self._staged[parameter] = staged
        return staged

    def companion(self, parameter: str, ending: str) -> Path:
        """Where to write a file that an output refers to, under a name that takes nothing from the user."""
        output = self.outputs[parameter]
        first = output.with_name(output.stem + ending)
        names = (first if number == 1 else first.with_stem(f"{first.stem}_{number}") for number in count(1))
        free = (path for path in names if may_replace(path, output) and _identity(path) not in self._protected)
        return self._staged[parameter].with_name(next(free).name)

    def layer_name(self, parameter: str) -> str:
        """The name of the one layer that an output changes in its GeoPackage."""
        return geopackage.layer_name_in(self.outputs[parameter])

    def hold(self, path: Path) -> None:
        """Before reading a file in order to add to it: other runs that would do so wait until this one ends."""
        from filelock import FileLock

        if path not in self._held:
            key = hashlib.sha256(os.fsencode(f"{Path.home()} {os.path.normcase(path.resolve())}")).hexdigest()[:16]
            self._locks.enter_context(FileLock(Path(tempfile.gettempdir(), f"danqing-{key}.lock")))
            self._held[path] = _version(path)

    def extend(self, parameter: str, table: str) -> None:
        """Stage a copy of the database that is at an output's place, for a run that adds to one `table` of it."""
        self.hold(path := self.outputs[parameter])
        if path.exists() and path.stat().st_size:
            shutil.copy(path, self._staged[parameter])
            if path.suffix.lower() == ".gpkg" and geopackage.holds_more_than(path, table):
                self.shared_layers[parameter] = table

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

    def _merge(self, parameter: str) -> None:
        """A GeoPackage may be a whole site's store, of which only one layer is ours to replace."""
        path = self.outputs[parameter]
        if path.suffix.lower() == ".gpkg" and path.exists() and path not in self._held:
            self.hold(path)
            if geopackage.holds_more_than(path, layer := self.layer_name(parameter)):
                geopackage.merge_layer(self._staged[parameter], path, layer)
                self.shared_layers[parameter] = layer

    def _gathered(self, parameter: str) -> dict[Path, Path]:
        """All that was written for an output, by its place, on the same disk and under the name it will have."""
        path, staged = self.outputs[parameter], self._staged[parameter]
        folder, files = self.folders[path.parent] / parameter, {}
        parts = {part.suffix.lower(): part.name for part in parts_of(path)}
        for file in filter(Path.is_file, sorted(staged.parent.iterdir())):
            renamed = path.stem + file.name.removeprefix(staged.stem) if file.stem == staged.stem else file.name
            name = parts.get(file.suffix.lower(), renamed) if file.stem == staged.stem else renamed
            files[path.with_name(name)] = Path(shutil.move(file, folder / name))
        return files

    def _style_moves(self, parameter: str, style: Path | None) -> Moves:
        """QGIS applies a .qml to every file of its name, and to every layer in them."""
        path = self.outputs[parameter]
        place = path.with_suffix(".qml")
        if signed_for(place) == path.suffix.lower():
            return {place: style}
        if style and place.exists() and not signed_for(place):
            self.kept_styles.append(place)
        alone = parameter not in self.shared_layers and not would_restyle(path, list(self.outputs.values()))
        return {place: style} if style and alone and may_replace(place, path) else {}

    def _moves(self, parameter: str) -> Moves:
        path, files = self.outputs[parameter], self._gathered(parameter)
        own = [*parts_of(path), *side_files(path)]
        moves: Moves = {place: files.pop(place, None) for place in own}
        staged = self.folders[path.parent] / parameter / path.name
        if path.suffix.lower() == ".shp" and shares_projection(path, staged, self.inputs):
            del moves[projection_of(path)]
        for companion in files.values():
            sign(companion, path)
        moves |= self._style_moves(parameter, files.pop(path.with_suffix(".qml"), None))
        for place in files:
            if not may_replace(place, path):
                raise self._changed(place)
        if self.receipts:
            self.receipts.issue(staged)
        return {**files, **moves}

    def _is_written(self, parameter: str) -> bool:
        """A tool may have nothing for an output. But if the output's very folder is gone, its work was lost."""
        path, staged = self.outputs[parameter], self._staged[parameter]
        if staged.exists():
            return True
        if not staged.parent.is_dir() or path in self._held:
            raise UserError(
                "The unfinished {name} was deleted by another program during the run, so nothing was written. Run "
                "again, and leave the hidden folders beside the outputs alone.",
                name=path.name,
            )
        if path.exists():
            self.outdated.append(path)
        return False

    def commit(self) -> None:
        """Move everything in, once it is sure that all of it may go."""
        self.check_space()
        moves: Moves = {}
        for parameter in list(filter(self._is_written, self.outputs)):
            self._check(self.outputs[parameter])
            self._merge(parameter)
            for place, file in self._moves(parameter).items():
                moves[place] = moves.get(place) or file  # Of two outputs with one stem, the first has the style.
        self.check_space()
        moves = {place: file for place, file in moves.items() if file or os.path.lexists(place)}
        for place in moves:
            self._check_replaceable(place)
            if place in self._held and self._held[place] != _version(place):
                raise self._changed(place)
        for place, file in moves.items():
            if file:
                file.replace(place)
            else:
                place.unlink()

    def discard(self) -> None:
        """Remove the hidden folders, and let other runs go on."""
        for folder in self.folders.values():
            shutil.rmtree(folder, ignore_errors=True)
        self._locks.close()

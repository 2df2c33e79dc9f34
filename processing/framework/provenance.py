"""What outputs say of the files that they were made from. They get passed on, so it is never a folder or a token."""

import json
import os
import re
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from ... import __version__
from .workspace import LOCAL

_ADDRESS = re.compile(r"""(?:/vsi\w+[/?]|\b\w[\w+]{1,12}://)[^\s'"]*[^\s'".,:]""")
_FOLDERS = re.compile(r"""(?<![\w.*)\]])(?:[A-Za-z]:|\.{1,2})?(?:[/\\]+[^/\\\s'":]+)+[/\\]""")


def bare_name(source: str | Path) -> str:
    """A file's name, with its layer's if it has one. An address gives its file's name, if it plainly shows one."""
    text, *options = str(source).split("|")
    layer = "".join(f"|{option}" for option in options if option.startswith(("layername=", "variable=", "page=")))
    if isinstance(source, Path) or os.path.lexists(text):
        return Path(text).absolute().name + layer
    address = re.split(r"[?#;]", unquote(text))[0]
    name = re.match(r"""[^:=&"'@]+\.\w{1,8}""", re.split(r"[/\\]", address)[-1])
    return name[0] + layer if name and "=" not in address else "-"


def without_places(text: str, sources: Iterable[str | Path]) -> str:
    """A message in which these files, and any others, go by their bare names."""
    shorter = {str(source): bare_name(source) for source in sources if re.search(r"[/\\:?]", str(source))}
    for source in [*shorter, Path(tempfile.gettempdir(), "-"), Path.cwd() / "-"]:
        path = Path(str(source).split("|")[0])
        for folder in (path.parent, *path.absolute().parents, *Path(os.path.realpath(path)).parents):
            if folder.name and folder.is_dir():
                shorter[f"{folder}{os.sep}"] = ""
    for long in sorted(shorter, key=len, reverse=True):
        text = text.replace(long, shorter[long])
    return _FOLDERS.sub("", _ADDRESS.sub(lambda found: bare_name(found[0]), text))


@dataclass(frozen=True)
class Origin:
    """A run as its outputs may tell of it. `files` are those of its `values` that name one."""

    tool: str
    values: dict[str, Any]
    files: dict[str, str | Path]
    raw_notes: list[str]
    shown_name: str | None = None
    """The input's name in QGIS, where its file may be a temporary one."""

    def public(self, text: str) -> str:
        """A message as it may stand in an output."""
        return without_places(text, self.files.values())

    @property
    def notes(self) -> list[str]:
        """All that the user has been told so far."""
        return list(map(self.public, self.raw_notes))

    @property
    def title(self) -> str:
        """The name of the main input."""
        return (
            self.public(self.shown_name).split("?")[0]
            if self.shown_name
            else bare_name(next(iter(self.files.values())))
        )

    @property
    def provenance(self) -> str:
        """The version and the parameters, as JSON."""
        given = {name: value for name, value in self.values.items() if value is not None}
        given |= {name: bare_name(source) for name, source in self.files.items()}
        if given.get("scheduler") not in (None, *LOCAL):
            given["scheduler"] = "cluster"
        return json.dumps({"danqing": __version__, "tool": self.tool, "parameters": given}, ensure_ascii=False)

"""What outputs say of the files that they were made from. They get passed on, so it is never a folder or a token."""

import os
import re
import tempfile
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import unquote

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

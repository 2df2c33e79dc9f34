"""The hidden folders in which outputs are written. Each is named after its process, so a killed run's can be told."""

import hashlib
import os
import platform
import re
import secrets
import shutil
import time
from contextlib import suppress
from pathlib import Path

PREFIX = ".danqing-"
ABANDONED = 7 * 24 * 3600
"""Seconds without a change, after which a folder is left over even if its process cannot be looked for."""
_NAME = re.compile(rf"{re.escape(PREFIX)}(?:(?P<machine>[0-9a-f]{{8}})-(?P<process>\d{{1,9}})-)?[0-9a-f]{{8}}")


def _machine() -> str:
    """The same for processes that can see each other. Containers and Flatpaks number theirs apart."""
    numbering = Path(os.path.realpath("/proc/self/ns/pid")).name
    return hashlib.sha256(os.fsencode(platform.node() + numbering)).hexdigest()[:8]


def new_name() -> str:
    """For a folder of this process."""
    return f"{PREFIX}{_machine()}-{os.getpid()}-{secrets.token_hex(4)}"


def _is_left_over(folder: Path, name: re.Match[str]) -> bool:
    if name["machine"] == _machine():
        from psutil import pid_exists

        return not pid_exists(int(name["process"]))
    return all(time.time() - path.lstat().st_mtime > ABANDONED for path in (folder, *folder.rglob("*")))


def clear_left_over(parent: Path) -> None:
    """Remove the folders that killed runs have left in a `parent` folder. Those of runs at work stay."""
    for folder in parent.glob(f"{PREFIX}*"):
        with suppress(OSError):  # Another run may be clearing it too.
            if (name := _NAME.fullmatch(folder.name)) and _is_left_over(folder, name):
                shutil.rmtree(folder)

"""The kinds of computer that have a lock: a file of versions that all come as wheels there.

`dev.py` reads this file too, so it imports only the standard library. Run as a script, it prints the name of the lock
for the Python that runs it, or fails if that Python has none.
"""

import platform
import sys
from pathlib import Path
from typing import NamedTuple

LOCKS = Path(__file__).resolve().parent.parent / "locks"


class Computer(NamedTuple):
    """`platforms` are uv's names, `pythons` run from the oldest, and `macos` is the oldest release that is served."""

    name: str
    platforms: tuple[str, ...]
    pythons: tuple[str, ...] = ("3.11", "3.12", "3.13", "3.14")
    macos: str = "13.0"

    @property
    def lock(self) -> Path:
        """The file, in the form of pip's constraints."""
        return LOCKS / f"{self.name}.txt"

    def versions(self) -> dict[str, str]:
        """Each package's locked version."""
        return dict(line.split("==") for line in self.lock.read_text().split())

    def check_python(self) -> None:
        """End the program if the lock was not made for the Python that runs it."""
        running = f"{sys.version_info.major}.{sys.version_info.minor}"
        if running not in self.pythons:
            raise SystemExit(f"This is Python {running}. Use {self.pythons[0]} to {self.pythons[-1]} on this computer.")


LINUX = Computer("linux", ("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"))
WINDOWS = Computer("windows", ("x86_64-pc-windows-msvc",))
MAC = Computer("macos-arm", ("aarch64-apple-darwin",), macos="14.0")
MAC_13 = Computer("macos-13-arm", ("aarch64-apple-darwin",), ("3.11", "3.12"))
INTEL_MAC = Computer("macos-intel", ("x86_64-apple-darwin",), ("3.11", "3.12", "3.13"))
COMPUTERS = (LINUX, WINDOWS, MAC, MAC_13, INTEL_MAC)


def this_computer() -> Computer:
    """The kind that the running Python takes wheels for. Under Rosetta that is an Intel Mac."""
    if platform.system() == "Windows":
        return WINDOWS
    if platform.system() != "Darwin":
        return LINUX
    if platform.machine() != "arm64":
        return INTEL_MAC
    darwin = int(platform.release().split(".")[0])
    return MAC if darwin >= 23 else MAC_13  # Darwin 23 is macOS 14.


if __name__ == "__main__":
    this_computer().check_python()
    print(this_computer().name)

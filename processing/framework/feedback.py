"""How a running tool tells of its progress."""

from __future__ import annotations

from pathlib import Path


class Feedback:
    """Tells nobody. The command and the QGIS worker have their own; raising from any method stops the run."""

    def progress(self, share: float, doing: str) -> None:
        """The run is `share` done, from 0 to 1."""

    def note(self, text: str) -> None:
        """Something that the user should know."""

    def scratch(self, folder: Path) -> None:
        """A folder to remove if this process is killed."""

    def is_overtaken(self) -> bool:
        """Whether a newer request is waiting, which makes this one's answer useless. A tool may then give up."""
        return False

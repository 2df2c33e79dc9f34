"""One file that the user has asked for."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .declaration import wrong_ending
from .provenance import Origin
from .staging import Staging


@dataclass(eq=False)
class Output:
    """It is written at `path`, in a hidden folder, and moves to its `place` when the whole run has succeeded."""

    parameter: str
    origin: Origin
    _staging: Staging
    _temporary: bool = False
    """Whether QGIS has named it, and not the user."""
    style: str | None = None
    """The QML that QGIS should show it with."""

    def __post_init__(self) -> None:
        self.path = self._staging.place(self.parameter)

    def __reduce__(self) -> tuple[type, tuple[Path]]:
        return Path, (self.path,)  # A cluster's workers write nothing.

    @property
    def place(self) -> Path:
        """The name that the user knows it by."""
        return self._staging.outputs[self.parameter]

    @property
    def suffix(self) -> str:
        """Its ending in lower case, which chooses the format."""
        return self.place.suffix.lower()

    @property
    def provenance(self) -> str:
        """The version and the parameters, as JSON."""
        return self.origin.provenance

    @property
    def layer_name(self) -> str:
        """Of the one layer that it changes in its GeoPackage."""
        return self._staging.layer_name(self.parameter)

    def companion(self, ending: str) -> Path:
        """Where to write a file that it refers to, under a name that takes nothing from the user."""
        return self._staging.companion(self.parameter, ending)

    def need_ending(self, endings: Sequence[str]) -> None:
        """Where the format follows from the input's. A temporary output is renamed, and any other refused."""
        if self.suffix not in endings:
            if not self._temporary:
                raise wrong_ending(self.parameter, self.place, endings)
            self._staging.outputs[self.parameter] = self.place.with_suffix(endings[0])
            self.path = self._staging.place(self.parameter)

    def extend(self, table: str) -> None:
        """Start from a copy of the database at its place, to add to one `table`. Other runs on that file wait."""
        self._staging.extend(self.parameter, table)

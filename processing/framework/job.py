"""One run of one tool."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .datasets import files_behind
from .declaration import OUTPUTS, Kind, Tool
from .feedback import Feedback
from .output import Output
from .ownership import Receipts
from .progress import Progress
from .provenance import Origin
from .staging import Staging
from .workspace import Workspace


class Job:
    """What a tool is given beside its options. It hands the parts on to its steps, and never the whole.

    No output may replace an input, or a file in `protected`. `temporary` are the outputs that QGIS has named, and
    `title` is the input's name there. A run inside a batch has a folder of `receipts`.
    """

    def __init__(
        self,
        tool: Tool,
        values: dict[str, Any],
        feedback: Feedback,
        protected: Iterable[str] = (),
        temporary: Sequence[str] = (),
        title: str | None = None,
        receipts: str | None = None,
    ) -> None:
        given = [parameter for parameter in tool.parameters if values[parameter.name] is not None]
        inputs = {
            parameter.name: values[parameter.name]
            for parameter in given
            if parameter.names_file(values[parameter.name])
        }
        outputs = {parameter.name: values[parameter.name] for parameter in given if parameter.kind in OUTPUTS}
        files = {parameter.name for parameter in given if parameter.kind is not Kind.FOLDER_OUT}
        self.progress = Progress(feedback)
        self.origin = Origin(tool.name, values, inputs | outputs, self.progress.notes, title)
        sources = [Path(source.split("|")[0]) for source in (*protected, *inputs.values())]
        for parameter in given:
            if parameter.kind in (Kind.LAYER, Kind.RASTER_OR_LAYER):
                sources += files_behind(Path(inputs[parameter.name].split("|")[0]))
        self.staging = Staging(
            {name: path for name, path in outputs.items() if name in files},
            sources,
            Receipts(Path(receipts)) if receipts else None,
        )
        machine = {name: values[name] for name in ("workers", "scheduler", "tile_size") if values.get(name)}
        self.workspace = Workspace(self.progress, ExitStack(), self.staging.protect, in_batch=bool(receipts), **machine)
        self.outputs: dict[str, Output] = {}
        """The files that were asked for, by their parameters."""
        self._temporary = temporary

    def stage_outputs(self) -> None:
        """Make the hidden folders in which the `outputs` are written."""
        for name in self.staging.outputs:
            self.outputs[name] = Output(name, self.origin, self.staging, name in self._temporary)
        for folder in self.staging.folders.values():
            self.progress.feedback.scratch(folder)
        self.workspace.shared_folder = next(iter(self.staging.folders.values()), None)

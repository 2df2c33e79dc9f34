"""Running a tool: checking its parameters, and making its outputs appear whole or not at all."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import rasterio
from numba.core import event
from threadpoolctl import threadpool_limits

from .declaration import INPUTS, OUTPUTS, Kind, Tool, wrong_value
from .feedback import Feedback
from .job import LOCAL, Job
from .messages import UserError, tr
from .ownership import Receipts
from .staging import Staging


class _FirstCompilation(event.Listener):
    def __init__(self, feedback: Feedback) -> None:
        self.feedback, self.told = feedback, False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            self.feedback.note(tr("Preparing fast code for this computer. This takes up to a minute, and only once."))

    def on_end(self, _: event.Event) -> None:
        pass


def check_scheduler(name: str | None) -> None:
    """Refuse, before any work, what is neither a local scheduler nor an address."""
    if name and name not in LOCAL and not re.fullmatch(r"(\w+://)?\S+:\d{1,5}/?", name):
        raise wrong_value("scheduler", name, "threads, synchronous, tcp://host:8786")


@contextmanager
def running(
    tool: Tool, values: dict[str, Any], feedback: Feedback, protected: Iterable[str] = (), receipts: str | None = None
) -> Iterator[Job]:
    """A job with these checked `values`. No output may replace an input, or a file in `protected`.

    A run inside a batch has a folder of `receipts`, and replaces only what it has written itself.
    """
    check_scheduler(values.get("scheduler"))
    given = [parameter for parameter in tool.parameters if values[parameter.name] is not None]
    sources = [*protected, *(values[parameter.name] for parameter in given if parameter.kind in INPUTS)]
    files = [
        parameter.name for parameter in given if parameter.kind in OUTPUTS and parameter.kind is not Kind.FOLDER_OUT
    ]
    staging = Staging(
        {name: values[name] for name in files},
        [Path(source.split("|")[0]) for source in sources],
        Receipts(Path(receipts)) if receipts else None,
    )
    try:
        with ExitStack() as stack:
            stack.enter_context(rasterio.Env(GDAL_CACHEMAX=128 * 2**20))
            stack.enter_context(threadpool_limits(1, "blas"))  # Tiles already fill the cores.
            stack.enter_context(
                warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning)
            )
            stack.enter_context(event.install_listener("numba:compile", _FirstCompilation(feedback)))
            job = Job(tool, values, feedback, staging, stack)
            try:
                yield job
            finally:
                job.stop()
        feedback.progress(1, tr("Done"))
        staging.commit()
        for style in staging.kept_styles:
            job.note("The style {name} is your own, and was kept. It may not suit the new result.", name=style.name)
    except Exception as error:
        staging.check_space(error)
        if isinstance(error, MemoryError):
            raise UserError("Memory ran out. Give fewer 'workers', or work in parts with 'extent'.") from None
        if isinstance(error, OSError):
            raise UserError("A file could not be read or written: {cause}", cause=error.__cause__ or error) from error
        raise
    finally:
        staging.discard()


def run(
    tool: Tool,
    values: dict[str, Any],
    feedback: Feedback | None = None,
    protected: Iterable[str] = (),
    learn_only: bool = False,
    temporary: Sequence[str] = (),
    title: str | None = None,
    receipts: str | None = None,
) -> dict[str, Any]:
    """Run a tool. The results are the outputs' paths, its figures and `notes`.

    For QGIS there are also the outputs' `styles`, and the names of those `layers` that share their file with others.
    """
    with running(tool, tool.checked(values), feedback or Feedback(), protected, receipts) as job:
        job.learn_only, job.temporary, job.title = learn_only, temporary, title
        figures = tool.steps(job)
    outputs = {name: str(path) for name, path in job.staging.outputs.items()}
    return {**outputs, **figures, "notes": job.notes, "styles": job.styles, "layers": job.staging.shared_layers}

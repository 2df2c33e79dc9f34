"""Running a tool: checking its parameters, and making its outputs appear whole or not at all."""

import re
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

import rasterio
from numba.core import event
from threadpoolctl import ThreadpoolController

from .declaration import Tool, wrong_value
from .feedback import Feedback
from .job import Job
from .messages import UserError, tr
from .workspace import Workspace


class _FirstCompilation(event.Listener):
    def __init__(self, feedback: Feedback) -> None:
        self.feedback, self.told = feedback, False

    def on_start(self, _: event.Event) -> None:
        if not self.told:
            self.told = True
            self.feedback.note(tr("Preparing fast code for this computer. This takes up to a minute, and only once."))

    def on_end(self, _: event.Event) -> None:
        pass


@lru_cache(1)
def _thread_pools(modules: int) -> ThreadpoolController:
    """Searching the loaded libraries is slow, and finds nothing new until the number of `modules` changes."""
    return ThreadpoolController()


@contextmanager
def _working(workspace: Workspace) -> Iterator[None]:
    """The libraries' settings for a run, at whose end no thread is left and no file open."""
    if workspace.on_cluster and not re.fullmatch(r"(\w+://)?\S+:\d{1,5}/?", workspace.scheduler):
        raise wrong_value("scheduler", workspace.scheduler, "threads, synchronous, tcp://host:8786")
    with workspace.stack as stack:
        stack.enter_context(rasterio.Env(GDAL_CACHEMAX=128 * 2**20))
        # Chunks already fill the cores.
        stack.enter_context(_thread_pools(len(sys.modules)).limit(limits=1, user_api="blas"))
        stack.enter_context(warnings.catch_warnings(action="ignore", category=rasterio.errors.NotGeoreferencedWarning))
        stack.enter_context(event.install_listener("numba:compile", _FirstCompilation(workspace.progress.feedback)))
        try:
            yield
        finally:
            workspace.stop()


@contextmanager
def _staged(job: Job) -> Iterator[None]:
    """The job's outputs move in if the block succeeds. A fault of the machine becomes a message."""
    try:
        job.stage_outputs()
        yield
        job.progress.feedback.progress(1, tr("Done"))
        job.staging.commit()
    except Exception as error:
        job.staging.check_space(error)
        if isinstance(error, MemoryError):
            raise UserError("Memory ran out. Give fewer 'workers', or work in parts with 'extent'.") from None
        if isinstance(error, OSError):
            raise UserError("A file could not be read or written: {cause}", cause=error.__cause__ or error) from error
        raise
    finally:
        job.staging.discard()
    for style in job.staging.kept_styles:
        job.progress.note(
            "The style {name} is your own, and was kept. It may not suit the new result.", name=style.name
        )
    for file in job.staging.outdated:
        job.progress.note("This run had nothing to write to {name}, so that file is as it was.", name=file.name)


def run(
    tool: Tool,
    values: dict[str, Any],
    feedback: Feedback | None = None,
    images: Sequence[str] = (),
    **circumstances: Any,
) -> dict[str, Any]:
    """Run a tool or, given `images`, only train its model on them. The `circumstances` are those of a `Job`.

    The results are the outputs' paths, the tool's figures and `notes`. For QGIS there are also the outputs' `styles`,
    and the names of those `layers` that share their file with others.
    """
    values = tool.checked(values)
    job = Job(tool, values, feedback or Feedback(), **circumstances)
    with _staged(job), _working(job.workspace):
        options = tool.options(**values | job.outputs)
        figures = tool.train(options, images, job) if images and tool.train else tool.steps(options, job)
    return {
        **{name: str(output.place) for name, output in job.outputs.items()},
        **figures,
        "notes": job.progress.notes,
        "styles": {name: output.style for name, output in job.outputs.items() if output.style},
        "layers": job.staging.shared_layers,
    }

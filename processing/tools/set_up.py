"""Paying for compilation once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Options, Results, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool("Set up Danqing", shared.SET_UP)
def set_up(_: Options, job: Job) -> Results:
    """Prepare the fast code for this computer, so that no job has to wait for it. It takes two or three minutes."""
    from ..installation.warm_up import warm_up

    warm_up(job.progress.feedback)
    return {}

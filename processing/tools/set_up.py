"""Fetching the pretrained weights, and paying for compilation once."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Kind, Options, Results, Text, parameter, tool
from ..framework.messages import UserError

if TYPE_CHECKING:
    from ..framework.job import Job


class SetUp(Options):
    weights: str | None = parameter(
        Kind.TEXT,
        "Mirror or folder of the pretrained weights",
        "The address of a mirror of Hugging Face, or a folder that holds the weights, or their file. By default they "
        "come from Hugging Face.",
    )


@tool("Set up Danqing", shared.SET_UP, SetUp, weights_file=Text("File of the pretrained weights"))
def set_up(options: SetUp, job: Job) -> Results:
    """Prepare the fast code for this computer, so that no job has to wait for it. It takes two or three minutes.

    If torch is installed, it also fetches the pretrained networks' weights (244 MB).
    """
    from ..framework.weights import ALL_WEIGHTS
    from ..installation.fetching import fetch_weights
    from ..installation.warm_up import warm_up

    file = None
    try:
        for count, weights in enumerate(ALL_WEIGHTS, 1):
            job.progress.stage("Fetching the pretrained weights", count / len(ALL_WEIGHTS))
            fetched = fetch_weights(weights, options.weights or "", job.progress)
            file = file or (str(fetched) if fetched else None)
    except (UserError, OSError) as error:
        if options.weights:
            raise
        job.progress.note("{cause} Set-up goes on without the pretrained network.", cause=error)
    warm_up(job.progress.feedback)
    return {"weights_file": file}

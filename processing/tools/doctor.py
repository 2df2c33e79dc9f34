"""What is wrong with an installation."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Options, Results, Text, tool

if TYPE_CHECKING:
    from ..framework.job import Job


@tool("Diagnose Danqing", shared.SET_UP, description=Text("Findings"))
def doctor(_options: Options, _job: Job) -> Results:
    """Check that Danqing's libraries, coordinate systems and compiled code are in order, and that the disk has room."""
    from ..installation.diagnosis import diagnose

    return {"description": diagnose()}

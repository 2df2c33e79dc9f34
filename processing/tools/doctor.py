"""What is wrong with an installation."""

from __future__ import annotations

from typing import Any

from ..framework import parameters as shared
from ..framework.declaration import Text, tool


@tool("Diagnose Danqing", shared.SET_UP, description=Text("Findings"))
def doctor(_: Any) -> dict[str, Any]:
    """Check that the libraries, the coordinate systems, the disk and the fast code are in order."""
    from ..installation.diagnosis import diagnose

    return {"description": diagnose()}

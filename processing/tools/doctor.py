"""What is wrong with an installation."""

from __future__ import annotations

from typing import Any

from .. import parameters as shared
from ..declaration import Text, tool


@tool("Diagnose Danqing", shared.SET_UP, description=Text("Findings"))
def doctor(_: Any) -> dict[str, Any]:
    """Check that the libraries, the coordinate systems, the disk and the fast code are in order."""
    from ..diagnosis import diagnose

    return {"description": diagnose()}

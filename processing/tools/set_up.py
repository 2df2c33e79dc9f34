"""Paying for compilation once."""

from __future__ import annotations

from typing import Any

from ..framework import parameters as shared
from ..framework.declaration import tool


@tool("Set up Danqing", shared.SET_UP)
def set_up(feedback: Any) -> dict[str, Any]:
    """Prepare the fast code for this computer, so that no job has to wait for it. It takes two or three minutes."""
    from ..installation.warm_up import warm_up

    warm_up(feedback)
    return {}

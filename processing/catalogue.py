"""All the tools. Each file in `tools` declares the one of its own name."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache

from . import tools
from .declaration import Tool


@cache
def all_tools() -> dict[str, Tool]:
    """The tools by name."""
    return _declared("")


def _declared(but: str) -> dict[str, Tool]:
    names = (module.name for module in pkgutil.iter_modules(tools.__path__) if module.name != but)
    return {name: getattr(importlib.import_module(f"{tools.__name__}.{name}"), name) for name in names}


def raster_tools() -> dict[str, Tool]:
    """Those that turn one raster into an `output`, and so can run in a batch."""
    return {
        name: tool
        for name, tool in _declared("batch").items()
        if {"input", "output", "tile_size"} <= {parameter.name for parameter in tool.parameters}
        and name not in ("build_library", "search_library", "stack_bands")
    }

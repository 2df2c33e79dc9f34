"""All the tools. Each file in `tools` declares the one of its own name."""

from __future__ import annotations

import importlib
import pkgutil
from functools import cache
from pathlib import Path

from .declaration import Kind, Tool

_TOOLS = Path(__file__).parent.parent / "tools"


@cache
def all_tools() -> dict[str, Tool]:
    """The tools by name."""
    return _declared("")


def tool_names() -> list[str]:
    """Without importing any."""
    return [module.name for module in pkgutil.iter_modules([str(_TOOLS)])]


def tool_named(name: str) -> Tool:
    """One of the `tool_names`, without importing the others."""
    tool: Tool = getattr(importlib.import_module(f"..tools.{name}", __package__), name)
    return tool


def _declared(but: str) -> dict[str, Tool]:
    return {name: tool_named(name) for name in tool_names() if name != but}


def _maps_one_raster(tool: Tool) -> bool:
    named = {parameter.name: parameter for parameter in tool.parameters}
    if not {"input", "output", "tile_size"} <= named.keys() or named["input"].kind is Kind.FOLDER:
        return False
    return named["output"].kind is Kind.LAYER_OUT or ".tif" in named["output"].choices


def raster_tools() -> dict[str, Tool]:
    """Those that turn one raster into a raster or a layer, and so can run in a batch."""
    return {name: tool for name, tool in _declared("batch").items() if _maps_one_raster(tool)}

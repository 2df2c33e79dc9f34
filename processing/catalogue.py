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
    names = (module.name for module in pkgutil.iter_modules(tools.__path__))
    return {name: getattr(importlib.import_module(f"{tools.__name__}.{name}"), name) for name in names}

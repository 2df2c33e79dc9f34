"""Danqing: class maps and CAD outlines from photographs of painted heritage.

Each tool is a function of this module, such as `danqing.segment_painting`. A mistake in the input raises
`danqing.UserError`. This folder is also the QGIS plugin, so nothing is imported until it is asked for.
"""

from __future__ import annotations

from typing import Any

__version__ = "0.5.1"


def classFactory(iface: Any) -> Any:  # noqa: N802
    """The entry point for QGIS."""
    import sys

    # On an upgrade QGIS forgets only the modules that it saw being imported, and the tools are not among them.
    for name in [name for name in sys.modules if name.startswith(f"{__name__}.")]:
        del sys.modules[name]

    from .qgis_plugin.plugin import Plugin

    return Plugin(iface)


def __getattr__(name: str) -> Any:
    # QGIS asks for qCleanupResources while it unloads our modules, and fails if that imports more.
    if name not in ("processing", "algorithms", "qgis_plugin", "qCleanupResources") and not name.startswith("_"):
        from .processing.framework import api, catalogue, feedback, messages

        if name in catalogue.all_tools():
            return api.as_function(catalogue.all_tools()[name])
        if name in ("UserError", "Feedback"):
            return messages.UserError if name == "UserError" else feedback.Feedback
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    from .processing.framework.catalogue import all_tools

    return [*all_tools(), "Feedback", "UserError", "__version__"]

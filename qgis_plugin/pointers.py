"""Where the dialog has the parameters that a message names."""

from __future__ import annotations

import re

from ..processing.framework.declaration import OUTPUTS, Tool
from ..processing.framework.messages import later, tr

_PLAIN = later("In the dialog, '{name}' is called '{label}'.")
_ADVANCED = later("In the dialog, '{name}' is called '{label}', under Advanced Parameters.")


def pointers(message: str, tool: Tool) -> list[str]:
    """A message quotes a parameter by its name, as commands and programs give it, and a dialog shows only labels."""
    quoted = set(re.findall(r"['“](\w+)['”]", message))
    return [
        tr(_ADVANCED if one.advanced and one.kind not in OUTPUTS else _PLAIN, name=one.name, label=tr(one.label))
        for one in tool.parameters
        if one.name in quoted
    ]

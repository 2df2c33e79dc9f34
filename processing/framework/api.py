"""The tools as Python functions."""

import inspect
from collections.abc import Callable
from typing import Any

from .declaration import Tool
from .feedback import Feedback
from .messages import tr


def as_function(tool: Tool) -> Callable[..., dict[str, Any]]:
    """A function that takes the tool's parameters by keyword, and returns its results."""

    def function(*, feedback: Feedback | None = None, **values: Any) -> dict[str, Any]:
        if not tool.parameters:  # These are about the libraries, and so must run where those are broken.
            from .job import Job

            tool.checked(values)
            return tool.steps(tool.options(), Job(tool, {}, feedback or Feedback()))
        from .running import run

        return {name: value for name, value in run(tool, values, feedback).items() if name not in ("styles", "layers")}

    defaults = {p.name: inspect.Parameter.empty if p.required else p.default for p in tool.parameters} | {
        "feedback": None
    }
    parameters = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default) for name, default in defaults.items()
    ]
    function.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    function.__name__ = function.__qualname__ = tool.name
    function.__doc__ = "\n".join(
        [tr(tool.help), "", *(f"{p.name}: {tr(p.label)} ({p.form}). {tr(p.help)}" for p in tool.parameters)]
    )
    return function

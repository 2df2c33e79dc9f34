"""The `danqing` command."""

import argparse
import atexit
import gc
import io
import json
import os
import re
import signal
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

from ... import __version__
from .api import as_function
from .catalogue import all_tools, tool_named, tool_names
from .declaration import OUTPUTS, Kind, Tool
from .feedback import Feedback
from .messages import UserError, tr


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # So that an extent may begin with a minus.

    def error(self, message: str) -> NoReturn:
        raise UserError("{cause}. See '{command} --help'.", cause=message, command=self.prog)


class _Terminal(Feedback):
    def __init__(self) -> None:
        from tqdm import tqdm

        self.bar = tqdm(total=1, disable=None, leave=False, bar_format="{desc:40} {percentage:3.0f}% {bar} {elapsed}")

    def progress(self, share: float, doing: str) -> None:
        self.bar.n = share
        self.bar.set_description_str(doing)

    def note(self, text: str) -> None:
        self.bar.write(text, sys.stderr)


def _parser(tools: Iterable[Tool]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="danqing", description=tr("Class maps and CAD outlines from photographs of painted heritage.")
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="TOOL")
    for tool in tools:
        command = commands.add_parser(tool.name.replace("_", "-"), help=tr(tool.label), description=tr(tool.help))
        command.set_defaults(_tool=tool)
        command.add_argument("--json", action="store_true", help=tr("Print the results as JSON."))
        advanced = command.add_argument_group(tr("advanced"))
        for parameter in tool.parameters:
            default = "" if parameter.default is None else tr(" Default: {value}.", value=parameter.default)
            text = f"{tr(parameter.label)} ({parameter.form}). {tr(parameter.help)}{default}".replace("%", "%%")
            switch: dict[str, Any] = {"nargs": "?", "const": "yes"} if parameter.kind is Kind.SWITCH else {}
            group = advanced if parameter.advanced else command
            group.add_argument(
                "--" + parameter.name.replace("_", "-"), required=parameter.required, help=text, **switch
            )
    return parser


def _summary(tool: Tool, results: dict[str, Any]) -> str:
    labels = {
        parameter.name: parameter.label for parameter in tool.parameters if parameter.kind in OUTPUTS
    } | tool.figures
    shown = {tr(label): results[name] for name, label in labels.items() if results.get(name) is not None}
    return "\n".join(
        f"{label}: {value:.6g}" if isinstance(value, float) else f"{label}: {value}" for label, value in shown.items()
    )


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a tool. The status is 2 for the user's mistake, and 130 after an interruption."""
    arguments = sys.argv[1:] if arguments is None else arguments
    named = [tool_named(name) for name in tool_names() if name.replace("_", "-") in arguments[:1]]
    try:
        values = vars(_parser(named or all_tools().values()).parse_args(arguments))
        tool, as_json = values.pop("_tool"), values.pop("json")
        if tool.name == "doctor":  # It must run without tqdm too.
            results = as_function(tool)()
        else:
            with (terminal := _Terminal()).bar:
                results = as_function(tool)(feedback=terminal, **values)
    except UserError as error:
        print(f"danqing: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print(f"danqing: {tr('Stopped. Nothing was written.')}", file=sys.stderr)
        return 130
    print(json.dumps(results, indent=2) if as_json else _summary(tool, results))
    return 0


def _leave(statuses: list[int]) -> None:
    """End a finished run at once. Python would first take thousands of modules apart, for a tenth of a second."""
    if statuses:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(statuses[0])


def program() -> int:
    """`main` in a process of its own."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # A pipe on Windows takes only the letters of its own language.
        sys.stdout.reconfigure(errors="backslashreplace")
    # The libraries make a million lasting objects, and looking for garbage among them would take a second.
    gc.set_threshold(1_000_000)
    # A run keeps BLAS to one thread. Each copy of it would start threads as it loads, only to have them spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    statuses: list[int] = []
    atexit.register(_leave, statuses)  # Registered first, so it runs after the libraries' own handlers.
    statuses.append(main())
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Nothing is left to stop.
    return statuses[0]

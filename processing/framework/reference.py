"""The reference page, from the declarations. Run as a module, it writes the page to the path given."""

import sys
from pathlib import Path

from .catalogue import all_tools
from .declaration import Kind, Parameter
from .options import DrawingOptions, RasterOptions

_INTRODUCTION = """# Reference

`python dev.py docs` writes this page from the tools' declarations. A parameter `class_field` is `CLASS_FIELD` in
QGIS, `--class-field` in the command and `class_field=` in Python. Required ones are in bold, and QGIS shows those
with a † under Advanced Parameters. QGIS's dialogs show a choice by its label, and commands, programs and saved models
give the value that stands before the label."""
_SHARED = {"Raster options": RasterOptions.declared(), "CAD options": DrawingOptions.declared()}


def _takes(parameter: Parameter) -> str:
    if parameter.kind is not Kind.CHOICE or not parameter.labels:
        return parameter.form
    return "<br>".join(f"`{value}`: {caption}" for value, caption in parameter.captions.items())


def _table(parameters: list[Parameter]) -> str:
    rows = ["| Parameter | Takes | Default | Meaning |", "|---|---|---|---|"]
    for parameter in parameters:
        name = f"**`{parameter.name}`**" if parameter.required else f"`{parameter.name}`"
        name += " †" * parameter.advanced
        default = "" if parameter.default is None else parameter.default
        meaning = f"{parameter.label}. {parameter.help}".rstrip()
        rows.append(f"| {name} | {_takes(parameter)} | {default} | {meaning} |")
    return "\n".join(rows)


def reference() -> str:
    """The page, in Markdown."""
    parts = [_INTRODUCTION]
    for tool in sorted(all_tools().values(), key=lambda tool: tool.group):
        names = {parameter.name for parameter in tool.parameters}
        shared = {
            title: {p.name for p in group} for title, group in _SHARED.items() if {p.name for p in group} <= names
        }
        own = [
            parameter for parameter in tool.parameters if not any(parameter.name in group for group in shared.values())
        ]
        parts += [f"## `{tool.name}`", f"{tool.group} > {tool.label}. {tool.help}", *[_table(own)] * bool(own)]
        if shared:
            parts.append(
                "Also: " + ", ".join(f"[{title}](#{title.lower().replace(' ', '-')})" for title in shared) + "."
            )
        if tool.figures:
            parts.append("Results: " + ", ".join(f"`{name}`" for name in tool.figures) + ".")
    for title, group in _SHARED.items():
        parts += [f"## {title}", _table(list(group))]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), "utf-8")

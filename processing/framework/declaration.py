"""The declaration of a tool, from which its QGIS algorithm, command, Python function and reference all come."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from .messages import UserError, later, tr
from .punctuation import half_width, typed_numbers

if TYPE_CHECKING:
    from .job import Job


class Kind(Enum):
    """What a parameter holds. The values are the words of the reference page."""

    RASTER = "raster"
    LAYER = "vector layer"
    RASTER_OR_LAYER = "raster or vector layer"
    RASTER_OR_TABLE = "raster, or file of spectra"
    FILE = "file"
    LEGEND = "built-in legend or file"
    FOLDER = "folder or pattern"
    FIELD = "field"
    CHOICE = "choice"
    INTEGER = "whole number"
    NUMBER = "number"
    SWITCH = "yes or no"
    TEXT = "text"
    CRS = "coordinate system"
    EXTENT = "xmin,xmax,ymin,ymax"
    RASTER_OUT = "new raster"
    LAYER_OUT = "new vector layer"
    FILE_OUT = "new file"
    FOLDER_OUT = "folder"


INPUTS = (Kind.RASTER, Kind.LAYER, Kind.RASTER_OR_LAYER, Kind.RASTER_OR_TABLE, Kind.FILE, Kind.LEGEND, Kind.FOLDER)
OUTPUTS = (Kind.RASTER_OUT, Kind.LAYER_OUT, Kind.FILE_OUT, Kind.FOLDER_OUT)
AUTOMATIC = "Automatic (recommended)"
"""The label of the choice `auto`."""
_NEVER_NAMES = (Kind.CHOICE, Kind.SWITCH, Kind.EXTENT, Kind.INTEGER, Kind.NUMBER)
_IN_MEMORY = {
    "DataArray": (Kind.RASTER, Kind.RASTER_OR_LAYER, Kind.RASTER_OR_TABLE, Kind.FOLDER),
    "GeoDataFrame": (Kind.LAYER, Kind.RASTER_OR_LAYER),
}


class Text(str):
    """The label of a figure that is text. A plain label is that of a number."""


class Page(str):
    """The label of a figure that is the path of a web page."""


class InMemory(str):
    """An xarray `DataArray` or a `GeoDataFrame` that Python gave in place of a path. As text it is only a name."""

    data: Any

    @classmethod
    def of(cls, data: Any) -> InMemory:
        """Under the name of its type."""
        source = cls(type(data).__name__)
        source.data = data
        return source


def wrong_value(name: str, value: object, form: str) -> UserError:
    """The error for a value that a parameter cannot take."""
    return UserError("'{name}' cannot be {value!r}. It takes: {form}.", name=name, value=value, form=form)


def wrong_ending(name: str, path: object, endings: Iterable[str]) -> UserError:
    """The error for an output of the wrong format."""
    suffixes = ", ".join(endings)
    return UserError("The name for '{name}' must end in {suffixes}: {path}", name=name, suffixes=suffixes, path=path)


def _extent(text: str) -> list[float]:
    """QGIS puts the coordinate system in brackets after the numbers."""
    return typed_numbers(text.lstrip("[").split("[")[0])


@dataclass(frozen=True)
class Parameter:
    """`choices` are the values of a choice, the suffixes of a file, the built-in legends, or hints for a text.

    Declare a choice with a dictionary from each value to its label: `choices={"auto": AUTOMATIC, "sam": "Spectral
    angle"}`. Dialogs show the `labels`, translated. Commands, programs and saved models give the values.

    QGIS's dialog starts with the optional outputs that are `usual` switched on, and offers for an input the file that
    any tool last read or wrote as the same `handed_on` thing. `parent` is a field's layer.
    """

    name: str
    kind: Kind
    label: str
    help: str = ""
    default: Any = None
    required: bool = False
    choices: tuple[str, ...] = ()
    least: float = -math.inf
    most: float = math.inf
    parent: str = ""
    advanced: bool = False
    usual: bool = False
    handed_on: str = ""
    labels: Mapping[str, str] = field(default_factory=dict, compare=False)

    def checked(self, value: Any) -> Any:
        """`value`, typed or as text, in the form that tools take."""
        if value is None or (isinstance(value, str) and not value):
            if self.required:
                raise UserError("'{name}' is missing: {label}.", name=self.name, label=tr(self.label))
            return self.default
        try:
            return self._converted(value)
        except UserError:
            raise
        except (ValueError, TypeError, OverflowError):
            raise wrong_value(self.name, value, self.form) from None

    @property
    def form(self) -> str:
        """What may be given, in words."""
        if self.kind is Kind.CHOICE:
            return "; ".join(
                f"{value} = {caption}" if caption != value else value for value, caption in self.captions.items()
            )
        if self.choices:
            return f"{tr(self.kind.value)} ({', '.join(self.choices)})"
        if self.least > -math.inf:
            text = (
                later("{kind} from {least:g} to {most:.10g}")
                if self.most < math.inf
                else later("{kind} from {least:g}")
            )
            return tr(text, kind=tr(self.kind.value), least=self.least, most=self.most)
        return tr(self.kind.value)

    @property
    def captions(self) -> dict[str, str]:
        """What the user reads for each of the choices."""
        return {value: tr(self.labels[value]) if value in self.labels else value for value in self.choices}

    def names_file(self, value: Any) -> bool:
        """Whether a checked `value` is an input's place, and not a setting or the name of a built-in legend."""
        return self.kind in INPUTS and value is not None and value not in self.choices

    def _converted(self, value: Any) -> Any:
        if isinstance(value, InMemory):
            return value
        if self.kind in _IN_MEMORY.get(type(value).__name__, ()):
            return InMemory.of(value)
        if self.kind in INPUTS:
            from .misplaced_files import check_ending  # QGIS's Python imports this file, and has no use for that one.

            source = os.path.expanduser(value)  # noqa: PTH111  (a Path would respell GDAL's own kinds of name)
            check_ending(self, source)
            return source
        if self.kind in OUTPUTS:
            path = Path(value).expanduser().absolute()
            if self.choices and path.suffix.lower() not in self.choices and ".*" not in self.choices:
                raise wrong_ending(self.name, value, self.choices)
            return path
        if isinstance(value, str) and self.kind in _NEVER_NAMES:
            value = half_width(value)
        if self.kind is Kind.CHOICE:
            return self.choices[self.choices.index(str(value).lower().replace("-", "_"))]
        if self.kind is Kind.SWITCH:
            return bool(("false", "true", "no", "yes", "0", "1").index(str(value).lower()) % 2)
        if self.kind is Kind.CRS and isinstance(value, str) and "[" not in value:  # WKT may hold Chinese names.
            return half_width(value)
        if self.kind is Kind.EXTENT:
            west, east, south, north = _extent(value) if isinstance(value, str) else map(float, value)
            if not (-math.inf < west < east < math.inf and -math.inf < south < north < math.inf):
                raise ValueError
            return west, east, south, north
        if self.kind in (Kind.INTEGER, Kind.NUMBER):
            number = float(value)
            if self.least > -math.inf and not (self.least <= number <= self.most and math.isfinite(number)):
                raise ValueError
            if self.kind is Kind.INTEGER and number % 1:
                raise ValueError
            return int(number) if self.kind is Kind.INTEGER else number
        return ",".join(map(str, value)) if isinstance(value, Iterable) and not isinstance(value, str) else str(value)


def _with_labels(details: dict[str, Any]) -> dict[str, Any]:
    choices = details.get("choices")
    return details | {"choices": tuple(choices), "labels": choices} if isinstance(choices, Mapping) else details


def parameter(kind: Kind, label: str, help_text: str = "", default: Any = None, **details: Any) -> Any:
    """Declare an attribute of an `Options` class, as `dataclasses.field` does. It takes that attribute's name."""
    return Parameter("", kind, label, help_text, default, **_with_labels(details))


def changed(shared: Any, **details: Any) -> Any:
    """A shared parameter with other details."""
    return replace(shared, **_with_labels(details))


class Options:
    """A tool's parameters. In the class each attribute is a declaration, and in an instance its checked value.

    A base class may give a plain default for a parameter that only some tools declare.
    """

    def __init__(self, **values: Any) -> None:
        vars(self).update(values)

    @classmethod
    def declared(cls) -> tuple[Parameter, ...]:
        """The input, the class's own parameters, those of its bases, and then the outputs with the main one first.

        A field follows its layer.
        """
        found: dict[str, Parameter] = {}
        for base in cls.__mro__:
            for name, value in vars(base).items():
                if isinstance(value, Parameter):
                    found.setdefault(name, replace(value, name=name))
        order = sorted(found.values(), key=lambda one: (one.kind in OUTPUTS, one.name not in ("input", "output")))
        places = {one.name: place for place, one in enumerate(order)}
        return tuple(sorted(order, key=lambda one: (places.get(one.parent, places[one.name]), bool(one.parent))))


Results = dict[str, Any]
Own = TypeVar("Own", bound=Options)


@dataclass(frozen=True)
class Tool:
    """`figures` are the names and labels of the numbers or texts that `steps` returns beside any other results.

    A tool that learns can also `train` on a list of images. That writes its model and report, and maps nothing.
    """

    name: str
    label: str
    group: str
    help: str
    options: type[Options]
    figures: dict[str, str]
    steps: Callable[[Any, Job], Results]
    train: Callable[[Any, Sequence[str], Job], Results] | None = None

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        """In the order of its dialog."""
        return self.options.declared()

    def checked(self, values: dict[str, Any]) -> dict[str, Any]:
        """Every parameter's value, with the defaults filled in."""
        for name in values.keys() - {parameter.name for parameter in self.parameters}:
            raise UserError("{tool} has no parameter '{name}'.", tool=self.name, name=name)
        return {parameter.name: parameter.checked(values.get(parameter.name)) for parameter in self.parameters}


def tool(
    label: str,
    group: str,
    options: type[Own] = Options,  # type: ignore[assignment]
    train: Callable[[Own, Sequence[str], Job], Results] | None = None,
    /,
    **figures: str,
) -> Callable[[Callable[[Own, Job], Results]], Tool]:
    """Declare a function as a tool. Its name is the tool's, and its docstring is the help."""

    def declare(steps: Callable[[Own, Job], Results]) -> Tool:
        paragraphs = (" ".join(paragraph.split()) for paragraph in (steps.__doc__ or "").split("\n\n"))
        return Tool(steps.__name__, label, group, "\n\n".join(paragraphs), options, figures, steps, train)

    return declare

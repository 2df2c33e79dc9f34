"""A file that its ending shows to be for another tool. It is refused before a reader fails on it in its own terms."""

from pathlib import PurePath

from .declaration import Kind, Parameter
from .files import PHOTOS
from .messages import UserError, tr
from .parameters import CAD, MODELS

_DRAWN = (".shp", ".geojson", *CAD)
"""A GeoPackage may hold a raster too."""


def check_ending(parameter: Parameter, source: str) -> None:
    """Refuse an input that cannot be of the parameter's kind, and name the tools that take it."""
    ending, named = (
        PurePath(source.split("|", maxsplit=1)[0]).suffix.lower(),
        {"path": source, "label": tr(parameter.label)},
    )
    if ending == MODELS[0] and parameter.name != "model":
        raise UserError(
            "{path} is a Danqing model, so it cannot be used as '{label}'. Give it as the model of 'Apply a model' or "
            "'Map concentration'.",
            **named,
        )
    if ending in _DRAWN and parameter.kind is Kind.RASTER:
        raise UserError(
            "{path} holds points, lines or polygons, but '{label}' must be a raster. Use 'Export to CAD' to draw such "
            "a layer, or 'Measure the condition' to total it.",
            **named,
        )
    if ending in PHOTOS and parameter.kind is Kind.LAYER:
        raise UserError(
            "{path} is a raster, but '{label}' must be a vector layer. Use 'Vectorise' to turn a class map into "
            "polygons, and 'Segment a painting' or 'Map damage' to make them from a photograph.",
            **named,
        )
    if ending in PHOTOS and parameter.kind is Kind.FILE and parameter.name in ("input", "library"):
        raise UserError(
            "{path} is an image, so it cannot be used as '{label}'. Use 'Build a swatch library' to take the spectra "
            "of swatches from a spectral image.",
            **named,
        )

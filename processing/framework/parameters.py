"""The toolbox's groups, the formats' endings, and single parameters that several tools share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .declaration import Kind, changed, parameter

PAINTING, OUTLINES, IMAGES, CHECKING = "Painted beams", "Outlines and CAD", "Image preparation", "Models and accuracy"
SPECTRAL, COLOUR = "Spectral images", "Colour and weathering"
PIGMENTS, CONCENTRATION, SET_UP = "Pigments", "Pigment concentration", "Set-up"
CONDITION = "Condition surveys"

TIFF, LAYERS = (".tif", ".tiff"), (".gpkg", ".shp", ".geojson")
CAD = (".dxf", ".dwg")
DRAWINGS = (*LAYERS, *CAD, ".svg", ".pdf")
MODELS = (".danqing", ".*")

PHOTO = parameter(
    Kind.RASTER,
    "Orthophoto",
    "A colour or grey picture, with or without georeferencing, or a folder of tiles.",
    required=True,
)
CLASS_RASTER = parameter(Kind.RASTER, "Class map", "One band of whole numbers.", required=True)
SAMPLES = parameter(
    Kind.LAYER, "Samples", "Points, lines or polygons on each paint. About 15 points for each are enough."
)
CLASS_FIELD = parameter(
    Kind.FIELD,
    "Field with the class",
    "Names or whole numbers. By default: name or class, ArcGIS's Classname, labelme's label, a DXF's Layer, "
    "or the only field.",
    parent="samples",
)
CLASSES = parameter(
    Kind.INTEGER,
    "Number of paints, without samples",
    "Leave it out to have the paints counted.",
    least=2,
    most=64,
)
SEED = parameter(
    Kind.INTEGER,
    "Random seed",
    "The same seed gives the same result.",
    0,
    least=0,
    most=2**31 - 1,
    advanced=True,
)
PIXEL_SIZE = parameter(
    Kind.NUMBER,
    "Pixel size in metres",
    "For a picture with no true scale: 0.001 is 1 mm. Areas and drawings then have real units, and layers stay on the "
    "picture.",
    least=1e-7,
    most=1000,
)
REPORT = parameter(
    Kind.FILE_OUT, "Report", "One page that holds its own pictures.", choices=(".html", ".htm"), usual=True
)


LINES = parameter(
    Kind.LAYER,
    "Lines to draw with the outlines",
    "From 'Trace lines', or your own. An outline that runs along one of them gives way to it.",
)
LEGENDS = ("mural", "caihua", "stone")
LEGEND = parameter(
    Kind.FILE,
    "Legend of damage",
    "mural, caihua (painted timber) or stone; or a table of your own, which 'Copy a legend' starts. Each kind of "
    "damage is then drawn with its symbol.",
)
DRAWING = parameter(Kind.LAYER_OUT, "Outlines", "The ending chooses the format.", required=True, choices=DRAWINGS)


CUBE = parameter(
    Kind.RASTER,
    "Spectral image",
    "GeoTIFF, ENVI, NetCDF, HDF5 or MATLAB; or a camera's folder, or a folder of band images.",
    required=True,
)
WAVELENGTHS = parameter(
    Kind.TEXT,
    "Wavelengths, in nanometres",
    "Replaces the file's: 400,420,440, or an even range such as 400-940.",
    advanced=True,
)
SATURATION = parameter(
    Kind.NUMBER,
    "Saturation level",
    "Pixels that reach it are left out. By default: the ceiling of the bit depth.",
    least=1e-3,
    advanced=True,
)
MODEL = parameter(Kind.FILE_OUT, "Model", "For 'Apply a model' on the next image.", choices=MODELS, handed_on="model")
PIGMENT_SAMPLES = changed(
    SAMPLES,
    required=True,
    help="About ten points or small polygons on each pigment. An overlap of two pigments is sampled as a class.",
)
CLASS_FIGURES = {
    "class_count": "Classes",
    "polygon_count": "Number of polygons",
    "overall_accuracy": "Accuracy on held-out samples",
}
LIBRARY = parameter(
    Kind.FILE,
    "Spectral library",
    "From 'Build a swatch library'; or a table, an ENVI library, a spectrometer's file, or a folder of them.",
    required=True,
    handed_on="library",
)
SPECTRA = parameter(
    Kind.RASTER_OR_TABLE,
    "Spectral image or table",
    "Reflectance: a cube, or any file of spectra.",
    required=True,
)
CONCENTRATION_UNIT = parameter(
    Kind.CHOICE,
    "Unit of the concentrations",
    "auto takes the unit that a heading or cell states, or else percent where values reach above 2.",
    "auto",
    choices=("auto", "fraction", "percent"),
    advanced=True,
)
GROUND = parameter(
    Kind.CHOICE,
    "Ground under thin paint",
    "Counts only where the swatches were measured over black and white.",
    "white",
    choices=("white", "black"),
    advanced=True,
)
SHARES = parameter(
    Kind.FILE_OUT,
    "Shares",
    "From 0 to 1. A .tif with a band for each pigment; a .csv for a table.",
    required=True,
    choices=(*TIFF, ".csv"),
)
MAX_MISFIT = parameter(
    Kind.NUMBER,
    "Largest misfit of a match, in degrees",
    "The spectral angle that is left once thickness, dust, shade and noise are allowed for. Beyond it there is no "
    "match. Raise it for a library from another instrument or binder.",
    2.5,
    least=0,
    most=180,
    advanced=True,
)


def ablation(choices: Iterable[str]) -> Any:
    """Of a published network."""
    return parameter(
        Kind.CHOICE,
        "Part to leave out",
        "For the paper's comparisons.",
        "none",
        choices=(*choices,),
        advanced=True,
    )


def raster_output(label: str, help_text: str = "") -> Any:
    """The required `output` of a tool that makes a raster."""
    return parameter(Kind.RASTER_OUT, label, help_text, required=True, choices=TIFF)

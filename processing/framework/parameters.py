"""The toolbox's groups, the formats' endings, and single parameters that several tools share."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .declaration import AUTOMATIC, Kind, changed, parameter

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
CLASS_RASTER = parameter(
    Kind.RASTER,
    "Class map",
    "A raster with one band of whole numbers, such as 'Segment a painting' writes.",
    required=True,
)
SAMPLES = parameter(
    Kind.LAYER,
    "Samples",
    "A layer of points, lines or polygons, each named after the paint that it lies on. About 15 points on each paint "
    "are enough.",
)
CLASS_FIELD = parameter(
    Kind.FIELD,
    "Field with the class",
    "The field may hold names or whole numbers. By default Danqing looks for a field called name, class, Classname, "
    "label or Layer, or takes the only field.",
    parent="samples",
)
CLASSES = parameter(
    Kind.INTEGER,
    "Number of paints, without samples",
    "This applies only when there are no samples. Leave it empty, and Danqing decides how many paints there are.",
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
    "Give this if the picture has no true scale, so that areas and drawings have real units. For example, 0.001 means "
    "that a pixel is 1 mm wide. The results still lie on the picture.",
    least=1e-7,
    most=1000,
)
REPORT = parameter(
    Kind.FILE_OUT,
    "Report",
    "A web page with the results. Its pictures are embedded, so it can be sent as one file.",
    choices=(".html", ".htm"),
    usual=True,
)


LINES = parameter(
    Kind.LAYER,
    "Lines to draw with the outlines",
    "A layer from 'Trace lines', or one of your own. Where an outline runs along one of these lines, only the line is "
    "drawn.",
)
LEGEND_LABELS = {"mural": "Murals", "caihua": "Painted timber (caihua)", "stone": "Stone"}
LEGENDS = tuple(LEGEND_LABELS)
LEGEND = parameter(
    Kind.LEGEND,
    "Legend of damage",
    "Choose a built-in legend, or a table of your own that you began with 'Copy a legend'. Each kind of damage is "
    "then drawn with its symbol.",
    choices=LEGEND_LABELS,
)
DRAWING = parameter(
    Kind.LAYER_OUT, "Outlines", "The ending of the file's name decides the format.", required=True, choices=DRAWINGS
)


CUBE = parameter(
    Kind.RASTER,
    "Spectral image",
    "A GeoTIFF, ENVI, NetCDF, HDF5 or MATLAB file. It may also be the folder that a camera saved, or a folder with an "
    "image for each band.",
    required=True,
)
WAVELENGTHS = parameter(
    Kind.TEXT,
    "Wavelengths, in nanometres",
    "These replace the wavelengths in the file. List them, as in 400,420,440, or give an evenly spaced range, as in "
    "400-940.",
    advanced=True,
)
SATURATION = parameter(
    Kind.NUMBER,
    "Saturation level",
    "Pixels that reach this value are overexposed, and are left out. By default it is the highest value that the "
    "camera can record.",
    least=1e-3,
    advanced=True,
)
MODEL = parameter(
    Kind.FILE_OUT,
    "Model",
    "Save what was learnt, so that 'Apply a model' can map other images without new samples.",
    choices=MODELS,
    handed_on="model",
)
PIGMENT_SAMPLES = changed(
    SAMPLES,
    required=True,
    help="Mark about ten points or small polygons on each pigment. Where one pigment lies over another, sample that "
    "as a class of its own.",
)
CLASS_FIGURES = {
    "class_count": "Classes",
    "polygon_count": "Number of polygons",
    "overall_accuracy": "Accuracy on held-out samples",
}
LIBRARY = parameter(
    Kind.FILE,
    "Spectral library",
    "A library from 'Build a swatch library'. It may also be a table of spectra, an ENVI library, a spectrometer's "
    "file, or a folder of such files.",
    required=True,
    handed_on="library",
)
SPECTRA = parameter(
    Kind.RASTER_OR_TABLE,
    "Spectral image or table",
    "A spectral image or any file of spectra. Its values must be reflectance.",
    required=True,
)
CONCENTRATION_UNIT = parameter(
    Kind.CHOICE,
    "Unit of the concentrations",
    "By default the unit is read from the table's headings or cells. If they state none, values above 2 are taken to "
    "mean percent.",
    "auto",
    choices={"auto": AUTOMATIC, "fraction": "Fractions, from 0 to 1", "percent": "Percent"},
    advanced=True,
)
GROUND = parameter(
    Kind.CHOICE,
    "Ground under thin paint",
    "This matters only if the swatches were measured over both a black and a white ground.",
    "white",
    choices={"white": "White ground", "black": "Black ground"},
    advanced=True,
)
SHARES = parameter(
    Kind.FILE_OUT,
    "Shares",
    "Each pigment's share, from 0 to 1. A spectral image gives a .tif with a band for each pigment, and a table gives "
    "a .csv.",
    required=True,
    choices=(*TIFF, ".csv"),
)
MAX_MISFIT = parameter(
    Kind.NUMBER,
    "Largest misfit of a match, in degrees",
    "Two spectra do not match if the angle between them is larger than this, after allowing for thickness, dust, "
    "shade and noise. Raise it if the library was made with another instrument or binder.",
    2.5,
    least=0,
    most=180,
    advanced=True,
)


_ABLATIONS = {
    "none": "Nothing (the whole network)",
    "no_lstm": "The LSTM",
    "no_cnn": "The CNN",
    "no_multiscale": "The multiple scales",
    "no_attention": "The attention modules",
    "no_vit": "The vision transformer",
}


def ablation(choices: Iterable[str]) -> Any:
    """Of a published network."""
    return parameter(
        Kind.CHOICE,
        "Part to leave out",
        "Leave out one part of the network, to repeat the comparisons in its paper (an ablation study).",
        "none",
        choices={name: _ABLATIONS[name] for name in choices},
        advanced=True,
    )


def raster_output(label: str, help_text: str = "") -> Any:
    """The required `output` of a tool that makes a raster."""
    return parameter(Kind.RASTER_OUT, label, help_text, required=True, choices=TIFF)

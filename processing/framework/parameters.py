"""The groups and parameters that several tools share."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from .declaration import OUTPUTS, Kind, Parameter

PAINTING, OUTLINES, IMAGES, CHECKING = "Painted beams", "Outlines and CAD", "Image preparation", "Models and accuracy"
SPECTRAL, COLOUR = "Spectral images", "Colour and weathering"
PIGMENTS, CONCENTRATION, SET_UP = "Pigments", "Pigment concentration", "Set-up"

TIFF, LAYERS = (".tif", ".tiff"), (".gpkg", ".shp", ".geojson")
CAD = (".dxf", ".dwg")
DRAWINGS = (*LAYERS, *CAD, ".svg", ".pdf")
MODELS = (".danqing", ".*")

PHOTO = Parameter(
    "input",
    Kind.RASTER,
    "Orthophoto",
    "A colour or grey picture, with or without georeferencing, or a folder of tiles.",
    required=True,
)
CLASS_RASTER = Parameter("input", Kind.RASTER, "Class map", "One band of whole numbers.", required=True)
SAMPLES = Parameter(
    "samples", Kind.LAYER, "Samples", "Points, lines or polygons on each paint. About 15 points for each are enough."
)
CLASS_FIELD = Parameter(
    "class_field",
    Kind.FIELD,
    "Field with the class",
    "Names or whole numbers. By default: name or class, ArcGIS's Classname, labelme's label, a DXF's Layer, "
    "or the only field.",
    parent="samples",
)
CLASSES = Parameter(
    "classes",
    Kind.INTEGER,
    "Number of paints, without samples",
    "Leave it out to have the paints counted.",
    least=2,
    most=64,
)
SEED = Parameter(
    "seed",
    Kind.INTEGER,
    "Random seed",
    "The same seed gives the same result.",
    0,
    least=0,
    most=2**31 - 1,
    advanced=True,
)
PIXEL_SIZE = Parameter(
    "pixel_size",
    Kind.NUMBER,
    "Pixel size in metres",
    "For a picture with no true scale: 0.001 is 1 mm. Areas and drawings then have real units, and layers stay on the "
    "picture.",
    least=1e-7,
    most=1000,
)
REPORT = Parameter(
    "report", Kind.FILE_OUT, "Report", "One page that holds its own pictures.", choices=(".html", ".htm"), usual=True
)

GEOREFERENCING = (
    Parameter("crs", Kind.CRS, "Coordinate system of the input", "Replaces the one in the file.", advanced=True),
    Parameter(
        "nodata",
        Kind.NUMBER,
        "No-data value of the input",
        "Counts as no-data, beside what the file says.",
        advanced=True,
    ),
)
RASTER_OPTIONS = (
    Parameter(
        "extent", Kind.EXTENT, "Extent", "Work on this rectangle only, in the input's coordinates.", advanced=True
    ),
    Parameter("mask", Kind.LAYER, "Mask", "Work inside these polygons only.", advanced=True),
    *GEOREFERENCING,
    Parameter(
        "tile_size",
        Kind.INTEGER,
        "Tile size",
        "Side in pixels of the work given out at once, and less for many bands. It never changes a result.",
        1024,
        least=1,
        most=8192,
        advanced=True,
    ),
    Parameter(
        "workers",
        Kind.INTEGER,
        "Workers",
        "Tiles worked on at the same time. By default: one for each core, up to 8.",
        least=1,
        most=256,
        advanced=True,
    ),
    Parameter(
        "scheduler",
        Kind.TEXT,
        "Dask scheduler",
        "threads; synchronous, for one tile at a time; or the address of a Dask cluster, such as tcp://host:8786.",
        "threads",
        advanced=True,
    ),
)

OUTLINE_OPTIONS = (
    Parameter(
        "smoothing",
        Kind.NUMBER,
        "Smoothing",
        "1 is automatic. Less keeps closer to the pixels, and 0 gives their exact edges.",
        1.0,
        least=0,
        most=4,
        advanced=True,
    ),
    Parameter(
        "min_area",
        Kind.NUMBER,
        "Smallest polygon, in pixels",
        "Smaller specks join the neighbour that suits them best, in every output.",
        0.0,
        least=0,
        advanced=True,
    ),
)
DRAWING_OPTIONS = (
    Parameter("units", Kind.CHOICE, "CAD units", "Metres or millimetres.", "m", choices=("m", "mm"), advanced=True),
    Parameter(
        "local_origin",
        Kind.SWITCH,
        "CAD origin at the lower left corner",
        "Otherwise the drawing keeps map coordinates.",
        False,
        advanced=True,
    ),
    Parameter("hatches", Kind.SWITCH, "Solid hatches in CAD", "On layers of their own.", True, advanced=True),
    Parameter(
        "underlay",
        Kind.RASTER,
        "Photograph under the CAD drawing",
        "Saved as a picture beside the drawing.",
        advanced=True,
    ),
)
SHEET_OPTIONS = (
    Parameter(
        "paper",
        Kind.CHOICE,
        "PDF paper",
        "A larger sheet is taken if the scale needs one.",
        "a3",
        choices=("a4", "a3", "a2", "a1", "a0"),
        advanced=True,
    ),
    Parameter(
        "scale",
        Kind.NUMBER,
        "PDF scale, 1 to",
        "By default: the largest usual scale that fits.",
        least=0.01,
        advanced=True,
    ),
)
DRAWING = Parameter(
    "output", Kind.LAYER_OUT, "Outlines", "The ending chooses the format.", required=True, choices=DRAWINGS
)

CLASS_MAP = (
    Parameter(
        "corrections",
        Kind.LAYER,
        "Corrections",
        "A point gives its class to the whole polygon under it. A polygon or line overwrites what it covers.",
    ),
    Parameter(
        "corrections_field",
        Kind.FIELD,
        "Field with the corrected class",
        "By default: as for the samples.",
        parent="corrections",
    ),
    PIXEL_SIZE,
    *OUTLINE_OPTIONS,
    *DRAWING_OPTIONS,
    Parameter("output", Kind.RASTER_OUT, "Class map", "In each paint's own colour.", required=True, choices=TIFF),
    Parameter("confidence", Kind.RASTER_OUT, "Confidence", "From 0 to 1.", choices=TIFF),
    Parameter("polygons", Kind.LAYER_OUT, "Polygons", "With no gaps and no overlaps.", choices=LAYERS, usual=True),
    Parameter("dxf", Kind.FILE_OUT, "CAD drawing", "DWG needs the ODA File Converter.", choices=CAD, usual=True),
    Parameter("areas", Kind.FILE_OUT, "Area table", "Pixels, area and share of each class.", choices=(".csv",)),
    REPORT,
)
SPECTRAL_MAP = tuple(replace(part, help="") if part.name == "output" else part for part in CLASS_MAP)

CUBE = Parameter(
    "input",
    Kind.RASTER,
    "Spectral image",
    "GeoTIFF, ENVI, NetCDF, HDF5 or MATLAB; or a camera's folder, or a folder of band images.",
    required=True,
)
WAVELENGTHS = Parameter(
    "wavelengths",
    Kind.TEXT,
    "Wavelengths, in nanometres",
    "Replaces the file's: 400,420,440, or an even range such as 400-940.",
    advanced=True,
)
CUBE_OPTIONS = (
    WAVELENGTHS,
    Parameter(
        "reflectance_scale",
        Kind.NUMBER,
        "Value of a perfect white",
        "For reflectance that is stored as percent (100) or times 10000, where the file does not say so.",
        least=1e-3,
        advanced=True,
    ),
    *RASTER_OPTIONS,
)
SATURATION = Parameter(
    "saturation",
    Kind.NUMBER,
    "Saturation level",
    "Pixels that reach it are left out. By default: the ceiling of the bit depth.",
    least=1e-3,
    advanced=True,
)
LIGHT = (
    Parameter(
        "illuminant",
        Kind.CHOICE,
        "Illuminant",
        "For Lab from spectra.",
        "d65",
        choices=("d65", "d50", "a"),
        advanced=True,
    ),
    Parameter(
        "observer", Kind.CHOICE, "Observer, in degrees", "CIE 1931 or 1964.", "2", choices=("2", "10"), advanced=True
    ),
)
CHART = (
    Parameter(
        "samples",
        Kind.LAYER,
        "The chart in the picture",
        "For a chart of 6 by 4: one polygon around its patches, or a point on each corner patch. For any chart: each "
        "patch, labelled with its name or number.",
        required=True,
    ),
    Parameter("class_field", Kind.FIELD, "Field with the patch", "For labelled patches.", parent="samples"),
    Parameter(
        "chart",
        Kind.FILE,
        "Spectra of the chart",
        "CSV, Excel or CGATS. By default: the ColorChecker Classic, as made before November 2014.",
    ),
)
MODEL = Parameter(
    "model", Kind.FILE_OUT, "Model", "For 'Apply a model' on the next image.", choices=MODELS, handed_on="model"
)
PIGMENT_SAMPLES = replace(
    SAMPLES,
    required=True,
    help="About ten points or small polygons on each pigment. An overlap of two pigments is sampled as a class.",
)
PIGMENT_MAP = (
    Parameter(
        "unknown",
        Kind.SWITCH,
        "Mark unsampled pigments as unknown",
        "Otherwise every pixel gets the nearest class.",
        True,
    ),
    *SPECTRAL_MAP,
    MODEL,
)
CLASS_FIGURES = {
    "class_count": "Classes",
    "polygon_count": "Number of polygons",
    "overall_accuracy": "Accuracy on held-out samples",
}
TRAINING = (
    Parameter(
        "schedule",
        Kind.CHOICE,
        "Training schedule",
        "For networks. quick augments the samples and stops early. paper is the published one, which needs many "
        "samples.",
        "quick",
        choices=("quick", "paper"),
        advanced=True,
    ),
    Parameter("epochs", Kind.INTEGER, "Epochs", "By default: the schedule's.", least=1, most=100_000, advanced=True),
    Parameter(
        "learning_rate", Kind.NUMBER, "Learning rate", "By default: the schedule's.", least=1e-7, most=1, advanced=True
    ),
    Parameter(
        "batch_size", Kind.INTEGER, "Batch size", "By default: the schedule's.", least=2, most=4096, advanced=True
    ),
    Parameter(
        "device",
        Kind.CHOICE,
        "Processor for networks",
        "auto takes CUDA or Apple's GPU where there is one.",
        "auto",
        choices=("auto", "cpu"),
        advanced=True,
    ),
)
LIBRARY = Parameter(
    "library",
    Kind.FILE,
    "Spectral library",
    "From 'Build a swatch library'; or a table, an ENVI library, a spectrometer's file, or a folder of them.",
    required=True,
    handed_on="library",
)
SPECTRA = Parameter(
    "input",
    Kind.RASTER_OR_TABLE,
    "Spectral image or table",
    "Reflectance: a cube, or any file of spectra.",
    required=True,
)
CONCENTRATION_UNIT = Parameter(
    "concentration_unit",
    Kind.CHOICE,
    "Unit of the concentrations",
    "auto takes percent where a heading or cell says so, or where values reach above 2.",
    "auto",
    choices=("auto", "fraction", "percent"),
    advanced=True,
)
GROUND = Parameter(
    "ground",
    Kind.CHOICE,
    "Ground under thin paint",
    "Counts only where the swatches were measured over black and white.",
    "white",
    choices=("white", "black"),
    advanced=True,
)
SHARES = Parameter(
    "output",
    Kind.FILE_OUT,
    "Shares",
    "From 0 to 1. A .tif with a band for each pigment; a .csv for a table.",
    required=True,
    choices=(*TIFF, ".csv"),
)
SHARE_MAP = (
    Parameter("zones", Kind.LAYER, "Polygons to average over"),
    Parameter("averages", Kind.LAYER_OUT, "Averages", "Those polygons, with their mean shares.", choices=LAYERS),
    Parameter("class_map", Kind.RASTER_OUT, "Class map", choices=TIFF),
    *(replace(part, usual=False, advanced=part.kind not in OUTPUTS) for part in CLASS_MAP if part.name != "output"),
)


def ablation(choices: Iterable[str]) -> Parameter:
    """Of a published network."""
    return Parameter(
        "ablation",
        Kind.CHOICE,
        "Part to leave out",
        "For the paper's comparisons.",
        "none",
        choices=(*choices,),
        advanced=True,
    )


def raster_output(label: str, help_text: str = "") -> Parameter:
    """The required `output` of a tool that makes a raster."""
    return Parameter("output", Kind.RASTER_OUT, label, help_text, required=True, choices=TIFF)

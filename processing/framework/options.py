"""The groups of parameters that several tools share. A tool's own options inherit those that it has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import parameters as shared
from .declaration import AUTOMATIC, Kind, Options, changed, parameter
from .parameters import CAD, LAYERS, TIFF

if TYPE_CHECKING:
    from .output import Output


class RasterOptions(Options):
    """How the `input` is opened and worked through."""

    input: str
    extent: tuple[float, float, float, float] | None = parameter(
        Kind.EXTENT, "Extent", "Work on this rectangle only, in the input's coordinates.", advanced=True
    )
    mask: str | None = parameter(Kind.LAYER, "Mask", "Work inside these polygons only.", advanced=True)
    crs: str | None = parameter(
        Kind.CRS,
        "Coordinate system of the input",
        "This replaces the coordinate system that the file states.",
        advanced=True,
    )
    nodata: float | None = parameter(
        Kind.NUMBER,
        "No-data value of the input",
        "Pixels with this value are left out, as well as those that the file itself marks as no-data.",
        advanced=True,
    )
    tile_size: int = parameter(
        Kind.INTEGER,
        "Tile size",
        "The image is worked on in square tiles of at most this many pixels a side. Smaller tiles need less memory, "
        "and the result is the same.",
        1024,
        least=1,
        most=8192,
        advanced=True,
    )
    workers: int | None = parameter(
        Kind.INTEGER,
        "Workers",
        "How many tiles are worked on at the same time. By default there is one for each processor core, up to 8.",
        least=1,
        most=256,
        advanced=True,
    )
    scheduler: str = parameter(
        Kind.TEXT,
        "Dask scheduler",
        "Leave this as threads to work on this computer. Give synchronous to work on one tile at a time, or the "
        "address of a Dask cluster, such as tcp://host:8786.",
        "threads",
        advanced=True,
    )
    pixel_size: float | None = None
    wavelengths: str | None = None
    reflectance_scale: float | None = None


class CubeOptions(RasterOptions):
    """With what a cube's file may not say."""

    wavelengths: str | None = shared.WAVELENGTHS
    reflectance_scale: float | None = parameter(
        Kind.NUMBER,
        "Value of a perfect white",
        "Give 100 if reflectance is stored as percent, or 10000 if it is stored times 10000. It is needed only where "
        "the file does not say so.",
        least=1e-3,
        advanced=True,
    )


class SampleOptions(Options):
    """What a classifier learns from."""

    samples: str | None = shared.SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    classes: int | None = None
    seed: int = shared.SEED


class OutlineOptions(Options):
    """How a class map is traced."""

    smoothing: float = parameter(
        Kind.NUMBER,
        "Smoothing",
        "1 suits most pictures. A smaller value keeps the outlines closer to the pixels, and 0 follows the pixels' "
        "edges exactly.",
        1.0,
        least=0,
        most=4,
        advanced=True,
    )
    min_area: float = parameter(
        Kind.NUMBER,
        "Smallest polygon, in pixels",
        "A speck that is smaller than this is merged into the neighbour that suits it best, in every output.",
        0.0,
        least=0,
        advanced=True,
    )
    regularise: bool = parameter(
        Kind.SWITCH,
        "Straighten frames and round circles",
        "Edges that are nearly straight or circular are drawn exactly so. The outlines then depart a little from the "
        "real surface.",
        False,
        advanced=True,
    )


class DrawingOptions(Options):
    """How outlines are drawn for CAD and print."""

    style: str = parameter(
        Kind.CHOICE,
        "Style of the drawing",
        "This decides how the CAD drawing and the sheet look.",
        "coloured",
        choices={
            "coloured": "Polygons filled with colour",
            "lines": "Line drawing in black",
            "photograph": "Lines over the photograph",
        },
        advanced=True,
    )
    units: str = parameter(
        Kind.CHOICE,
        "CAD units",
        "One unit in the CAD drawing is this long.",
        "m",
        choices={"m": "Metres", "mm": "Millimetres"},
        advanced=True,
    )
    local_origin: bool = parameter(
        Kind.SWITCH,
        "CAD origin at the lower left corner",
        "If this is off, the CAD drawing keeps the map's coordinates.",
        False,
        advanced=True,
    )
    hatches: bool = parameter(
        Kind.SWITCH,
        "Solid hatches in CAD",
        "Each polygon is also filled with a solid hatch, on a CAD layer of its own.",
        True,
        advanced=True,
    )
    layouts: bool = parameter(
        Kind.SWITCH,
        "Sheets in CAD",
        "The sheets are added as layouts in paper space. Switch this off for LibreCAD, which would draw them over the "
        "model.",
        True,
        advanced=True,
    )
    underlay: str | None = parameter(
        Kind.RASTER,
        "Photograph under the drawing",
        "The photograph is embedded in a PDF. For a CAD drawing it is saved as a separate file, which must stay "
        "beside the drawing.",
        advanced=True,
    )
    paper: str | None = parameter(
        Kind.CHOICE,
        "Paper",
        "By default the paper is A3, or larger if the scale needs it. A drawing that does not fit is split over "
        "several sheets.",
        choices={
            "a4": "A4 (210 × 297 mm)",
            "a3": "A3 (297 × 420 mm)",
            "a2": "A2 (420 × 594 mm)",
            "a1": "A1 (594 × 841 mm)",
            "a0": "A0 (841 × 1189 mm)",
        },
        advanced=True,
    )
    scale: float | None = parameter(
        Kind.NUMBER,
        "Scale of the sheet (10 for 1:10)",
        "By default the largest usual scale that fits the paper is used, and a long beam is cut into strips. If you "
        "give one, detail too small to see at that scale is left out of the drawing.",
        least=0.01,
        advanced=True,
    )
    title: str | None = parameter(
        Kind.TEXT, "Title of the sheet", "By default the sheet takes the name of the file.", advanced=True
    )
    project: str | None = parameter(Kind.TEXT, "Project", "This is printed in the sheet's title block.", advanced=True)
    organisation: str | None = parameter(
        Kind.TEXT, "Organisation", "This is printed in the sheet's title block.", advanced=True
    )
    drawing_number: str | None = parameter(
        Kind.TEXT, "Drawing number", "This is printed in the sheet's title block.", advanced=True
    )
    surveyed_by: str | None = parameter(
        Kind.TEXT, "Surveyed by", "This is printed in the sheet's title block.", advanced=True
    )
    drawn_by: str | None = parameter(
        Kind.TEXT, "Drawn by", "This is printed in the sheet's title block.", advanced=True
    )
    checked_by: str | None = parameter(
        Kind.TEXT, "Checked by", "This is printed in the sheet's title block.", advanced=True
    )
    date: str | None = parameter(
        Kind.TEXT, "Date", "This is printed in the sheet's title block. By default it is today's date.", advanced=True
    )
    whole_underlay: bool = False
    legend: str | None = None
    lines: str | None = None


class SheetOptions(DrawingOptions):
    """For a tool whose main output is a drawing, and may be a PDF."""

    lines: str | None = changed(shared.LINES, advanced=True)
    style: str = changed(DrawingOptions.style, advanced=False)
    units: str = changed(DrawingOptions.units, advanced=False)
    underlay: str | None = changed(DrawingOptions.underlay, advanced=False)
    scale: float | None = changed(DrawingOptions.scale, advanced=False)


class MapOptions(OutlineOptions, DrawingOptions):
    """All that is made from a class map, but for its raster."""

    pixel_size: float | None = shared.PIXEL_SIZE
    lines: str | None = changed(shared.LINES, advanced=True)
    polygons: Output | None = parameter(
        Kind.LAYER_OUT,
        "Polygons",
        "The polygons meet exactly, with no gaps and no overlaps.",
        choices=LAYERS,
        usual=True,
    )
    dxf: Output | None = parameter(
        Kind.FILE_OUT,
        "CAD drawing",
        "DXF opens in any CAD program. To write DWG, the free ODA File Converter must be installed.",
        choices=CAD,
        usual=True,
    )
    sheet: Output | None = parameter(
        Kind.FILE_OUT, "Sheet", "A PDF to print, with a title block, dimensions and a legend.", choices=(".pdf",)
    )
    areas: Output | None = parameter(
        Kind.FILE_OUT,
        "Area table",
        "A table of each class's number of pixels, area and share of the whole.",
        choices=(".csv",),
    )
    report: Output | None = shared.REPORT
    corrections: str | None = None
    corrections_field: str | None = None
    class_field: str | None = None
    confidence: Output | None = None


class ClassMapOptions(MapOptions):
    """For a tool whose main output is a class map."""

    corrections: str | None = parameter(
        Kind.LAYER,
        "Corrections",
        "A layer in which you have marked the map's mistakes with the right class. A point changes the whole region "
        "under it, and a polygon or line changes just what it covers.",
    )
    corrections_field: str | None = parameter(
        Kind.FIELD,
        "Field with the corrected class",
        "By default the field is chosen in the same way as for the samples.",
        parent="corrections",
        advanced=True,
    )
    output: Output = parameter(
        Kind.RASTER_OUT,
        "Class map",
        "A raster in which each pixel holds its class, shown in that paint's own colour.",
        required=True,
        choices=TIFF,
    )
    confidence: Output | None = parameter(
        Kind.RASTER_OUT, "Confidence", "How sure the map is of each pixel's class, from 0 to 1.", choices=TIFF
    )


class SpectralMapOptions(ClassMapOptions, CubeOptions):
    """For a class map of a cube."""

    input: str = shared.CUBE
    output: Output = changed(ClassMapOptions.output, help="")


class ShareMapOptions(MapOptions, CubeOptions):
    """For maps of shares, beside which the class map is a lesser output."""

    zones: str | None = parameter(
        Kind.LAYER, "Polygons to average over", "The mean shares in each polygon are written to 'Averages'."
    )
    averages: Output | None = parameter(
        Kind.LAYER_OUT,
        "Averages",
        "A copy of the polygons to average over, with the mean share of each pigment in each.",
        choices=LAYERS,
    )
    class_map: Output | None = parameter(Kind.RASTER_OUT, "Class map", choices=TIFF)
    corrections: str | None = changed(ClassMapOptions.corrections, advanced=True)
    corrections_field: str | None = ClassMapOptions.corrections_field
    pixel_size: float | None = changed(shared.PIXEL_SIZE, advanced=True)
    confidence: Output | None = ClassMapOptions.confidence
    polygons: Output | None = changed(MapOptions.polygons, usual=False)
    dxf: Output | None = changed(MapOptions.dxf, usual=False)
    report: Output | None = changed(shared.REPORT, usual=False)


class NetworkOptions(Options):
    """How a network is trained."""

    schedule: str = parameter(
        Kind.CHOICE,
        "Training schedule",
        "This applies only to neural networks. The quick schedule makes variations of your samples and stops early. "
        "The published one needs many samples.",
        "quick",
        choices={"quick": "Quick (recommended)", "paper": "As published"},
        advanced=True,
    )
    epochs: int | None = parameter(
        Kind.INTEGER, "Epochs", "By default the training schedule sets this.", least=1, most=100_000, advanced=True
    )
    learning_rate: float | None = parameter(
        Kind.NUMBER, "Learning rate", "By default the training schedule sets this.", least=1e-7, most=1, advanced=True
    )
    batch_size: int | None = parameter(
        Kind.INTEGER, "Batch size", "By default the training schedule sets this.", least=2, most=4096, advanced=True
    )
    device: str = parameter(
        Kind.CHOICE,
        "Processor for networks",
        "By default an NVIDIA or Apple graphics processor is used, if there is one.",
        "auto",
        choices={"auto": AUTOMATIC, "cpu": "Main processor (CPU) only"},
        advanced=True,
    )


class PigmentMapOptions(SampleOptions, SpectralMapOptions, NetworkOptions):
    """For the tools that classify pigments."""

    samples: str = shared.PIGMENT_SAMPLES
    unknown: bool = parameter(
        Kind.SWITCH,
        "Mark unsampled pigments as unknown",
        "If this is off, every pixel is given the nearest class, even where it resembles none of the samples.",
        True,
        advanced=True,
    )
    model: Output | None = shared.MODEL


class LightOptions(Options):
    """Under which spectra become Lab."""

    illuminant: str = parameter(
        Kind.CHOICE,
        "Illuminant",
        "The light under which Lab colours are calculated from spectra.",
        "d65",
        choices={"d65": "Daylight (D65)", "d50": "Warm daylight (D50)", "a": "Tungsten lamp (A)"},
        advanced=True,
    )
    observer: str = parameter(
        Kind.CHOICE,
        "Standard observer",
        "The field of view for which Lab colours are calculated from spectra.",
        "2",
        choices={"2": "2° (CIE 1931)", "10": "10° (CIE 1964)"},
        advanced=True,
    )


class ChartOptions(Options):
    """A colour chart in the picture."""

    samples: str = parameter(
        Kind.LAYER,
        "The chart in the picture",
        "For a chart of 6 by 4 patches, draw one polygon around the patches, or put a point on each corner patch. For "
        "any other chart, mark each patch and label it with its name or number.",
        required=True,
    )
    class_field: str | None = parameter(
        Kind.FIELD, "Field with the patch", "This is needed only if you have labelled each patch.", parent="samples"
    )
    chart: str | None = parameter(
        Kind.FILE,
        "Spectra of the chart",
        "A CSV, Excel or CGATS file of the patches' spectra. By default the chart is taken to be a ColorChecker "
        "Classic made before November 2014.",
    )

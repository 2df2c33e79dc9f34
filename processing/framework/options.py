"""The groups of parameters that several tools share. A tool's own options inherit those that it has."""

from __future__ import annotations

from typing import TYPE_CHECKING

from . import parameters as shared
from .declaration import Kind, Options, changed, parameter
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
        Kind.CRS, "Coordinate system of the input", "Replaces the one in the file.", advanced=True
    )
    nodata: float | None = parameter(
        Kind.NUMBER,
        "No-data value of the input",
        "Counts as no-data, beside what the file says.",
        advanced=True,
    )
    tile_size: int = parameter(
        Kind.INTEGER,
        "Tile size",
        "Side in pixels of a chunk, and less for many bands. Classifiers and the pigment tools keep to fixed blocks. "
        "It never changes a result.",
        1024,
        least=1,
        most=8192,
        advanced=True,
    )
    workers: int | None = parameter(
        Kind.INTEGER,
        "Workers",
        "Chunks worked on at the same time. By default: one for each core, up to 8.",
        least=1,
        most=256,
        advanced=True,
    )
    scheduler: str = parameter(
        Kind.TEXT,
        "Dask scheduler",
        "threads; synchronous, for one chunk at a time; or the address of a Dask cluster, such as tcp://host:8786.",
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
        "For reflectance that is stored as percent (100) or times 10000, where the file does not say so.",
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
        "1 is automatic. Less keeps closer to the pixels, and 0 gives their exact edges.",
        1.0,
        least=0,
        most=4,
        advanced=True,
    )
    min_area: float = parameter(
        Kind.NUMBER,
        "Smallest polygon, in pixels",
        "Smaller specks join the neighbour that suits them best, in every output.",
        0.0,
        least=0,
        advanced=True,
    )
    regularise: bool = parameter(
        Kind.SWITCH,
        "Straighten frames and round circles",
        "What was drawn with rule and compass becomes so again. The outlines then depart a little from the surface.",
        False,
    )


class DrawingOptions(Options):
    """How outlines are drawn for CAD and print."""

    style: str = parameter(
        Kind.CHOICE,
        "Style of the drawing",
        "coloured fills the polygons. lines is a line drawing in black. photograph has the lines over the photograph.",
        "coloured",
        choices=("coloured", "lines", "photograph"),
        advanced=True,
    )
    units: str = parameter(Kind.CHOICE, "CAD units", "Metres or millimetres.", "m", choices=("m", "mm"), advanced=True)
    local_origin: bool = parameter(
        Kind.SWITCH,
        "CAD origin at the lower left corner",
        "Otherwise the drawing keeps map coordinates.",
        False,
        advanced=True,
    )
    hatches: bool = parameter(Kind.SWITCH, "Solid hatches in CAD", "On layers of their own.", True, advanced=True)
    layouts: bool = parameter(
        Kind.SWITCH,
        "Sheets in CAD",
        "As layouts in paper space. Switch it off for LibreCAD, which would draw them over the model.",
        True,
        advanced=True,
    )
    underlay: str | None = parameter(
        Kind.RASTER,
        "Photograph under the drawing",
        "A PDF holds it, and a CAD drawing has it in a file beside it.",
        advanced=True,
    )
    paper: str | None = parameter(
        Kind.CHOICE,
        "Paper",
        "By default: A3, or a larger one if the scale needs it. What does not fit is split over several sheets.",
        choices=("a4", "a3", "a2", "a1", "a0"),
        advanced=True,
    )
    scale: float | None = parameter(
        Kind.NUMBER,
        "Scale of the sheet, 1 to",
        "By default: the largest usual scale that fits. A long beam is cut into strips.",
        least=0.01,
        advanced=True,
    )
    title: str | None = parameter(Kind.TEXT, "Title of the sheet", "By default: the file's name.", advanced=True)
    project: str | None = parameter(Kind.TEXT, "Project", "For the title block.", advanced=True)
    organisation: str | None = parameter(Kind.TEXT, "Organisation", "For the title block.", advanced=True)
    drawing_number: str | None = parameter(Kind.TEXT, "Drawing number", "For the title block.", advanced=True)
    surveyed_by: str | None = parameter(Kind.TEXT, "Surveyed by", "For the title block.", advanced=True)
    drawn_by: str | None = parameter(Kind.TEXT, "Drawn by", "For the title block.", advanced=True)
    checked_by: str | None = parameter(Kind.TEXT, "Checked by", "For the title block.", advanced=True)
    date: str | None = parameter(Kind.TEXT, "Date", "For the title block. By default: today.", advanced=True)
    whole_underlay: bool = False
    legend: str | None = None
    lines: str | None = None


class SheetOptions(DrawingOptions):
    """For a tool whose main output is a drawing, and may be a PDF."""

    lines: str | None = shared.LINES
    style: str = changed(DrawingOptions.style, advanced=False)
    units: str = changed(DrawingOptions.units, advanced=False)
    local_origin: bool = changed(DrawingOptions.local_origin, advanced=False)
    hatches: bool = changed(DrawingOptions.hatches, advanced=False)
    underlay: str | None = changed(DrawingOptions.underlay, advanced=False)
    paper: str | None = changed(DrawingOptions.paper, advanced=False)
    scale: float | None = changed(DrawingOptions.scale, advanced=False)
    title: str | None = changed(DrawingOptions.title, advanced=False)


class MapOptions(OutlineOptions, DrawingOptions):
    """All that is made from a class map, but for its raster."""

    pixel_size: float | None = shared.PIXEL_SIZE
    lines: str | None = changed(shared.LINES, advanced=True)
    polygons: Output | None = parameter(
        Kind.LAYER_OUT, "Polygons", "With no gaps and no overlaps.", choices=LAYERS, usual=True
    )
    dxf: Output | None = parameter(
        Kind.FILE_OUT, "CAD drawing", "DWG needs the ODA File Converter.", choices=CAD, usual=True
    )
    sheet: Output | None = parameter(
        Kind.FILE_OUT, "Sheet", "To print, with title block, dimensions and legend.", choices=(".pdf",)
    )
    areas: Output | None = parameter(
        Kind.FILE_OUT, "Area table", "Pixels, area and share of each class.", choices=(".csv",)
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
        "A point gives its class to the whole polygon under it. A polygon or line overwrites what it covers.",
    )
    corrections_field: str | None = parameter(
        Kind.FIELD,
        "Field with the corrected class",
        "By default: as for the samples.",
        parent="corrections",
    )
    output: Output = parameter(Kind.RASTER_OUT, "Class map", "In each paint's own colour.", required=True, choices=TIFF)
    confidence: Output | None = parameter(Kind.RASTER_OUT, "Confidence", "From 0 to 1.", choices=TIFF)


class SpectralMapOptions(ClassMapOptions, CubeOptions):
    """For a class map of a cube."""

    input: str = shared.CUBE
    output: Output = changed(ClassMapOptions.output, help="")


class ShareMapOptions(MapOptions, CubeOptions):
    """For maps of shares, beside which the class map is a lesser output."""

    zones: str | None = parameter(Kind.LAYER, "Polygons to average over")
    averages: Output | None = parameter(
        Kind.LAYER_OUT, "Averages", "Those polygons, with their mean shares.", choices=LAYERS
    )
    class_map: Output | None = parameter(Kind.RASTER_OUT, "Class map", choices=TIFF)
    corrections: str | None = changed(ClassMapOptions.corrections, advanced=True)
    corrections_field: str | None = changed(ClassMapOptions.corrections_field, advanced=True)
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
        "For networks. quick augments the samples and stops early. paper is the published one, which needs many "
        "samples.",
        "quick",
        choices=("quick", "paper"),
        advanced=True,
    )
    epochs: int | None = parameter(
        Kind.INTEGER, "Epochs", "By default: the schedule's.", least=1, most=100_000, advanced=True
    )
    learning_rate: float | None = parameter(
        Kind.NUMBER, "Learning rate", "By default: the schedule's.", least=1e-7, most=1, advanced=True
    )
    batch_size: int | None = parameter(
        Kind.INTEGER, "Batch size", "By default: the schedule's.", least=2, most=4096, advanced=True
    )
    device: str = parameter(
        Kind.CHOICE,
        "Processor for networks",
        "auto takes CUDA or Apple's GPU where there is one.",
        "auto",
        choices=("auto", "cpu"),
        advanced=True,
    )


class PigmentMapOptions(SampleOptions, SpectralMapOptions, NetworkOptions):
    """For the tools that classify pigments."""

    samples: str = shared.PIGMENT_SAMPLES
    unknown: bool = parameter(
        Kind.SWITCH,
        "Mark unsampled pigments as unknown",
        "Otherwise every pixel gets the nearest class.",
        True,
    )
    model: Output | None = shared.MODEL


class LightOptions(Options):
    """Under which spectra become Lab."""

    illuminant: str = parameter(
        Kind.CHOICE,
        "Illuminant",
        "For Lab from spectra.",
        "d65",
        choices=("d65", "d50", "a"),
        advanced=True,
    )
    observer: str = parameter(
        Kind.CHOICE, "Observer, in degrees", "CIE 1931 or 1964.", "2", choices=("2", "10"), advanced=True
    )


class ChartOptions(Options):
    """A colour chart in the picture."""

    samples: str = parameter(
        Kind.LAYER,
        "The chart in the picture",
        "For a chart of 6 by 4: one polygon around its patches, or a point on each corner patch. For any chart: each "
        "patch, labelled with its name or number.",
        required=True,
    )
    class_field: str | None = parameter(Kind.FIELD, "Field with the patch", "For labelled patches.", parent="samples")
    chart: str | None = parameter(
        Kind.FILE,
        "Spectra of the chart",
        "CSV, Excel or CGATS. By default: the ColorChecker Classic, as made before November 2014.",
    )

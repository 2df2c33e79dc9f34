"""The parameters that fix a rectification. As a part of a tool's declaration, this needs only the standard library."""

from __future__ import annotations

from ..framework.declaration import Kind, Options, parameter


class ControlOptions(Options):
    """Control points, or the corners of a rectangle, and what is fitted to them."""

    points: str | None = parameter(
        Kind.FILE,
        "Control points",
        "From QGIS's georeferencer, or a CSV or Excel table with the columns column, row, x, y.",
    )
    corners: str | None = parameter(
        Kind.TEXT,
        "Four corners",
        "x,y of the top left, top right, bottom right and bottom left, as coordinates or as columns and rows.",
    )
    corner_layer: str | None = parameter(
        Kind.LAYER,
        "Four corners, as a layer",
        "Four points or one polygon, in the same order and in the input's coordinates.",
    )
    width: float | None = parameter(Kind.NUMBER, "True width between the corners, in metres", least=1e-6)
    height: float | None = parameter(Kind.NUMBER, "True height between the corners, in metres", least=1e-6)
    radius: float | None = parameter(
        Kind.NUMBER,
        "Radius of a round beam or column, in metres",
        "Its surface is then unrolled. Measure lengths across the axis with a tape laid round the surface.",
        least=1e-4,
    )
    axis: str = parameter(
        Kind.CHOICE,
        "Axis of the round surface",
        "horizontal for a beam, along x; vertical for a column. auto takes the one that fits, or else the longer way.",
        "auto",
        choices=("auto", "horizontal", "vertical"),
    )
    focal_length: float | None = parameter(
        Kind.NUMBER,
        "Focal length for 35 mm film, in millimetres",
        "For unrolling from few points; 0 for an orthophoto. By default: that in the photograph's EXIF.",
        least=0,
        most=10000,
    )
    lens: bool = parameter(
        Kind.SWITCH,
        "Remove lens distortion",
        "Only where the control points clearly show it, which takes seven or more.",
        True,
        advanced=True,
    )
    fit: str = parameter(
        Kind.CHOICE,
        "Fit",
        "auto is projective from four points, affine with three and similarity with two.",
        "auto",
        choices=("auto", "similarity", "affine", "projective"),
    )
    target_crs: str | None = parameter(
        Kind.CRS,
        "Coordinate system of the control points",
        "By default: that in their file, or the wall's own in metres.",
        advanced=True,
    )

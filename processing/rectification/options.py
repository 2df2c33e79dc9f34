"""The parameters that fix a rectification. As a part of a tool's declaration, this needs only the standard library."""

from __future__ import annotations

from ..framework.declaration import AUTOMATIC, Kind, Options, parameter


class ControlOptions(Options):
    """Control points, or the corners of a rectangle, and what is fitted to them."""

    points: str | None = parameter(
        Kind.FILE,
        "Control points",
        "A file saved by QGIS's georeferencer, or a CSV or Excel table with the headings column, row, x and y. Give "
        "either this or four corners.",
    )
    corners: str | None = parameter(
        Kind.TEXT,
        "Four corners",
        "Type x,y for each corner of a rectangle on the wall, in the order top left, top right, bottom right, bottom "
        "left. They may be map coordinates, or pixel columns and rows.",
    )
    corner_layer: str | None = parameter(
        Kind.LAYER,
        "Four corners, as a layer",
        "Instead of typing the corners, give a layer with four points or one polygon, in the order top left, top "
        "right, bottom right, bottom left.",
    )
    width: float | None = parameter(Kind.NUMBER, "True width between the corners, in metres", least=1e-6)
    height: float | None = parameter(Kind.NUMBER, "True height between the corners, in metres", least=1e-6)
    radius: float | None = parameter(
        Kind.NUMBER,
        "Radius of a round beam or column, in metres",
        "Give this to unroll a round surface into a flat drawing. Lengths across the axis must then be measured with "
        "a tape laid round the surface.",
        least=1e-4,
    )
    axis: str = parameter(
        Kind.CHOICE,
        "Axis of the round surface",
        "By default the direction that fits the points is used. If both fit, the axis is taken to run along the "
        "longer side.",
        "auto",
        choices={"auto": AUTOMATIC, "horizontal": "Horizontal, as in a beam", "vertical": "Vertical, as in a column"},
        advanced=True,
    )
    focal_length: float | None = parameter(
        Kind.NUMBER,
        "Focal length for 35 mm film, in millimetres",
        "This helps to unroll a round surface from few points. Give 0 for an orthophoto. By default it is read from "
        "the photograph's EXIF data.",
        least=0,
        most=10000,
        advanced=True,
    )
    lens: bool = parameter(
        Kind.SWITCH,
        "Remove lens distortion",
        "Distortion is removed only if the control points clearly show it, which takes at least seven points.",
        True,
        advanced=True,
    )
    fit: str = parameter(
        Kind.CHOICE,
        "Fit",
        "By default the fit is projective with four points or more, affine with three, and a similarity with two.",
        "auto",
        choices={
            "auto": AUTOMATIC,
            "similarity": "Similarity (shift, turn and scale)",
            "affine": "Affine (also stretch and shear)",
            "projective": "Projective (also perspective)",
        },
        advanced=True,
    )
    target_crs: str | None = parameter(
        Kind.CRS,
        "Coordinate system of the control points",
        "By default it is the system that their file states, or else the wall's own coordinates in metres.",
        advanced=True,
    )

"""The patterns and line types that a legend can name. Every format draws them from these definitions."""

from typing import NamedTuple

LEAST_SPACING = 0.5
"""Millimetres on paper. A closer pattern prints as a smudge."""
BORDER_WEIGHT = 0.13
"""Millimetres on paper: of the border of a patterned area."""
MARKER_MOTIF = 0.5
"""The share of a point's ring that the motif inside it spans."""


class Glyph(NamedTuple):
    """One of QGIS's simple markers, turned clockwise by an `angle` in degrees."""

    shape: str
    angle: int = 0


class Pattern(NamedTuple):
    """Lines at the angles of `hatches`, anticlockwise from level; or a `motif` that is set out in staggered rows."""

    chinese: str
    hatches: tuple[int, ...] = ()
    motif: tuple[Glyph, ...] = ()


class LineType(NamedTuple):
    """`dashes` are the lengths on paper of dashes and gaps in turn."""

    chinese: str
    dashes: tuple[float, ...] = ()


PATTERNS = {
    "diagonal": Pattern("斜线", hatches=(45,)),
    "circles": Pattern("圆圈", motif=(Glyph("circle"),)),
    "vertical": Pattern("竖线", hatches=(90,)),
    "squares": Pattern("方块", motif=(Glyph("square"),)),
    "back diagonal": Pattern("反斜线", hatches=(135,)),
    "pluses": Pattern("十字", motif=(Glyph("cross"),)),
    "horizontal": Pattern("横线", hatches=(0,)),
    "triangles": Pattern("三角", motif=(Glyph("triangle"),)),
    "inverted triangles": Pattern("倒三角", motif=(Glyph("triangle", 180),)),
    "grid": Pattern("方格", hatches=(0, 90)),
    "mesh": Pattern("斜格", hatches=(45, 135)),
    "diamonds": Pattern("菱形", motif=(Glyph("diamond"),)),
    "chevrons": Pattern("人字", motif=(Glyph("arrowhead", 270),)),
    "vees": Pattern("倒人字", motif=(Glyph("arrowhead", 90),)),
    "arrows": Pattern("箭头", motif=(Glyph("arrowhead"),)),
    "crosses": Pattern("叉", motif=(Glyph("cross2"),)),
    "stars": Pattern("米字", motif=(Glyph("cross"), Glyph("cross2"))),
    "targets": Pattern("圆十字", motif=(Glyph("circle"), Glyph("cross"))),
    "dashes": Pattern("短横线", motif=(Glyph("line", 90),)),
    "strokes": Pattern("短竖线", motif=(Glyph("line"),)),
    "slashes": Pattern("短斜线", motif=(Glyph("line", 45),)),
    "dots": Pattern("点", motif=(Glyph("diamond"),)),
    "band": Pattern("边带", hatches=(45,)),
    "none": Pattern("无"),
    "solid": Pattern("实心"),
}
"""A `band` is hatched only along the border. `none` is a bare outline. Spare symbols are taken from the top."""
DOT = 0.4
"""Millimetres on paper. The pen closes up a motif of this size."""

LINE_TYPES = {
    "solid": LineType("实线"),
    "dashed": LineType("虚线", (2.5, 1.0)),
    "dotted": LineType("点线", (0.3, 0.9)),
    "dash dot": LineType("点划线", (3.0, 0.8, 0.3, 0.8)),
    "ticks": LineType("加短线"),
}
TICK, TICK_SPACING = 2.0, 5.0
"""Millimetres on paper: the length of the strokes across a line with `ticks`, and the distance between them."""

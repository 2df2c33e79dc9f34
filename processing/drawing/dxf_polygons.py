"""A drawing's polygons as DXF, written as text. ezdxf writes all the rest, and would need an object for each.

A group's code and its value each take a line. Here each line break comes before its line, not after it.
"""

import io
import shutil
import tempfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import numpy as np
import shapely
from ezdxf.document import Drawing as Document
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import BULGE_DIGITS, Paths, decimals_for
from ...algorithms.outlines.numerals import spelt
from ...algorithms.outlines.spline_paths import Spline, path_arcs, path_spline
from ..framework.workspace import Workspace
from .drafted_parts import Part, drafted_parts
from .drawing import Drawing

MOST_CONTROLS = 2000
"""GDAL, and so QGIS, reads no longer spline. Such a curve is written as a polyline."""
_ENTITY = b"\n0\n%b\n5\n%X\n100\nAcDbEntity\n8\n%b%b"
_POLYLINE = b"\n100\nAcDbPolyline\n90\n%d\n70\n%d%b"
_CIRCLE = b"\n100\nAcDbCircle\n10\n%r\n20\n%r\n30\n0\n40\n%r"
_SPLINE = b"\n100\nAcDbSpline\n70\n0\n71\n3\n72\n%d\n73\n%d\n74\n0"
_HATCH = b"\n100\nAcDbHatch\n10\n0\n20\n0\n30\n0\n210\n0\n220\n0\n230\n1\n2\nSOLID\n70\n1\n71\n0\n91\n%d"
_BOUNDARY = b"\n92\n%d\n72\n%d\n73\n1\n93\n%d%b\n97\n0"
_HATCH_END = b"\n75\n0\n76\n1\n98\n0"
_SHELL, _ISLAND = 3, 18
"""The flags of a hatch's polyline boundaries: external, and outermost."""
_LEADS = b"\n10\n", b"\n20\n", b"\n42\n"
_ENTITIES, _NEXT = "  0\nSECTION\n  2\nENTITIES", "\n  0\n"
_Curves = list[tuple[bytes, bytes]]


def _in_full(rows: Array) -> bytes:
    """(x, y, bulge) with every digit, and without the bulges that are NaN."""
    return (b"\n10\n%r\n20\n%r\n42\n%r" * len(rows) % tuple(rows.ravel().tolist())).replace(b"\n42\nnan", b"")


def _vertices(paths: Paths, pixel: float, bulges: Array, closed: Array) -> list[bytes]:
    """Of each path. Only one that is not `closed` states its end. Those that were not rounded keep every digit."""
    cells, decimals = np.c_[paths.table[:, :2], bulges], decimals_for(pixel) if pixel else 0
    text, offsets = spelt(cells, _LEADS, (decimals, decimals, BULGE_DIGITS))
    ends = 3 * paths.lasts + 2 * ~closed
    texts = [text[a:b] for a, b in zip(offsets[3 * paths.firsts].tolist(), offsets[ends].tolist(), strict=True)]
    are_fine = cells[:, :2].round(decimals) != cells[:, :2]
    is_fine = are_fine[:, 0] | are_fine[:, 1]
    for i in np.flatnonzero(paths.have(is_fine) | is_fine[paths.lasts]):
        own = cells[paths.firsts[i] : paths.lasts[i] + 1].copy()
        own[-1, 2] = np.nan
        texts[i] = _in_full(own[:-1] if closed[i] else own)
    return texts


def _spline(spline: Spline) -> bytes:
    knots = b"".join(b"\n40\n%d" % knot for knot in spline.knots.tolist())
    controls = b"".join(b"\n10\n%r\n20\n%r\n30\n0" % (point.real, point.imag) for point in spline.controls.tolist())
    return _SPLINE % (len(spline.knots), len(spline.controls)) + knots + controls


def _curves(paths: Paths, circles: Array, pixel: float) -> _Curves:
    """Each path as a polyline, a circle or a spline: the type, and what follows the layer."""
    closed, bulges = paths.are_closed(), paths.table[:, 2]
    vertices = _vertices(paths, pixel, np.where(bulges, bulges, np.nan), closed)
    lines = zip((paths.lasts - paths.firsts + ~closed).tolist(), closed.tolist(), vertices, strict=True)
    curves = [(b"LWPOLYLINE", _POLYLINE % line) for line in lines]
    for i in np.flatnonzero(circles[:, 2]).tolist():
        curves[i] = b"CIRCLE", _CIRCLE % tuple(circles[i].tolist())
    for i in np.flatnonzero(paths.have_splines()).tolist():
        if len((spline := path_spline(paths[i])).controls) <= MOST_CONTROLS:
            curves[i] = b"SPLINE", _spline(spline)
    return curves


def _boundaries(part: Part) -> list[bytes]:
    """Each ring as the boundary of a hatch. If it has any arc, every vertex has a bulge."""
    paths, flags = part.outlines, np.where(part.sizes, _SHELL, _ISLAND).tolist()
    counts, bulges = paths.lasts - paths.firsts, paths.table[:, 2]
    have_arcs = paths.have(bulges != 0)
    bulges = np.where(np.repeat(have_arcs, counts + 1), bulges, np.nan)
    vertices = _vertices(paths, part.pixel, bulges, np.ones(len(paths), bool))
    texts = [_BOUNDARY % ring for ring in zip(flags, have_arcs.tolist(), counts.tolist(), vertices, strict=True)]
    # GDAL cannot read an R2007 file that has a spline in a hatch.
    for i in np.flatnonzero(paths.have_splines()).tolist():
        arcs = path_arcs(paths[i])
        texts[i] = _BOUNDARY % (flags[i], 1, len(arcs), _in_full(arcs))
    return texts


def _hatches(part: Part, boundaries: list[bytes], layers: list[bytes], handles: Iterator[int]) -> Iterator[bytes]:
    rings = zip(boundaries, part.labels.tolist(), part.sizes.tolist(), part.is_last.tolist(), strict=True)
    for boundary, label, size, is_last in rings:
        if size:
            yield _ENTITY % (b"HATCH", next(handles), layers[label] + b"_HATCH", _HATCH % size)
        yield boundary + _HATCH_END if is_last else boundary


def _entities(curves: _Curves, layers: list[bytes], handles: Iterator[int]) -> Iterator[bytes]:
    for (kind, text), layer in zip(curves, layers, strict=True):
        yield _ENTITY % (kind, next(handles), layer, text)


class PolygonEntities:
    """They wait in scratch files, and go after what the model space holds now, hatches first."""

    def __init__(self, document: Document, workspace: Workspace) -> None:
        self._document, self._workspace, self._place = document, workspace, len(document.modelspace())
        folder = Path(tempfile.mkdtemp(dir=workspace.scratch))
        self._files = [folder / name for name in ("hatches", "outlines", "edges")]
        for file in self._files:
            file.touch()

    def add(self, drawing: Drawing, names: list[str], to_cad: Affine, hatched: bool) -> list[shapely.LineString]:
        """Hatches, closed outlines and `EDGES`. Gives the lines that the drawing's own have left of the other edges."""
        layers, cut_edges = [name.encode() for name in names], []
        seed = self._document.entitydb.handles
        handles = count(int(str(seed), 16))

        def spelt_out(part: Part) -> tuple[Part, list[bytes], _Curves, _Curves]:
            outlines = _curves(part.outlines, part.circles[0], part.pixel)
            return (
                part,
                _boundaries(part) if hatched else [],
                outlines,
                _curves(part.edges, part.circles[1], part.pixel),
            )

        for part, boundaries, outlines, edges in self._workspace.each(
            spelt_out, drafted_parts(drawing, to_cad, self._workspace)
        ):
            texts = (
                _hatches(part, boundaries, layers, handles) if hatched else (),
                _entities(outlines, [layers[label] for label in part.labels.tolist()], handles),
                _entities(edges, [b"EDGES"] * len(edges), handles),
            )
            for path, text in zip(self._files, texts, strict=True):
                with path.open("ab") as file:
                    file.write(b"".join(text))
            cut_edges += list(part.cut_edges)
        seed.reset(f"{next(handles):X}")
        return cut_edges

    def write_document(self, path: Path) -> None:
        """The whole DXF, with these entities in their place."""
        stream = io.StringIO()
        self._document.write(stream)
        text = stream.getvalue()
        place = text.index(_NEXT, text.index(_ENTITIES) + 1)
        for _ in range(self._place):
            place = text.index(_NEXT, place + 1)
        with path.open("wb") as file:
            file.write(self._document.encode(text[:place]))
            for scratch in self._files:
                with scratch.open("rb") as entities:
                    shutil.copyfileobj(entities, file)
                scratch.unlink()
            file.write(self._document.encode(text[place:]))

"""DXF (R2007, the first with both true colour and UTF-8), and DWG by way of it."""

import re
import shutil
import tempfile
from pathlib import Path

import ezdxf
import ezdxf.addons.odafc as odafc
import numpy as np
import shapely
from ezdxf import colors, const, zoom
from ezdxf.document import Drawing as Document
from ezdxf.enums import TextEntityAlignment
from ezdxf.layouts import Modelspace
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import draft
from ..framework.job import Job
from ..framework.messages import UserError
from ..framework.workspace import Workspace
from ..vector.legend import Entry, Legend
from .drawing import Drawing
from .underlay import Underlay, read_underlay

FONT = "simsun.ttc"
"""Has Chinese and Latin letters, and comes with every Windows."""
DWG_SIGNATURE = b"AC"
"""Every DWG begins with its version, such as AC1021."""


def layer_names(legend: Legend) -> list[str]:
    """A legal name for each class. CAD ignores case, so names that then clash get a number."""
    taken, names = {"0", "defpoints", "edges", "legend", "photo"}, []
    for entry in legend:
        stem = re.sub(r'[<>/\\":;?*|,=`^]|[^\x20-\uffff]', "_", entry.name)[:80].strip() or "_"
        name, number = stem, 1
        while (both := {name.casefold(), f"{name}_HATCH".casefold()}) & taken:
            name, number = f"{stem}_{number + 1}", number + 1
        taken |= both
        names.append(name)
    return names


def _literal(text: str) -> str:
    """Text in which CAD finds no control codes."""
    text = text.replace("%", "%%%") if "%%" in text else text
    return re.sub(r"\\(?=[UuMm]\+)", r"\\U+005C", text).replace("^", "^ ")


def _polyline(space: Modelspace, path: Array, layer: str, closed: bool) -> None:
    polyline = space.add_lwpolyline([], close=closed, dxfattribs={"layer": layer})
    points = np.zeros((len(path), 5))
    points[:, (0, 1, 4)] = path
    polyline.lwpoints.values = points  # Appending copies the whole array for every vertex.


def _hatch(space: Modelspace, rings: list[Array], layer: str, rgb: tuple[int, ...] | None = None) -> None:
    hatch = space.add_hatch(const.BYLAYER, {"layer": layer, "hatch_style": const.HATCH_STYLE_NESTED})
    if rgb:
        hatch.rgb = colors.RGB(*rgb)
    for i, ring in enumerate(rings):
        hatch.paths.add_polyline_path(
            ring.tolist(), flags=const.BOUNDARY_PATH_OUTERMOST if i else const.BOUNDARY_PATH_EXTERNAL
        )


def _add_layer(document: Document, name: str, entry: Entry) -> None:
    nearest = np.linalg.norm(np.array([colors.aci2rgb(i) for i in range(1, 256)]) - entry.rgb, axis=1).argmin() + 1
    document.layers.add(name, color=int(nearest), true_color=int(entry.colour[1:], 16))


def _add_legend(space: Modelspace, drawing: Drawing, bounds: Array) -> tuple[float, float]:
    """Draw the legend to the right of the drawing, and return its lower right corner."""
    west, south, east, north = bounds
    size, captions = min(max(east - west, north - south) / 70, (north - south) / 12), drawing.captions
    for row, (label, caption) in enumerate(captions.items()):
        x, y = east + 2 * size, north - size * (1.2 + 1.8 * row)
        swatch = np.array([(x, y, 0), (x + 2 * size, y, 0), (x + 2 * size, y + 1.2 * size, 0), (x, y + 1.2 * size, 0)])
        _hatch(space, [swatch], "LEGEND", drawing.legend[label].rgb)
        text = space.add_text(_literal(caption), height=0.8 * size, dxfattribs={"layer": "LEGEND", "style": "DANQING"})
        text.set_placement((x + 3 * size, y + 0.2 * size), align=TextEntityAlignment.LEFT)
    return east + size * (5 + 0.8 * max(map(len, captions.values()))), min(south, north - 1.8 * size * len(captions))


def _add_underlay(document: Document, photo: Path, underlay: Underlay, to_cad: Affine) -> None:
    image = underlay.image
    image.save(photo, quality=90)
    place = to_cad @ underlay.transform
    document.layers.add("PHOTO")
    definition = document.add_image_def(photo.name, image.size)
    entity = document.modelspace().add_image(
        definition, place @ (0, image.height), (1, 1), dxfattribs={"layer": "PHOTO"}
    )
    entity.dxf.u_pixel = (place.a, place.d, 0)
    entity.dxf.v_pixel = (-place.b, -place.e, 0)


def _document(job: Job, parameter: str, drawing: Drawing) -> Document:
    units = (6 if job.units == "m" else 4) if drawing.scale.unit == "m" else 0
    # Degrees times the scale at one place are no coordinates that anyone could use.
    in_degrees = bool(drawing.crs and drawing.crs.is_geographic) and drawing.scale.x > 1000
    to_cad = drawing.to_true_size(1000 if units == 4 else 1, job.local_origin or in_degrees)
    document = ezdxf.new("R2007", units=units)
    document.styles.add("DANQING", font=FONT).set_extended_font_data("SimSun")
    document.ezdxf_metadata()["DANQING"] = job.provenance[:254]
    space, names, polygons = document.modelspace(), layer_names(drawing.legend), drawing.placed(to_cad)
    drafted = draft(polygons)
    if job.underlay:
        photo = job.staging.companion(parameter, "_photo.jpg")
        _add_underlay(document, photo, read_underlay(job, drawing.polygons), to_cad)
    for label in drawing.captions:
        _add_layer(document, names[label], drawing.legend[label])
        if job.hatches:
            _add_layer(document, f"{names[label]}_HATCH", drawing.legend[label])
            if job.underlay:
                document.layers.get(f"{names[label]}_HATCH").transparency = 0.6
    for label, rings in zip(drawing.labels, drafted.rings, strict=True) if job.hatches else ():
        _hatch(space, rings, f"{names[label]}_HATCH")
    for label, rings in zip(drawing.labels, drafted.rings, strict=True):
        for ring in rings:
            _polyline(space, ring, names[label], closed=True)
    document.layers.add("EDGES")
    for edge in drafted.edges:
        closed = bool((edge[0, :2] == edge[-1, :2]).all())
        _polyline(space, edge[:-1] if closed else edge, "EDGES", closed)
    document.layers.add("LEGEND")
    west, _, _, north = bounds = shapely.total_bounds(polygons)
    east, south = _add_legend(space, drawing, bounds)
    space.reset_extents((west, south, 0), (east, north, 0))
    zoom.window(space, (west, south), (east, north))
    return document


def find_converter() -> None:
    """Make sure of the ODA File Converter, which Windows installs in a folder that is named for its version."""
    for found in sorted(Path("C:/Program Files/ODA").glob("*/ODAFileConverter.exe")):
        ezdxf.options.set("odafc-addon", "win_exec_path", str(found))
    for found in Path("/Applications").glob("ODAFileConverter.app/Contents/MacOS/ODAFileConverter"):
        ezdxf.options.set("odafc-addon", "unix_exec_path", str(found))
    if not odafc.is_installed():
        raise UserError(
            "DWG needs the free ODA File Converter, from https://www.opendesign.com/guestfiles/oda_file_converter. "
            "Install it, or write .dxf, which every CAD program opens."
        )


def _convert(document: Document, folder: Path) -> Path:
    """The drawing as DWG, made in an empty folder."""
    document.saveas(folder / "drawing.dxf")
    results = folder / "converted"
    results.mkdir()
    try:
        # Not `odafc.convert`, which hands over whichever file the converter leaves, even its log of errors.
        odafc._execute_odafc([str(folder), str(results), "ACAD2007", "DWG", "0", "1", "drawing.dxf"])
    except odafc.ODAFCError as error:
        raise UserError("The ODA File Converter failed: {cause}. Write .dxf instead.", cause=error) from None
    for log in results.glob("*.err"):
        cause = " ".join(log.read_text("utf-8", "replace").split())[:400]
        raise UserError("The ODA File Converter failed: {cause}. Write .dxf instead.", cause=cause)
    drawing = results / "drawing.dwg"
    if not drawing.exists() or not drawing.read_bytes().startswith(DWG_SIGNATURE):
        raise UserError("The ODA File Converter wrote nothing. Write .dxf instead.")
    return drawing


def save_document(document: Document, path: Path, workspace: Workspace) -> None:
    """Save as DXF or DWG, by the ending."""
    if path.suffix.lower() == ".dxf":
        document.saveas(path)
    else:
        shutil.copyfile(_convert(document, Path(tempfile.mkdtemp(dir=workspace.scratch))), path)


def write_cad(job: Job, parameter: str, drawing: Drawing) -> None:
    """Outlines and hatches on a layer for each class, each edge once on `EDGES`, and a legend."""
    save_document(job, _document(job, parameter, drawing), getattr(job, parameter))

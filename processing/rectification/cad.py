"""Putting a CAD drawing on the wall, with the photographs under it."""

from pathlib import Path

import ezdxf
import numpy as np
import shapely
from ezdxf import bbox, zoom
from ezdxf.document import Drawing as Document
from ezdxf.layouts import Modelspace

from ...algorithms.kernel import Array
from ..drawing.dwg import find_converter, save_document
from ..drawing.dxf_sheet import remove_sheets
from ..framework.files import existing
from ..framework.messages import UserError
from ..framework.options import RasterOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..framework.workspace import Workspace
from ..raster.raster import Raster
from ..vector.dxf_place import take_place
from ..vector.sources import parsed_source
from .cad_bending import Bending, bend_entities
from .cad_photographs import bend_photographs, copy_photographs
from .cad_transform import transform_entities
from .dimensions import measurements, restate
from .fitting import fitted_transformation
from .options import ControlOptions
from .photograph import photograph_under
from .transformation import Transformation, nothing_on_the_surface

_UNITS = {0.0254: 1, 0.3048: 2, 0.001: 4, 0.01: 5, 1.0: 6}
"""DXF's codes, by the metres in the unit."""


def _open(path: str, progress: Progress) -> Document:
    """A DXF, less our own legend and sheets, whose areas and scale would no longer be true."""
    try:
        document = ezdxf.readfile(existing(path))
    except (OSError, ezdxf.DXFError) as error:
        raise UserError("{path} cannot be read as DXF: {cause}", path=path, cause=error) from None
    if document.ezdxf_metadata().get("DANQING"):
        for entity in document.modelspace().query('*[layer=="LEGEND"]'):
            entity.destroy()
        layouts = len(document.layouts)
        remove_sheets(document)
        if len(document.layouts) < layouts:
            progress.note(
                "The drawing's sheets were left out, since their scale and areas would be wrong after rectifying."
            )
    if document.dxfversion < "AC1015":  # R12 has no ellipses, and would drop them.
        document.dxfversion = "AC1015"
    if document.dxfversion == "AC1021":  # As ezdxf writes R2007, GDAL cannot read a hatch that has a spline edge.
        document.dxfversion = "AC1024"
    return document


def check_uncut(options: RasterOptions) -> None:
    """Refuse an extent or a mask, since what they leave out would be handed on."""
    if options.mask or options.extent:
        raise UserError(
            "A CAD drawing cannot be cut to an extent or a mask. Rectify the polygons that it was drawn from, and "
            "export them again."
        )


def _bend(space: Modelspace, bounds: Array, transformation: Transformation, progress: Progress) -> None:
    drawn = shapely.box(*bounds)
    kept = transformation.kept_of(np.array([drawn]), progress)
    size = float(np.hypot(*bounds[2:] - bounds[:2]))
    bend_entities(space, Bending(transformation.to_wall, transformation.tolerance, size, kept))
    progress.note(
        "Arcs and splines became polylines, because this transformation changes their shape. Only an affine fit can "
        "keep them."
    )


def rectify_cad(
    source: str, output: Output, control: ControlOptions, photograph: Raster | None, workspace: Workspace
) -> Transformation:
    """Move every entity of a DXF. Closed outlines stay closed, and its photograph goes with it."""
    if output.suffix == ".dwg":
        find_converter()
    path = parsed_source(source).path
    document = _open(path, workspace.progress)
    space = document.modelspace()
    extents = bbox.extents(space, fast=True)
    if not extents.has_data:
        raise UserError("{path} has nothing drawn in it.", path=source)
    bounds = np.array([*extents.extmin.vec2, *extents.extmax.vec2])
    under = photograph_under(bounds, photograph, take_place(document))
    transformation = fitted_transformation(control, under, workspace.progress, prefer_affine=True)

    measured = measurements(space)
    if transformation.kind in ("similarity", "affine"):
        transform_entities(space, transformation.matrix / transformation.matrix[2, 2], transformation.source.mean(0))
        copy_photographs(document, Path(path).parent, output, workspace)
        corners = transformation.to_wall(shapely.get_coordinates(shapely.box(*bounds)))
    else:
        _bend(space, bounds, transformation, workspace.progress)
        bend_photographs(document, Path(path).parent, transformation, output, workspace)
        extents = bbox.extents(space, fast=True)
        if not extents.has_data:
            raise nothing_on_the_surface()
        corners = np.array([extents.extmin.vec2, extents.extmax.vec2])
    if stale := sum(not restate(dimension, before) for dimension, before in measured if dimension.is_alive):
        workspace.progress.note(
            "Dimensions whose text was kept, because it is not a plain measurement: {count}. Check them in CAD.",
            count=stale,
        )

    document.units = _UNITS.get(round(transformation.scale.x, 5), 0)
    space.reset_extents((*corners.min(0), 0), (*corners.max(0), 0))
    zoom.window(space, corners.min(0), corners.max(0))
    document.ezdxf_metadata()["DANQING"] = output.provenance[:254]
    save_document(document, output.path, workspace)
    return transformation

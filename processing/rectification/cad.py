"""Putting a CAD drawing on the wall, with the photographs under it."""

import shutil
from pathlib import Path, PureWindowsPath

import ezdxf
import numpy as np
from ezdxf import bbox, zoom
from ezdxf.document import Drawing as Document

from ...algorithms.registration.homography import transformed
from ..drawing.dwg import find_converter, save_document
from ..framework.files import PICTURES, existing
from ..framework.messages import UserError
from ..framework.options import RasterOptions
from ..framework.output import Output
from ..framework.workspace import Workspace
from ..vector.sources import parsed_source
from .cad_transform import transform_entities
from .dimensions import measurements, restate
from .options import ControlOptions
from .transformation import Transformation, fitted_transformation

_UNITS = {0.0254: 1, 0.3048: 2, 0.001: 4, 0.01: 5, 1.0: 6}
"""DXF's codes, by the metres in the unit."""


def _open(path: str) -> Document:
    """A DXF, less our own legend, whose areas would no longer be true."""
    try:
        document = ezdxf.readfile(existing(path))
    except (OSError, ezdxf.DXFError) as error:
        raise UserError("{path} cannot be read as DXF: {cause}", path=path, cause=error) from None
    if document.ezdxf_metadata().get("DANQING"):
        for entity in document.modelspace().query('*[layer=="LEGEND"]'):
            entity.destroy()
    if document.dxfversion < "AC1015":  # R12 has no ellipses, and would drop them.
        document.dxfversion = "AC1015"
    return document


def _bring_photographs(document: Document, folder: Path, output: Output, workspace: Workspace) -> None:
    """Give the output its own copy of each picture that a drawing in this `folder` refers to."""
    for number, definition in enumerate(document.objects.query("IMAGEDEF"), 1):
        stated = PureWindowsPath(definition.dxf.filename)
        # As CAD does: where the drawing says, and then beside it.
        places = (folder / stated.as_posix(), folder / stated.name)
        photo = next((path for path in places if path.suffix.lower() in PICTURES and path.is_file()), None)
        if not photo:
            workspace.progress.note(
                "The drawing's photograph {name} was not found. Put it beside the result.", name=stated.name
            )
            definition.dxf.filename = stated.name
            continue
        workspace.protect([photo])
        copy = output.companion(f"_photo{number if number > 1 else ''}{photo.suffix}")
        shutil.copyfile(photo, copy)
        definition.dxf.filename = copy.name


def check_uncut(options: RasterOptions) -> None:
    """Refuse an extent or a mask, since what they leave out would be handed on."""
    if options.mask or options.extent:
        raise UserError(
            "A CAD drawing cannot be cut to an extent or a mask. Rectify the polygons that it was drawn from, and "
            "export them again."
        )


def rectify_cad(source: str, output: Output, control: ControlOptions, workspace: Workspace) -> Transformation:
    """Move every entity of a DXF. Closed outlines stay closed, and its photograph goes with it."""
    if output.suffix == ".dwg":
        find_converter()
    path = parsed_source(source).path
    document = _open(path)
    space = document.modelspace()
    extents = bbox.extents(space, fast=True)
    if not extents.has_data:
        raise UserError("{path} has nothing drawn in it.", path=source)
    bounds = np.array([*extents.extmin.vec2, *extents.extmax.vec2])
    transformation = fitted_transformation(control, bounds, workspace.progress, fullest="affine")
    if transformation.kind == "projective":
        raise UserError(
            "Arcs and text have no projective form. Choose the affine fit, or rectify the polygons that {name} was "
            "drawn from and export them again.",
            name=Path(source).name,
        )
    measured = measurements(space)
    transform_entities(space, transformation.matrix / transformation.matrix[2, 2], transformation.source.mean(0))
    if stale := sum(not restate(dimension, before) for dimension, before in measured):
        workspace.progress.note(
            "Dimensions whose text was kept, because it is not a plain measurement: {count}. Check them in CAD.",
            count=stale,
        )
    _bring_photographs(document, Path(path).parent, output, workspace)
    document.units = _UNITS.get(round(transformation.scale.x, 5), 0)
    corners = transformed(transformation.matrix, np.array([(corner.x, corner.y) for corner in extents.cube_vertices()]))
    space.reset_extents((*corners.min(0), 0), (*corners.max(0), 0))
    zoom.window(space, corners.min(0), corners.max(0))
    document.ezdxf_metadata()["DANQING"] = output.provenance[:254]
    save_document(document, output.path, workspace)
    return transformation

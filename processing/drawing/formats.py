"""Writing a drawing in the format that an output's ending names."""

import json

from ..framework.job import Job
from ..framework.messages import UserError
from ..framework.parameters import CAD, LAYERS
from ..georeferencing.scale import Scale
from ..vector.legend import TAG
from ..vector.qml import attach_style, layer_style
from ..vector.writing import write_layer
from .drawing import Drawing


def check_format(job: Job, parameter: str, scale: Scale) -> None:
    """Refuse, before the work, what could not be written after it."""
    suffix = job.values[parameter].suffix.lower() if job.values[parameter] else ""
    if scale.unit != "m" and ((suffix in CAD and job.units == "mm") or (suffix == ".pdf" and job.scale)):
        raise UserError(
            "The input has no true scale, so it cannot be drawn in millimetres or to a scale. Give 'pixel_size', or "
            "rectify it first."
        )
    if suffix == ".dwg":
        from .dxf import find_converter

        find_converter()


def write_drawing(job: Job, parameter: str, drawing: Drawing) -> None:
    """Each format's library is imported only when it is needed, as each takes a while."""
    path = getattr(job, parameter)
    suffix = path.suffix.lower()
    if suffix in LAYERS:
        layer = drawing.layer()
        layer.attrs["metadata"] = {TAG: json.dumps(drawing.legend)}
        write_layer(job, parameter, layer)
        attach_style(job, parameter, layer_style(drawing.legend))
    elif suffix in CAD:
        from .dxf import write_cad

        write_cad(job, parameter, drawing)
    elif suffix == ".svg":
        from .svg import write_svg

        write_svg(job, path, drawing)
    else:
        from .pdf import write_pdf

        write_pdf(job, path, drawing, job.values[parameter].stem)

"""Writing a drawing in the format that an output's ending names."""

from ..framework.messages import UserError
from ..framework.options import DrawingOptions
from ..framework.output import Output
from ..framework.parameters import CAD, LAYERS
from ..framework.workspace import Workspace
from ..georeferencing.scale import Scale
from ..vector.legend import TAG, legend_json
from ..vector.qml import attach_style, layer_style
from ..vector.writing import write_layer
from .drawing import Drawing


def check_format(output: Output | None, options: DrawingOptions, scale: Scale) -> None:
    """Refuse, before the work, what could not be written after it."""
    suffix = output.suffix if output else ""
    needs_scale = (suffix in CAD and options.units == "mm") or (suffix == ".pdf" and options.scale)
    if needs_scale and scale.unit != "m":
        raise UserError(
            "The input has no true scale, so it cannot be drawn in millimetres or to a scale. Give 'pixel_size', or "
            "rectify it first."
        )
    if suffix == ".dwg":
        from .dwg import find_converter

        find_converter()


def write_drawing(output: Output, drawing: Drawing, options: DrawingOptions, workspace: Workspace) -> None:
    """Each format's library is imported only when it is needed, as each takes a while."""
    if output.suffix in LAYERS:
        layer = drawing.layer()
        layer.attrs["metadata"] = {TAG: legend_json(drawing.legend)}
        write_layer(output, layer, workspace.progress)
        attach_style(output, layer_style(drawing.legend, set(drawing.dimensions.tolist())))
    elif output.suffix in CAD:
        from .dxf import write_cad

        write_cad(output, drawing, options, workspace)
    elif output.suffix == ".svg":
        from .svg import write_svg

        write_svg(output, drawing)
    else:
        from .pdf import write_pdf

        write_pdf(output, drawing, options.paper, options.scale)

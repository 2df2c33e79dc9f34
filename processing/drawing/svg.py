"""SVG, at true size where the scale is known."""

from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement  # Only writes.  # nosec B405

import numpy as np
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.outlines.drafting import draft
from ..framework.job import Job
from .drawing import Drawing


def _path(ring: Array) -> str:
    steps = [f"M{ring[0, 0]:.7g} {ring[0, 1]:.7g}"]
    for (x0, y0, bulge), (x, y, _) in zip(ring.tolist(), np.roll(ring, -1, 0).tolist(), strict=True):
        radius = ((x - x0) ** 2 + (y - y0) ** 2) ** 0.5 * (1 + bulge**2) / (4 * abs(bulge)) if bulge else 0
        steps.append(f"A{radius:.7g} {radius:.7g} 0 0 {bulge > 0:d} {x:.7g} {y:.7g}" if bulge else f"L{x:.7g} {y:.7g}")
    return "".join(steps) + "Z"


def write_svg(job: Job, path: Path, drawing: Drawing) -> None:
    """A named group for each class, with true arcs."""
    factor, unit = (1000, "mm") if drawing.scale.unit == "m" else (1, "")
    upright = drawing.to_true_size(factor)
    width, height = shapely.total_bounds(drawing.placed(upright))[2:]
    rings = draft(drawing.placed(Affine(1, 0, 0, 0, -1, height) @ upright)).rings
    picture = Element(
        "svg",
        xmlns="http://www.w3.org/2000/svg",
        width=f"{width:.7g}{unit}",
        height=f"{height:.7g}{unit}",
        viewBox=f"0 0 {width:.7g} {height:.7g}",
    )
    SubElement(picture, "metadata").text = job.provenance
    for label, caption in drawing.captions.items():
        code, _, colour = drawing.legend[label]
        # A hair of stroke hides the seams that anti-aliasing leaves between neighbours.
        group = SubElement(
            picture,
            "g",
            {
                "id": f"class{code}",
                "fill": colour,
                "fill-rule": "evenodd",
                "stroke": colour,
                "stroke-width": f"{min(width, height) / 5000:.3g}",
                "stroke-linejoin": "round",
            },
        )
        SubElement(group, "title").text = caption
        for i in np.flatnonzero(drawing.labels == label):
            SubElement(group, "path", d="".join(map(_path, rings[i])))
    ElementTree(picture).write(path, "utf-8", xml_declaration=True)

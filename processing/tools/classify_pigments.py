"""From a spectral image and a few samples to a pigment map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import Kind, Parameter, tool
from ..framework.methods import BASELINE_NETWORKS, PLAIN_METHODS

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Classify pigments",
    shared.PIGMENTS,
    shared.CUBE,
    shared.PIGMENT_SAMPLES,
    shared.CLASS_FIELD,
    Parameter(
        "method",
        Kind.CHOICE,
        "Method",
        "auto is the most accurate. The rest are the papers' baselines; cnn, lstm, hybridsn and ssrn need torch.",
        "auto",
        choices=(*PLAIN_METHODS, *BASELINE_NETWORKS),
    ),
    *shared.PIGMENT_MAP,
    *shared.TRAINING,
    shared.SEED,
    *shared.CUBE_OPTIONS,
    **shared.CLASS_FIGURES,
)
def classify_pigments(job: Job) -> dict[str, Any]:
    """Map pigments in a multispectral or hyperspectral image, from a few samples of each.

    The default keeps thin lines, allows for shade, dust and paint thickness, and marks as unknown what no sample shows.
    Samples may come from a painted reference board: save the model, and apply it to the mural.
    """
    from ..classify.pigments import map_pigments

    return map_pigments(job, job.method)

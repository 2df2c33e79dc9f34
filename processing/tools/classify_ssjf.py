"""The published network for multispectral murals."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import tool
from ..framework.methods import SSJF_ABLATIONS

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Classify pigments with SSJF",
    shared.PIGMENTS,
    shared.CUBE,
    shared.PIGMENT_SAMPLES,
    shared.CLASS_FIELD,
    shared.ablation(SSJF_ABLATIONS),
    *shared.PIGMENT_MAP,
    *shared.TRAINING,
    shared.SEED,
    *shared.CUBE_OPTIONS,
    **shared.CLASS_FIGURES,
)
def classify_ssjf(job: Job) -> dict[str, Any]:
    """Map pigments with the space-spectrum joint feature network: an LSTM on the spectrum, a CNN on its surroundings.

    It needs torch, and trains in a minute or two on a laptop. 'Classify pigments' is faster, and usually more accurate.
    """
    from ..classify.pigments import map_pigments

    return map_pigments(job, SSJF_ABLATIONS[job.ablation])

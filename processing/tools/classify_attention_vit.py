"""The published network for hyperspectral paintings."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..framework import parameters as shared
from ..framework.declaration import tool
from ..framework.methods import VIT_ABLATIONS

if TYPE_CHECKING:
    from ..framework.job import Job


@tool(
    "Classify pigments with attention and ViT",
    shared.PIGMENTS,
    shared.CUBE,
    shared.PIGMENT_SAMPLES,
    shared.CLASS_FIELD,
    shared.ablation(VIT_ABLATIONS),
    *shared.PIGMENT_MAP,
    *shared.TRAINING,
    shared.SEED,
    *shared.CUBE_OPTIONS,
    **shared.CLASS_FIGURES,
)
def classify_attention_vit(job: Job) -> dict[str, Any]:
    """Map pigments with a network of spectral attention, spatial attention and a vision transformer.

    It needs torch, and trains in a minute or two on a laptop. 'Classify pigments' is faster, and usually more accurate.
    """
    from ..classify.pigments import map_pigments

    return map_pigments(job, VIT_ABLATIONS[job.ablation])

"""The published network for hyperspectral paintings."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Results, tool
from ..framework.methods import VIT_ABLATIONS
from ..framework.options import PigmentMapOptions
from .classify_pigments import map_pigments, train_pigments

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..framework.job import Job


class _Options(PigmentMapOptions):
    samples: str = shared.PIGMENT_SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    ablation: str = shared.ablation(VIT_ABLATIONS)


def _train(options: _Options, images: Sequence[str], job: Job) -> Results:
    return train_pigments(VIT_ABLATIONS[options.ablation], options, images, job)


@tool("Classify pigments with attention and ViT", shared.PIGMENTS, _Options, _train, **shared.CLASS_FIGURES)
def classify_attention_vit(options: _Options, job: Job) -> Results:
    """Map pigments with a published neural network that uses spectral attention, spatial attention and a vision
    transformer (ViT).

    The networks must have been installed at set-up. Training takes a minute or two on a laptop. 'Classify pigments' is
    faster, and usually more accurate.
    """
    return map_pigments(VIT_ABLATIONS[options.ablation], options, job)

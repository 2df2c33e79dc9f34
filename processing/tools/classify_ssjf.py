"""The published network for multispectral murals."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..framework import parameters as shared
from ..framework.declaration import Results, tool
from ..framework.methods import SSJF_ABLATIONS
from ..framework.options import PigmentMapOptions
from .classify_pigments import map_pigments, train_pigments

if TYPE_CHECKING:
    from collections.abc import Sequence

    from ..framework.job import Job


class _Options(PigmentMapOptions):
    samples: str = shared.PIGMENT_SAMPLES
    class_field: str | None = shared.CLASS_FIELD
    ablation: str = shared.ablation(SSJF_ABLATIONS)


def _train(options: _Options, images: Sequence[str], job: Job) -> Results:
    return train_pigments(SSJF_ABLATIONS[options.ablation], options, images, job)


@tool("Classify pigments with SSJF", shared.PIGMENTS, _Options, _train, **shared.CLASS_FIGURES)
def classify_ssjf(options: _Options, job: Job) -> Results:
    """Map pigments with the published space-spectrum joint feature network (SSJF).

    It reads each pixel's spectrum with an LSTM, and its surroundings with a CNN. The networks must have been installed
    at set-up. Training takes a minute or two on a laptop. 'Classify pigments' is faster, and usually more accurate.
    """
    return map_pigments(SSJF_ABLATIONS[options.ablation], options, job)

"""Self-training: a few samples do not show how a class varies, so the pixels that a model is sure of teach it again."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from ..kernel import Array

SURE = 0.8
"""The probability above which a pixel is taken as labelled."""

Model = TypeVar("Model")


def self_train(
    model: Model, probabilities: Callable[[Model], Array], refit: Callable[[Model, Array], Model | None], rounds: int
) -> Model:
    """The `model` after at most so many `rounds`.

    `probabilities` gives a model's (classes, ...) for the unlabelled pixels. `refit` gets that model and its
    pseudo-labels (...), which are -1 where it is not sure, and gives the next model, or None to stop.
    """
    for _ in range(rounds):
        shares = probabilities(model)
        refitted = refit(model, np.where(shares.max(0) > SURE, shares.argmax(0), -1))
        if refitted is None:
            break
        model = refitted
    return model

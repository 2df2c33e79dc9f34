"""The papers' tables, on the user's own data: each method is trained and tested on the same repeated hold-outs."""

import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ...algorithms.classification.cross_validation import BLOCK, BUFFER, random_split, spatial_split
from ...algorithms.classification.metrics import agreement, confusion
from ...algorithms.classification.protocol import required
from ...algorithms.classification.registry import METHODS, PIGMENTS, Method
from ...algorithms.kernel import Array
from ..framework.declaration import wrong_value
from ..framework.extras import need_torch
from ..framework.messages import UserError, tr
from ..framework.options import NetworkOptions
from ..framework.progress import Progress
from ..vector.typed import typed_names
from .comparison_report import MEASURES
from .cross_validation import fitted_for_test
from .model_file import Model
from .train import network_settings
from .training_set import Samples


class Splits(NamedTuple):
    """Which samples train and which test in each repeat, and that in words."""

    parts: list[tuple[Array, Array]]
    how: str


class Trial(NamedTuple):
    """A method's confusion matrix and training time in each repeat, and the model of the last."""

    matrices: list[Array]
    seconds: list[float]
    model: Model

    @property
    def recall(self) -> Array:
        """Of each class, over all the repeats."""
        return agreement(np.sum(self.matrices, 0)).recall

    def row(self) -> dict[str, Any]:
        """The mean and the standard deviation of each of the `MEASURES`."""
        measured = np.array(list(map(_measures, self.matrices)))
        deviations = measured.std(0, ddof=int(len(measured) > 1))
        return {
            "method": self.model.method.name,
            **dict(zip(MEASURES, measured.mean(0).tolist(), strict=True)),
            **{f"{name}_sd": deviation for name, deviation in zip(MEASURES, deviations.tolist(), strict=True)},
            "training_seconds": float(np.mean(self.seconds)),
        }


def _measures(matrix: Array) -> list[float]:
    found, tested = agreement(matrix), matrix.sum(1) > 0
    means = (np.nan_to_num(part[tested]).mean() for part in (found.precision, found.recall, found.f1))
    return [found.overall, found.average, float(np.nan_to_num(found.kappa)), *means]


def chosen_methods(text: str) -> list[Method]:
    """From names with commas between, or `all`."""
    known = METHODS[PIGMENTS]
    names = list(dict.fromkeys(typed_names(",".join(text.lower().split()))))
    names = list(known) if names == ["all"] else names
    if not names or set(names) - set(known):
        raise wrong_value("methods", text, ", ".join(("all", *known)))
    methods = [known[name] for name in names]
    if any(method.needs_torch for method in methods):
        need_torch()
    return methods


def hold_out_splits(samples: Samples, at_random: bool, train_share: float, repeats: int, progress: Progress) -> Splits:
    """Of one image's samples: pixel by pixel `at_random`, or else by spatial blocks."""
    labels, places = samples.training.labels, required(samples.training.places)
    rng = np.random.default_rng(samples.training.seed)
    parts = [
        random_split(labels, train_share, rng) if at_random else spatial_split(places, labels, train_share, rng)
        for _ in range(repeats)
    ]
    tests = np.array([test for _, test in parts])
    if not tests.any(1).all():
        raise UserError("No sample is left to test on. Sample each class in several places that lie well apart.")
    if untested := set(labels) - set(labels[tests.any(0)]):
        progress.note(
            "These classes were sampled in one place only, and so are not tested: {names}.",
            names=", ".join(samples.legend[label].name for label in sorted(untested)),
        )
    return Splits(parts, _in_words(parts, at_random))


def _in_words(parts: list[tuple[Array, Array]], at_random: bool) -> str:
    how = (
        tr(
            "Sampled pixels were split at random, as in the papers. Neighbouring pixels are then used for both "
            "training and testing, so these figures flatter every method."
        )
        if at_random
        else tr(
            "Whole blocks of {block} pixels were held out, and test pixels within {buffer} of a training pixel were "
            "dropped.",
            block=BLOCK,
            buffer=BUFFER,
        )
    )
    train, test = np.mean(np.sum(parts, 2), 0)
    return f"{how} " + tr(
        "Mean ± standard deviation of {repeats} splits, with about {train:.0f} pixels to train on and {test:.0f} to "
        "test on. Nothing is marked unknown.",
        repeats=len(parts),
        train=train,
        test=test,
    )


def trial(
    method: Method, samples: Samples, splits: Splits, options: NetworkOptions, progress: Progress, until: float
) -> Trial:
    """Train and test a method on each split, after which the run is `until` done."""
    matrices, seconds = [], []
    ends = np.linspace(progress.reached, until, len(splits.parts) + 1)[1:]
    for repeat, (train, test) in enumerate(splits.parts):
        progress.stage(method.name, float(ends[repeat]))
        training = samples.training.where(train)
        if method.needs_torch:  # A network's spread comes as much from its first weights as from the split.
            training = replace(training, seed=training.seed + repeat, network=network_settings(options, progress))
        start = time.perf_counter()
        classifier = fitted_for_test(method, training)
        seconds.append(time.perf_counter() - start)
        tested = samples.training.where(test)
        matrices.append(confusion(tested.labels, classifier.predict(tested), len(samples.legend)))
    return Trial(matrices, seconds, Model(method, classifier, samples.legend, samples.input))

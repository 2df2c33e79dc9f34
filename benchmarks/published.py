"""The paper's two comparisons, on the yardstick's beams: colour features, and optimisers at equal cost."""

import time
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import rasterio
from bench import heading, row, scene, score
from danqing.algorithms.classification.svm import fit_svm
from danqing.algorithms.optimisation.population import Search
from danqing.algorithms.segmentation import superpixel_svm as published
from danqing.algorithms.segmentation.slic import search_slic

BUDGET, RUNS = 420, 10
FEATURES = {
    "RGB means": np.r_[0:3], "Lab means": np.r_[3:6], "YCbCr means": np.r_[6:9], "All 10 means": np.r_[0:10],
    "RGB moments": np.r_[0:3, 10:13, 20:23], "Means and deviations": np.r_[0:20], "All 30 moments": np.r_[0:30],
}  # fmt: skip


class Beam(NamedTuple):
    """Each superpixel's moments and its pixels of each true class; the sampled superpixels and their classes."""

    moments: np.ndarray
    truth: np.ndarray
    sampled: np.ndarray
    labels: np.ndarray

    def accuracy(self, found: np.ndarray) -> float:
        """Percent of pixels right."""
        return 100 * self.truth[np.arange(len(found)), found].sum() / self.truth.sum()

    def reduced(self) -> np.ndarray:
        """The principal components."""
        mean, axes = published.principal_axes(self.moments)
        return (self.moments - mean) @ axes


def described(folder: Path) -> Beam:
    """A scene, cut into superpixels."""
    with rasterio.open(folder / "ortho.tif") as source:
        channels = published.clean_channels(source.read(), valid := np.ones(source.shape, bool))
    superpixels, moments = published.superpixel_moments(
        channels, valid, *search_slic(published.lab_of(channels[:256, :256]), valid[:256, :256])
    )
    samples = gpd.read_file(folder / "samples.gpkg")
    truth = np.bincount(
        (superpixels * 9 + score.band(folder / "truth.tif")).ravel(), minlength=9 * len(moments)
    ).reshape(-1, 9)
    sampled = superpixels[tuple(rasterio.transform.rowcol(source.transform, samples.geometry.x, samples.geometry.y))]
    return Beam(moments, truth, sampled, samples["class"].to_numpy())


def at_random(search: Search) -> None:
    """What any optimiser has to beat."""
    for _ in search.rounds():
        search.judge(search.scattered())


def compare_features(beams: list[Beam]) -> None:
    """With C = 1 and gamma = 0.1, as in the paper, on features scaled to a mean variance of 1."""
    heading("Features", "Count", "Pixel accuracy")
    for name, columns in {**FEATURES, "30 moments, PCA": None}.items():
        accuracies = []
        for beam in beams:
            x = beam.reduced() if columns is None else beam.moments[:, columns]
            x = x / np.sqrt(x.var(0).mean())
            accuracies.append(beam.accuracy(fit_svm(x[beam.sampled], beam.labels, 1, 0.1).predict(x)[0]))
        row([name, x.shape[1], f"{np.mean(accuracies):.2f}"])


def compare_optimisers(beams: list[Beam]) -> None:
    """Each gets `BUDGET` evaluations. The last column is the least value found of a shifted Rastrigin function."""
    heading("Optimiser", "Validation", "Pixel accuracy", "Seconds", "Shifted Rastrigin")
    searches = {f"{name}_svm": run for name, run in {**published.SEARCHES, "random": at_random}.items()}
    for name, run in {**searches, "pso_rf": published.SEARCHES["pso"]}.items():
        found = defaultdict(list)
        for seed in range(RUNS if name in searches else len(beams)):
            beam = beams[seed % len(beams)]
            fit, box = published.tunable("svm" if name in searches else "forest", seed)
            x, start = beam.reduced() if name in searches else beam.moments, time.perf_counter()
            error = published.validation_error(fit, x[beam.sampled], beam.labels, seed)
            run(search := Search(error, *box, np.random.default_rng(seed), patience=100, budget=BUDGET))
            found["seconds"].append(time.perf_counter() - start)
            found["validation"].append(100 - 100 * search.least)
            found["pixels"].append(beam.accuracy(fit(x[beam.sampled], beam.labels, search.best).predict(x)[0]))
        for seed in range(100):
            rng = np.random.default_rng(seed)
            shift, low = rng.uniform(-4, 4, 2), np.full(2, -5.12)
            search = Search(
                lambda p, s=shift: np.sum((p - s) ** 2 + 10 - 10 * np.cos(2 * np.pi * (p - s))),
                low,
                -low,
                rng,
                patience=100,
                budget=BUDGET,
            )
            run(search)
            found["rastrigin"].append(search.least)
        spreads = (f"{np.mean(found[key]):.2f} ± {np.std(found[key]):.2f}" for key in ("validation", "pixels"))
        row([f"`{name}`", *spreads, f"{np.mean(found['seconds']):.1f}", f"{np.median(found['rastrigin']):.2f}"])


if __name__ == "__main__":
    beams = [described(scene(1)), described(scene(23, palette="faded"))]
    compare_features(beams)
    compare_optimisers(beams)

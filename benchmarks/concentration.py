"""Concentration and unmixing beside their peers. Name parts to run only those."""

import importlib
import time
import timeit
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import danqing
import numpy as np
import pandas as pd
from bench import DATA, WORK, heading, row, run_chosen
from danqing.algorithms.mixing.kubelka_munk import Paints, Surface, remission
from danqing.algorithms.mixing.unmixing import Unmixer
from danqing.processing.paint.concentration_file import ConcentrationModel
from scipy.optimize import nnls
from sklearn import pipeline, preprocessing, svm
from threadpoolctl import threadpool_limits

scenes, peers = map(importlib.import_module, ("spectral_scenes", "spectral_peers"))
MODEL, OUT, KREMER = WORK / "concentration.danqing", WORK / "predicted.csv", scenes.kremer
PAIRS = [*[("red ochre", "orpiment")] * 4, ("azurite", "orpiment"), ("cinnabar", "malachite"), ("indigo", "red lead")]


def ladder(seed: int, pair: tuple[str, str] = PAIRS[0]) -> Path:
    """The yardstick's ladder, with any two of its pigments."""
    numbers = dict(zip(("11274", "10700"), map(scenes.PIGMENTS.get, pair), strict=True))
    scenes.kremer = lambda number, wavelengths: KREMER(numbers[number], wavelengths)
    (folder := WORK / "ladder").mkdir(exist_ok=True)
    scenes.ladder(np.random.default_rng(seed), folder)
    return folder


def predicted(train: Path, test: Path, **options: str) -> tuple[pd.DataFrame, float]:
    """Through the two tools, with the seconds that training took."""
    start = time.perf_counter()
    danqing.train_concentration(input=train, model=MODEL, **options)
    seconds = time.perf_counter() - start
    danqing.map_concentration(input=test, model=MODEL, output=OUT)
    return pd.read_csv(OUT), seconds


def points(errors: np.ndarray) -> float:
    """RMSE, of those that got an answer."""
    return float(100 * np.sqrt(np.nanmean(np.square(errors))))


def ladders() -> None:
    """RMSE in points; in brackets the percent answered, and the percent within the 90% interval."""
    heading("Ladder", "Seed", "Best peer", "`auto`", "`boa_frnn`", "Its training, seconds")
    for seed, pair in zip((1, 11, 12, 13, 14, 15, 16), PAIRS, strict=True):
        folder, cells = ladder(seed, pair), []
        for method in ("auto", "boa_frnn"):
            found, seconds = predicted(folder / "train.csv", folder / "test.csv", method=method)
            within = found["concentration"].between(found["low_90"], found["high_90"]).mean()
            rmse = points(found["predicted"] - found["concentration"])
            cells.append(f"{rmse:.2f} ({100 * found['predicted'].notna().mean():.0f}, {100 * within:.0f})")
        row([", ".join(pair), seed, min(peers.ladder(folder).values()), *cells, f"{seconds:.0f}"])


def tints() -> None:
    """Each 50:50 tint, from the pure paint, the 10:90 tint and the white."""
    spectra, recipes = (next((DATA / "paint_mixtures").glob(f"*{name}.txt")) for name in ("data", "specifications"))
    table = pd.read_csv(spectra, sep="\t")
    lines = dict(line.split("\t") for line in recipes.read_text().splitlines())
    heading("Real tints", "Measured over", "RMSE", "Answered", "Within the 90% interval")
    for name, numbers in (("04 to 06, 09 to 14", (4, 5, 6, *range(9, 15))), ("Eosin lakes, 01 to 03", (1, 2, 3))):
        for grounds, endings in (
            ("Black and white", ("_b", "_ob", "_ow", "_w")),
            ("White", ("_ow",)),
            ("Black", ("_ob",)),
        ):
            rows = []
            for number in numbers:
                true = {
                    key: float(lines[key].split("|")[1].split("-")[0]) / 100
                    for key in (f"{number:02}{step}" for step in "ABC")
                }
                for file, keys in (("known.csv", ["07A", *list(true)[:2]]), ("asked.csv", list(true)[2:])):
                    some = table[table["Name"].isin([key + ending for key in keys for ending in endings])]
                    some.assign(concentration=[true.get(text[:3], 0) for text in some["Name"]]).to_csv(
                        WORK / file, index=False
                    )
                found = predicted(WORK / "known.csv", WORK / "asked.csv")[0]
                rows.append(found[found["Name"].str.contains("_o")].iloc[0])
            found = pd.DataFrame(rows)
            within = found["concentration"].between(found["low_90"], found["high_90"]).sum()
            row(
                [
                    name,
                    grounds,
                    f"{points(found['predicted'] - found['concentration']):.1f}",
                    f"{found['predicted'].count()} of {len(found)}",
                    within,
                ]
            )


def speed() -> None:
    """On a million spectra of 31 bands in memory. The peers have one thread, so ours are given with one and two."""
    folder, rng = ladder(1), np.random.default_rng(0)
    train, test = (pd.read_csv(folder / name).to_numpy() for name in ("train.csv", "test.csv"))
    danqing.train_concentration(input=folder / "train.csv", model=MODEL)
    peer = pipeline.make_pipeline(preprocessing.StandardScaler(), svm.SVR(C=10, gamma=0.01, epsilon=0.005))
    peer.fit(train[:, 1:], train[:, 0])
    pixels = test[rng.integers(len(test), size=10**6), 1:].astype(np.float32)
    constants = remission(
        np.array([KREMER(number, np.arange(400, 701, 10))[0] for number in list(scenes.PIGMENTS.values())[:8]], float)
    )
    paints = Paints(constants, np.ones_like(constants), Surface())
    true = rng.dirichlet([1, 1, 1], 10**6)
    true = rng.permuted(np.pad(true, ((0, 0), (0, 5))), axis=1)
    mixtures = (paints.reflectance(true, constants[:0]) + rng.normal(0, 0.002, (10**6, 31))).astype(np.float32)

    def one_by_one() -> np.ndarray:
        return np.array([nnls(constants.T, ratios)[0] for ratios in remission(mixtures.astype(float))])

    heading("1 MP of 31 bands", "Peer, seconds", "Ours, one core", "Ours, two cores")
    for name, theirs, function, spectra in (
        (
            "Concentration, against SVR",
            lambda: peer.predict(pixels),
            ConcentrationModel.load(str(MODEL)).fitted.estimator(),
            pixels,
        ),
        ("Unmixing 8 pigments, against `nnls`", one_by_one, Unmixer(paints, constants[:0], 3), mixtures),
    ):
        chunks = [np.ascontiguousarray(part.T) for part in np.split(spectra, 8)]
        seconds = [timeit.timeit(theirs, number=1)]
        for threads in (1, 2):
            with ThreadPoolExecutor(threads) as pool, threadpool_limits(1):
                seconds.append(
                    min(timeit.repeat(lambda f=function, c=chunks, p=pool: list(p.map(f, c)), number=1, repeat=3))
                )
        row([name, *np.round(seconds, 2)])
    ours = Unmixer(paints, constants[:0], 3)(mixtures[:9999].T)[:8].T
    theirs = np.array([nnls(constants.T, ratios)[0] for ratios in remission(mixtures[:9999].astype(float))])
    theirs /= theirs.sum(1, keepdims=True)
    print(f"\nShares' RMSE: ours {points(ours - true[:9999]):.2f}, nnls {points(theirs - true[:9999]):.2f}")


if __name__ == "__main__":
    run_chosen(ladders, tints, speed)

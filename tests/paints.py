"""Made-up pigments with the shapes of real ones, and murals, boards and ladders painted with them."""

from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from cubes import waves, write_cube
from scenes import on_map, write_layer
from scipy import ndimage
from scipy.special import expit

BANDS, VISIBLE = np.linspace(400, 940, 19), np.arange(400, 701, 10)
PIGMENTS = ["azurite", "malachite", "cinnabar", "red lead", "orpiment", "ink", "chalk", "violet"]


def spectra(nm):
    def bump(centre, width):
        return np.exp(-(((nm - centre) / width) ** 2))

    return np.array(
        [
            0.06 + 0.3 * bump(460, 60) + 0.1 * expit((nm - 900) / 40),
            0.07 + 0.35 * bump(530, 65),
            0.06 + 0.7 * expit((nm - 610) / 14),
            0.07 + 0.75 * expit((nm - 575) / 16),
            0.08 + 0.7 * expit((nm - 500) / 20),
            0.04 + 0 * nm,
            0.85 - 0.1 * bump(380, 60),
            0.08 + 0.25 * bump(430, 40) + 0.5 * expit((nm - 700) / 25),
        ]
    )


def spots(name, truth, classes, rng):
    pure = ndimage.minimum_filter(truth, 5) == ndimage.maximum_filter(truth, 5)
    chosen = np.concatenate([rng.choice(np.flatnonzero(pure & (truth == k)), 8) for k in range(classes)])
    rows, columns = np.unravel_index(chosen, truth.shape)
    boxes, labels = on_map(shapely.box(columns - 1, rows - 1, columns + 2, rows + 2)), truth[rows, columns]
    return write_layer(name, boxes, name=np.array(PIGMENTS)[labels], **{"class": labels})


def mural(seed, nm=BANDS, shape=(140, 200), noise=0.01, shade=0.15):
    """A cube, its truth and samples. Ink lines are two pixels wide, and the violet disc has no sample."""
    rng = np.random.default_rng(seed)
    truth = np.kron(np.resize(rng.permutation(7), (shape[0] // 20, shape[1] // 20)), np.ones((20, 20), int))
    truth[9::40], truth[10::40] = 5, 5
    truth[np.hypot(*(np.indices(shape).T - (70, 100)).T) < 14] = 7
    paint = spectra(nm).T[:, truth] ** np.exp(0.1 * waves(rng, shape, 6))
    dust = (0.06 + 0.04 * waves(rng, shape, 12)).clip(0)
    cube = (paint * (1 - dust) + 0.35 * dust) * np.exp(shade * waves(rng, shape, 25)) * 0.9
    cube = ndimage.gaussian_filter(cube, 0.55, axes=(1, 2)) + rng.normal(0, noise, cube.shape)
    return write_cube(f"mural{seed}.tif", cube.astype("f4"), nm), truth, spots(f"spots{seed}.gpkg", truth, 7, rng)


def board(nm=BANDS, noise=0.003):
    """Clean swatches of the seven sampled pigments, with one polygon on each."""
    truth = np.arange(7).repeat(20)[None].repeat(20, 0)
    cube = spectra(nm).T[:, truth] + np.random.default_rng(0).normal(0, noise, (len(nm), *truth.shape))
    boxes = on_map(shapely.box(20 * np.arange(7) + 3, 3, 20 * np.arange(7) + 17, 17))
    samples = write_layer("board.gpkg", boxes, name=PIGMENTS[:7], **{"class": range(7)})
    return write_cube("board.tif", cube.astype("f4"), nm), samples


def mixed(pigments, shares, scattering=None, ground=None, nm=VISIBLE):
    """Two-constant Kubelka-Munk, written out apart from the product's own."""
    pure = spectra(nm)[[PIGMENTS.index(name) for name in pigments]]
    s = np.outer(np.ones(len(pure)) if scattering is None else scattering, np.ones(len(nm)))
    a = 1 + (shares @ (s * (1 - pure) ** 2 / (2 * pure))) / (shares @ s)
    b = np.sqrt(a * a - 1)
    if ground is None:
        return a - b
    through = b / np.tanh(b * (shares @ s))
    return (1 - ground * (a - through)) / (a - ground + through)


def measured(rng, values):
    gain, offset = rng.normal(1, 0.015, (len(values), 1)), rng.normal(0, 0.002, (len(values), 1))
    return values * gain + offset + rng.normal(0, 0.001, values.shape)


def table(path, values, nm=VISIBLE, **fields):
    pd.concat([pd.DataFrame(fields), pd.DataFrame(values.round(5), columns=nm)], axis=1).to_csv(path, index=False)
    return Path(path)


def ladder(path, steps, repeats, seed):
    rng, share = np.random.default_rng(seed), np.linspace(0, 1, steps).repeat(repeats).round(2)
    true = (share + rng.normal(0, 0.004, share.shape) * (share % 1 > 0)).clip(0, 1)
    values = measured(rng, mixed(["malachite", "orpiment"], np.c_[true, 1 - true], [0.6, 1]))
    return table(path, values, concentration=share)

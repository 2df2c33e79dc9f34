"""Accuracy of `segment_painting` without samples, with each class matched to one true class.

The labelled photographs are split by turns: the first, third and so on were used for tuning, and the rest were not.
"""

import importlib
import tempfile
from collections.abc import Iterator
from pathlib import Path

import danqing
import numpy as np
from bench import DATA, heading, row, scene, score
from PIL import Image
from scipy.optimize import linear_sum_assignment

real_photos = importlib.import_module("real_photos")


def matched(picture: Path, truth: np.ndarray) -> tuple[float, ...]:
    """Percent of pixels right and mean IoU under the best one-to-one match, the classes found and the true ones."""
    with tempfile.TemporaryDirectory() as folder:
        danqing.segment_painting(input=picture, output=Path(folder, "classes.tif"))
        found = score.band(Path(folder, "classes.tif"))
    known = truth > 0
    confusion = np.zeros((found.max() + 1, truth.max()))
    np.add.at(confusion, (found[known], truth[known] - 1), 1)
    overlaps = confusion / (confusion.sum(0) + confusion.sum(1, keepdims=True) - confusion)
    right = confusion[linear_sum_assignment(confusion, maximize=True)].sum() / known.sum()
    iou = overlaps[linear_sum_assignment(overlaps, maximize=True)].sum() / truth.max()
    return 100 * right, 100 * iou, len(np.unique(found)), truth.max()


def photographs() -> Iterator[tuple[float, ...]]:
    """The scores of each labelled photograph."""
    with tempfile.TemporaryDirectory() as folder:
        for rgb, truth in real_photos.pictures(DATA / "labelled" / "colours"):
            Image.fromarray(rgb).save(Path(folder, "photo.png"))
            yield matched(Path(folder, "photo.png"), truth)


def main() -> None:
    """Print the table."""
    heading("Without samples", "Accuracy", "Mean IoU", "Classes", "True classes")
    real = list(photographs())
    beams = [scene(41), scene(42, palette="faded"), scene(43, palette="vivid"), scene(44, palette="dark")]
    simulated = [matched(beam / "ortho.tif", score.band(beam / "truth.tif")) for beam in beams]
    sets = {"Photographs, tuned on": real[::2], "Photographs, held out": real[1::2], "Beams, held out": simulated}
    for name, scores in sets.items():
        row([name, *(f"{mean:.1f}" for mean in np.mean(scores, 0))])


if __name__ == "__main__":
    main()

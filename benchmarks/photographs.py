"""The default on real photographs that people labelled, and what it does with unsampled paint and other light.

Parts: labelled, filter_bank, unknown, other_light, speed. Even-numbered pictures were used in tuning, and odd ones not.
"""

import os
import sys
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import rasterio
from bench import DATA, WORK, YARDSTICK, heading, ours, row, run_chosen, scene, score, timed
from PIL import Image

real_photos = __import__("real_photos")
UNKNOWN = 254
PHOTO, SAMPLES, CLASSES = (WORK / name for name in ("photo.png", "clicks.gpkg", "classes.tif"))
FOREST = """
import sys, numpy as np, geopandas as gpd, rasterio, real_photos
clicks = gpd.read_file(sys.argv[2])
points = np.c_[-clicks.geometry.y, clicks.geometry.x, clicks["class"]].astype(int)
real_photos.forest(rasterio.open(sys.argv[1]).read().transpose(1, 2, 0), points)
"""


def write_clicks(points: np.ndarray) -> None:
    """Rows of (row, column, class), for a picture with no place."""
    places = gpd.points_from_xy(points[:, 1] + 0.5, -points[:, 0] - 0.5)
    gpd.GeoDataFrame({"class": points[:, 2]}, geometry=places).to_file(SAMPLES)


def _figures(rgb: np.ndarray, truth: np.ndarray) -> tuple[float, ...]:
    Image.fromarray(rgb).save(PHOTO)
    write_clicks(real_photos.clicks(truth))
    results = danqing.segment_painting(input=PHOTO, samples=SAMPLES, output=CLASSES, report=WORK / "report.html")
    right, overlap = real_photos.scores(score.band(CLASSES), truth)
    stated, low, high = (100 * results[name] for name in ("overall_accuracy", "accuracy_low", "accuracy_high"))
    return right, overlap, abs(stated - right), 100 * (low <= right <= high), high - low


def labelled() -> None:
    """The sets that the command line names, or colours and façades."""
    heading("Set", "Pictures", "Accuracy", "Mean IoU", "Stated accuracy is off by", "Interval holds, %", "Its width")
    for name in [name for name in ("cracks", "hairlines") if name in sys.argv] or ("colours", "facades"):
        found = np.array([_figures(*picture) for picture in real_photos.pictures(DATA / "labelled" / name)])
        for part, figures in (("all", found), ("odd", found[1::2])):
            row([name, f"{part} {len(figures)}", *(f"{mean:.1f}" for mean in figures.mean(0))])


def filter_bank() -> None:
    """As on a computer without the weights."""
    os.environ["DANQING_WEIGHTS"] = str(WORK / "no weights")
    labelled()
    del os.environ["DANQING_WEIGHTS"]


def _beams() -> dict[str, Path]:
    return {f"Seed {seed} {kind}": scene(seed, palette=kind) for seed, kind in ((41, ""), (42, "faded"), (43, "vivid"))}


def unknown() -> None:
    """Each paint is left unsampled in turn."""
    heading("Beam", "Unsampled paint that is unknown: mean, %", "Least, %", "Other paint that is unknown, %")
    for name, beam in _beams().items():
        clicks, truth, found = gpd.read_file(beam / "samples.gpkg"), score.band(beam / "truth.tif"), []
        for code in clicks["class"].unique():
            danqing.segment_painting(input=beam / "ortho.tif", samples=clicks[clicks["class"] != code], output=CLASSES)
            marked = score.band(CLASSES) == UNKNOWN
            found.append((100 * marked[truth == code].mean(), 100 * marked[truth != code].mean()))
        own, others = np.transpose(found)
        row([name, f"{own.mean():.1f}", f"{own.min():.1f}", f"{others.mean():.2f}"])


def other_light() -> None:
    """A model on its own beam under gains of 1.5, 1 and 0.5, and on two carvings."""
    heading("Beam", "Right, %", "Under the gains, %", "Carvings marked unknown, %")
    model = WORK / "beam.danqing"
    for name, beam in _beams().items():
        danqing.segment_painting(input=beam / "ortho.tif", samples=beam / "samples.gpkg", output=CLASSES, model=model)
        cells = [score.accuracy(CLASSES, beam / "truth.tif")]
        with rasterio.open(beam / "ortho.tif") as source:
            cast = source.read((1, 2, 3)).transpose(1, 2, 0) * (1.5, 1, 0.5)
        Image.fromarray(cast.clip(0, 255).astype(np.uint8)).save(PHOTO)
        danqing.apply_model(input=PHOTO, model=model, output=CLASSES)
        cells.append(score.accuracy(CLASSES, beam / "truth.tif"))
        for carving in sorted(DATA.glob("photos/feilaifeng*")):
            danqing.apply_model(input=carving, model=model, output=CLASSES)
            cells.append(100 * (score.band(CLASSES) == UNKNOWN).mean())
        row([name, f"{cells[0]:.2f}", f"{cells[1]:.2f}", f"{np.mean(cells[2:]):.0f}"])


def speed() -> None:
    """A façade enlarged to 24 MP, whole process. The forest writes nothing."""
    rgb, truth = list(real_photos.pictures(DATA / "labelled" / "facades"))[1]
    factor = (24e6 / truth.size) ** 0.5
    large = WORK / "facade.tif"
    Image.fromarray(rgb).resize([round(side * factor) for side in truth.shape[::-1]], Image.Resampling.BICUBIC).save(
        large
    )
    write_clicks(((real_photos.clicks(truth) + np.array((0.5, 0.5, 0))) * (factor, factor, 1)).astype(int))
    heading("24 MP", "Seconds", "GB")
    seconds, memory = timed(*ours("segment_painting", input=large, samples=SAMPLES, output=CLASSES))
    small = np.array(Image.open(CLASSES).resize(truth.shape[::-1], Image.Resampling.NEAREST))
    row(
        [
            f"`auto` with the network (mean IoU {real_photos.scores(small, truth)[1]:.1f})",
            f"{seconds:.0f}",
            f"{memory:.2f}",
        ]
    )
    seconds, memory = timed("env", f"PYTHONPATH={YARDSTICK}", sys.executable, "-B", "-c", FOREST, large, SAMPLES)
    row(["Filter bank and forest", f"{seconds:.0f}", f"{memory:.2f}"])


if __name__ == "__main__":
    run_chosen(labelled, filter_bank, unknown, other_light, speed)

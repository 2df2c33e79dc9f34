"""How well and how quickly `outline_object` outlines objects that no tuning saw.

`clicks` times the workbench's calls, in under a minute. `overlaps` and `sizes` take several minutes each.
"""

import time
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from unittest.mock import patch

import danqing
import geopandas as gpd
import numpy as np
import rasterio
import shapely
from bench import DATA, WORK, heading, row, run_chosen
from danqing.algorithms.demo_beam import LOSS, draw_beam
from danqing.processing.objects import outlining
from PIL import Image
from rasterio import features
from scipy import ndimage
from skimage import measure

PLACE = rasterio.Affine(1, 0, 0, 0, -1, 0)
Scene = tuple[np.ndarray, list[np.ndarray]]
Mark = tuple[shapely.Geometry, str]


def _some(labels: np.ndarray, count: int, least: int) -> list[np.ndarray]:
    """Connected regions at random, of at least so many pixels, that are not mere lines."""
    regions = measure.label(labels, connectivity=1)
    sizes = np.bincount(regions.ravel())
    order = np.random.default_rng(31).permutation(np.flatnonzero((sizes >= least) & (sizes < labels.size / 3)))
    masks = (regions == region for region in order if region)
    return [mask for mask in masks if ndimage.binary_erosion(mask, iterations=2).sum() > 0.2 * mask.sum()][:count]


def _noise(random: np.random.Generator, shape: tuple[int, ...], scale: float) -> np.ndarray:
    field = ndimage.gaussian_filter(random.normal(size=shape), scale)
    return field / field.std()


def _labelled() -> Iterator[Scene]:
    for path in sorted((DATA / "labelled/colours/images").iterdir())[3::4]:
        labels = np.array(Image.open(DATA / "labelled/colours/labels" / path.name))
        yield np.array(Image.open(path).convert("RGB")), _some(labels, 4, 100)


def _losses() -> Iterator[Scene]:
    """As the yardstick's `two_dates.py` draws them on real photographs, but up to 80 pixels across."""
    for seed, name in enumerate(("kunning_palace_plafond1000.jpg", "feilaifeng_wenshu1000.jpg"), 31):
        random, light = (
            np.random.default_rng(seed),
            (np.array(Image.open(DATA / "photos" / name))[:640, :640] / 255) ** 2.2,
        )
        shape = light.shape[:2]
        places, lost, ragged = np.indices(shape), np.zeros(shape, bool), _noise(random, shape, 2.5)
        for radius in np.exp(random.uniform(np.log(3), np.log(40), 14)):
            lost |= np.hypot(*(places - random.uniform(50, 590, (2, 1, 1)))) < radius * (1 + 0.25 * ragged)
        shade = ndimage.gaussian_filter(light.mean(-1), 40) / light.mean() * (1 + 0.12 * _noise(random, shape, 1))
        light[lost] = np.outer(shade[lost], (0.3, 0.23, 0.16))
        rgb = 255 * ndimage.gaussian_filter(light.clip(0, 1), (0.6, 0.6, 0)) ** (1 / 2.2)
        yield random.normal(rgb, 2.5).clip(0, 255).astype(np.uint8), _some(lost, 8, 30)


def _beam(losses: bool) -> Iterator[Scene]:
    beam = draw_beam(1200, 400, seed=31)
    truth = beam.truth[:, :700]
    yield (
        beam.rgb.transpose(1, 2, 0)[:, :700],
        _some(truth == LOSS if losses else (truth + 1) * (truth != LOSS), 10, 30),
    )


def _outlined(path: Path, marks: list[Mark], **values: object) -> shapely.Geometry:
    """In pixels."""
    shapes = gpd.GeoSeries([shape for shape, _ in marks]).scale(1, -1, origin=(0, 0))
    samples = gpd.GeoDataFrame({"name": [name for _, name in marks], "object": 1}, geometry=shapes)
    danqing.outline_object(input=path, samples=samples, output=WORK / "object.gpkg", **values)
    return gpd.read_file(WORK / "object.gpkg").scale(1, -1, origin=(0, 0)).union_all()


def _covered(path: Path, marks: list[Mark], shape: tuple[int, ...], refined: bool) -> np.ndarray:
    with ExitStack() as stack:
        if not refined:
            stack.enter_context(patch.object(outlining, "by_colour", lambda logits, *_: logits))
            stack.enter_context(patch.object(outlining, "on_edge", lambda ring, *_: ring))
        area = _outlined(path, marks)
    return np.zeros(shape, bool) if area.is_empty else features.rasterize([area], shape) > 0


def _next_click(found: np.ndarray, truth: np.ndarray) -> Mark:
    """In the middle of the largest mistake, as is usual in scoring interactive segmentation."""
    depths = np.array([ndimage.distance_transform_edt(np.pad(wrong, 1)) for wrong in (truth & ~found, found & ~truth)])
    kind, y, x = np.unravel_index(depths.argmax(), depths.shape)
    return shapely.Point(max(x - 0.5, 0), max(y - 0.5, 0)), ("object", "outside")[kind]


def _overlaps(path: Path, truth: np.ndarray) -> list[list[float]]:
    """After one, two and three clicks and with a box: with the fitting of the edge, and without it."""

    def scored(marks: list[Mark]) -> tuple[np.ndarray, list[float]]:
        masks = [_covered(path, marks, truth.shape, refined) for refined in (True, False)]
        return masks[0], [100 * (mask & truth).sum() / (mask | truth).sum() for mask in masks]

    found, clicks, overlaps = np.zeros_like(truth), [], []
    for _ in range(3):
        if (found != truth).any():
            clicks.append(_next_click(found, truth))
        found, pair = scored(clicks)
        overlaps.append(pair)
    rows, columns = np.nonzero(truth)
    box = shapely.box(columns.min(), rows.min(), columns.max() + 1, rows.max() + 1)
    return [*overlaps, scored([(box, "object")])[1]]


def overlaps() -> None:
    """Mean IoU in percent, and in brackets that of the network's own edge."""
    heading("Objects", "Number", "1 click", "2 clicks", "3 clicks", "A box")
    sets = {
        "Coloured objects": _labelled(),
        "Losses": _losses(),
        "Beam, losses": _beam(True),
        "Beam, paints": _beam(False),
    }
    for name, scenes in sets.items():
        found = []
        for rgb, objects in scenes:
            Image.fromarray(rgb).save(WORK / "photo.png")
            found += [_overlaps(WORK / "photo.png", truth) for truth in objects]
        row([name, len(found), *(f"{ours:.0f} ({plain:.0f})" for ours, plain in np.mean(found, 0))])


@cache
def _wall() -> tuple[Path, dict[int, list[shapely.Geometry]]]:
    """A real ceiling mirrored to 100 MP, and the ragged losses that are drawn on it, by their width in pixels."""
    random, photo = np.random.default_rng(31), np.array(Image.open(DATA / "photos/kunning_palace_plafond1000.jpg"))
    rgb = np.pad(photo, ((0, 10_000 - len(photo)), (0, 9000), (0, 0)), "symmetric")
    angles, waves = np.linspace(0, 2 * np.pi, 720, endpoint=False), np.arange(2, 40)[:, None]
    losses = dict[int, list[shapely.Geometry]]()
    for width, y in ((20, 1000), (200, 3000), (2000, 7000)):
        for x in (1900, 5100, 8200):
            radii = (
                width
                / 2
                * (1 + (0.25 / waves**1.3 * np.sin(waves * angles + random.uniform(0, 7, waves.shape))).sum(0))
            )
            loss = shapely.Polygon(np.c_[x + radii * np.cos(angles), y + radii * np.sin(angles)])
            part = rgb[y - width : y + width, max(x - width, 0) : x + width]
            corner = rasterio.Affine.translation(max(x - width, 0), y - width)
            inside = features.rasterize([loss], part.shape[:2], transform=corner, dtype="uint8") > 0
            part[inside] = np.add((172, 150, 122), random.normal(0, 6, (inside.sum(), 1)))
            losses.setdefault(width, []).append(loss)
    profile = {"tiled": True, "compress": "deflate", "zlevel": 1, "transform": PLACE}
    with rasterio.open(WORK / "wall.tif", "w", "GTiff", 10_000, 10_000, 3, dtype="uint8", **profile) as target:
        target.write(rgb.transpose(2, 0, 1))
    return WORK / "wall.tif", losses


def sizes() -> None:
    """One click on small and large losses in one picture of 100 MP."""
    path, losses = _wall()
    heading("Width in pixels", "IoU of each", "Mean distance from the true edge, in pixels")
    for width, shapes in losses.items():
        pairs = [(loss, _outlined(path, [(loss.centroid, "loss")])) for loss in shapes]
        shares = (f"{100 * (loss & found).area / (loss | found).area:.1f}" for loss, found in pairs)
        row([width, ", ".join(shares), ", ".join(f"{(loss ^ found).area / loss.length:.2f}" for loss, found in pairs)])


def clicks() -> None:
    """Whole calls in a warm process, as the workbench makes them."""
    path, losses = _wall()
    heading("Loss", "View", "Preparing, s", "Clicks 1, 2 and 3, s")
    for width, side in ((20, 300), (200, 1500), (2000, 6000)):
        x, y = losses[width][1].centroid.coords[0]
        values = {"input": path, "view": (x - side / 2, x + side / 2, -y - side / 2, -y + side / 2)}
        places = [(x, -y), (x + width / 4, -y), (x - width, -y)]
        marks = gpd.GeoDataFrame({"name": ["loss", "loss", "outside"], "object": 1}, geometry=shapely.points(places))
        times = []
        for count in range(4):
            if count:
                (samples := WORK / "clicks.geojson").write_text(marks[:count].to_json())
            start = time.perf_counter()
            danqing.outline_object(**values, samples=samples if count else None, output=WORK / "object.geojson")
            times.append(time.perf_counter() - start)
        row([width, side, f"{times[0]:.1f}", ", ".join(f"{seconds:.2f}" for seconds in times[1:])])


if __name__ == "__main__":
    run_chosen(clicks, overlaps, sizes)

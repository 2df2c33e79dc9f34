"""Inputs of any size for timing, from the demo beam or any photograph. They are written to the current folder."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import rasterio
import shapely
from danqing.algorithms.colour.colorimetry import science
from danqing.algorithms.demo_beam import draw_beam
from danqing.processing.framework.workspace import Workspace
from danqing.processing.spectra.library import read_library
from danqing.processing.spectra.swatches import on_bands
from PIL import Image
from scipy.cluster.vq import kmeans2

CRS, PLACE = "EPSG:4543", rasterio.Affine(0.001, 0, 573200, 0, -0.001, 2781900)
CHART = (0, 0, 120, 80)
"""The pixels of a colour chart in every scene's corner."""
Clicks = tuple[np.ndarray, np.ndarray, np.ndarray]
"""Rows, columns and classes."""


def write_layer(name: str, shapes: Any, /, **fields: Any) -> str:
    """From geometries in pixels."""
    placed = gpd.GeoSeries(shapes, crs=CRS).affine_transform(PLACE.to_shapely())
    gpd.GeoDataFrame(fields, geometry=placed).to_file(name)
    return name


def _mirrored(values: np.ndarray, width: int, height: int) -> np.ndarray:
    cut = values[..., :height, :width]
    more = [(0, 0)] * (cut.ndim - 2) + [(0, height - cut.shape[-2]), (0, width - cut.shape[-1])]
    return np.pad(cut, more, "symmetric")


def _checker(wavelengths: np.ndarray) -> np.ndarray:
    """The spectra (24, bands) of a ColorChecker."""
    patches = science().SDS_COLOURCHECKERS["BabelColor Average"].values()
    return np.stack([np.interp(wavelengths, patch.wavelengths, patch.values) for patch in patches])


def _chart(wavelengths: np.ndarray) -> np.ndarray:
    return _checker(wavelengths).T.reshape(-1, 4, 6).repeat(20, 1).repeat(20, 2)


def _clustered(rgb: np.ndarray) -> Clicks:
    """Fifteen random pixels of each of a photograph's eight main colours."""
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(0, rgb.shape[1:], (5000, 2)).T
    paints = kmeans2(rgb[:, rows, columns].T.astype(float), 8, 50, minit="++", rng=rng)[1]
    picked = np.concatenate([np.flatnonzero(paints == paint)[:15] for paint in range(8)])
    return rows[picked], columns[picked], paints[picked]


def _write_samples(clicks: Clicks) -> None:
    """samples.gpkg has all the classes. In damage.gpkg the last of them is a loss, and the others are sound."""
    rows, columns, classes = (part[(clicks[0] >= CHART[3]) | (clicks[1] >= CHART[2])] for part in clicks)
    points = shapely.points(columns + 0.5, rows + 0.5)
    write_layer("samples.gpkg", points, **{"class": classes + 1})
    write_layer("damage.gpkg", points, name=np.where(classes == classes.max(), "loss", "sound"))
    write_layer("click.gpkg", points[-1:], name=["loss"])
    write_layer("chart.gpkg", [shapely.box(*CHART)])


def write_photograph(photograph: Path | None, width: int, height: int) -> None:
    """photo.tif, mirrored to size, with its samples; and later.tif, which is a little shifted and has new losses."""
    if photograph:
        rgb = np.moveaxis(np.asarray(Image.open(photograph).convert("RGB")), -1, 0)[:, :height, :width]
        _write_samples(_clustered(rgb))
    else:
        beam = draw_beam(min(width, 4800))
        rgb = beam.rgb
        _write_samples(beam.clicks())
    rgb = _mirrored(rgb, width, height)
    rgb[:, : CHART[3], : CHART[2]] = 255 * _chart(np.array([610, 545, 460])) ** (1 / 2.2)
    later = np.roll(rgb, (2, 3), (1, 2)) ^ np.random.default_rng(0).integers(0, 4, rgb.shape, np.uint8)
    later[:, *np.ix_(np.arange(height) % 300 > 275, np.arange(width) % 400 > 370)] = 225
    for name, values in (("photo.tif", rgb), ("later.tif", later)):
        options = {"tiled": True, "compress": "deflate", "photometric": "rgb"}
        with rasterio.open(name, "w", "GTiff", width, height, 3, CRS, PLACE, "uint8", **options) as target:
            target.write(values)


def write_envi(name: str, reflectance: np.ndarray, wavelengths: np.ndarray) -> None:
    """As BIL of whole numbers, as line scanners give it."""
    count, height, width = reflectance.shape
    with rasterio.open(name, "w", "ENVI", width, height, count, CRS, PLACE, "int16", interleave="bil") as target:
        target.write((10_000 * reflectance).astype("int16"))
    with Path(name).with_suffix(".hdr").open("a") as header:
        header.write(f"reflectance scale factor = 10000\nwavelength = {{{', '.join(map(str, wavelengths))}}}\n")


def write_cube(library: Path | None, width: int, height: int, bands: int) -> Path:
    """cube.bil, the demo beam in spectra of a library, with its samples and ladder.csv. Gives that library."""
    rng, wavelengths, beam = np.random.default_rng(0), np.linspace(410, 730, bands), draw_beam(min(width, 4800))
    if not library:
        names = pd.Index([f"patch {letter}" for letter in "abcdefghijklmnopqrstuvwx"], name="name")
        pd.DataFrame(_checker(wavelengths), names, wavelengths).to_csv(library := Path("library.csv").absolute())
    known = on_bands(read_library(str(library), Workspace()), wavelengths).astype(np.float32)
    paints = rng.permutation(known[np.isfinite(known).all(1)])
    light = 0.85 + 0.1 * np.sin(np.arange(width, dtype=np.float32) / 90)
    values = paints.T[:, _mirrored(beam.truth, width, height).astype(int) % len(paints)] * light
    values[:, : CHART[3], : CHART[2]] = _chart(wavelengths)
    for band in values:
        band += 0.01 * rng.standard_normal(band.shape, np.float32)
    write_envi("cube.bil", values, wavelengths)
    _write_samples(beam.clicks())
    write_layer("panel.gpkg", [shapely.box(4, 64, 16, 76)])
    shares = np.linspace(0, 1, 11).repeat(5)[:, None]
    steps = paints[0] ** shares * paints[1] ** (1 - shares) + rng.normal(0, 0.002, (len(shares), bands))
    pd.DataFrame(steps, pd.Index(shares[:, 0], name="concentration"), wavelengths).to_csv("ladder.csv")
    return library

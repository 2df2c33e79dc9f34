"""Small files for the tests."""

from functools import cached_property
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from danqing.algorithms.demo_beam import PAINTS
from rasterio import Affine
from scipy import ndimage

ROOT = Path(__file__).resolve().parent.parent
CRS, PLACE = "EPSG:4543", Affine(0.001, 0, 573200, 0, -0.001, 2781900)
NAMES = np.array(list(PAINTS))


def write_raster(path, values, crs=CRS, transform=PLACE, driver="GTiff", **options):
    values = values[None] if values.ndim == 2 else values
    count, height, width = values.shape
    with rasterio.open(path, "w", driver, width, height, count, crs, transform, values.dtype, **options) as target:
        target.write(values)
    return path


def write_layer(path, geometries, crs=CRS, layer=None, **fields):
    frame = gpd.GeoDataFrame(fields, geometry=list(geometries), crs=crs)
    if crs:
        frame.to_file(path, layer=layer)
    else:
        with pytest.warns(UserWarning, match="crs"):
            frame.to_file(path)
    return path


def on_map(geometries, transform=PLACE):
    """Geometries from pixel coordinates."""
    return gpd.GeoSeries(list(geometries)).affine_transform(transform.to_shapely()).to_numpy()


def band(path):
    with rasterio.open(path) as source:
        return source.read(1)


def hatches(path):
    """The filled areas of a DXF as GDAL reads them, by layer."""
    pyogrio.set_gdal_config_options({"DXF_ENCODING": "UTF-8", "OGR_ARC_STEPSIZE": "0.5"})
    frame = gpd.read_file(path)
    frame = frame[frame["Layer"].str.endswith("_HATCH")]
    return frame.area.groupby(frame["Layer"].str.removesuffix("_HATCH")).sum()


def refused(tool, match, /, **values):
    """The tool must raise one message, and leave the folder as it was."""
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    with pytest.raises(danqing.UserError, match=match):
        tool(**values)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def keeps_the_earlier(tool, /, output="o.tif", **values):
    """An earlier output outlives a cancel at the last moment, and is not replaced while a program has it open."""

    class Cancelling(danqing.Feedback):
        def progress(self, share, doing):
            if share == 1:
                raise danqing.UserError("cancelled")

    Path(output).write_text("earlier")
    refused(tool, "cancelled", **values, output=output, feedback=Cancelling())
    Path(f"{output}-wal").touch()
    refused(tool, "open in another program", **values, output=output)


def textured_wall(height=120, width=200, seed=0):
    """Two textures with the very same colours, in squares, and a gold line three pixels wide across both."""
    rng = np.random.default_rng(seed)
    rows, columns = np.indices((height, width))
    truth = 1 + (rows // 60 + columns // 100) % 2
    noise = rng.normal(size=truth.shape)
    along, across = (ndimage.gaussian_filter(noise, sigmas) for sigmas in ((0.8, 4), (4, 0.8)))
    rgb = np.array([110, 120, 130])[:, None, None] + 22 * np.where(truth == 1, along, across) / along.std()
    line = np.abs(rows - 60 - 40 * np.sin(columns / 37 + seed)) < 1.7
    rgb[:, line], truth[line] = np.array([[215], [165], [60]]), 3
    return (rgb + rng.normal(0, 2, rgb.shape)).clip(0, 255).astype(np.uint8), truth


def wall_clicks(truth, path="s.gpkg"):
    rng = np.random.default_rng(1)
    rows, columns = np.concatenate([rng.permutation(np.argwhere(truth == code))[:15] for code in (1, 2, 3)]).T
    codes = truth[rows, columns]
    names = np.array(["", "brushed", "combed", "gold line"])[codes]
    return write_layer(path, on_map(shapely.points(columns + 0.5, rows + 0.5)), name=names, **{"class": codes})


class Scene:
    """A drawn beam on disk. Class codes are the indices of `PAINTS`, so 0 is one of them."""

    def __init__(self, folder, drawn):
        self.folder, self.rgb, self.truth = folder, drawn.rgb, drawn.truth
        self.rows, self.columns, self.labels = drawn.clicks()
        self.clicks = shapely.points(self.columns + 0.5, self.rows + 0.5)
        self.photo = write_raster(folder / "photo.tif", self.rgb)
        self.samples = self.write_samples(folder / "samples.gpkg")

    def write_samples(self, path, crs=CRS, transform=PLACE):
        return write_layer(path, on_map(self.clicks, transform), crs, name=NAMES[self.labels], **{"class": self.labels})

    def segment(self, **values):
        return danqing.segment_painting(
            **{"input": self.photo, "samples": self.samples, "output": "classes.tif", **values}
        )

    @cached_property
    def results(self):
        names = {"output": "c.tif", "confidence": "s.tif", "polygons": "p.gpkg", "dxf": "d.dxf", "areas": "a.csv"}
        names |= {"report": "r.html", "model": "m.danqing"}
        return self.segment(**{key: self.folder / name for key, name in names.items()})

    @cached_property
    def classes(self):
        return band(self.results["output"])

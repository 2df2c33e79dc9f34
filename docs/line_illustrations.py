"""Make the pictures of the pages on lines and cracks: `python dev.py run docs/line_illustrations.py`."""

import contextlib
import tempfile

import danqing
import geopandas as gpd
import numpy as np
import rasterio
import shapely
from illustrations import joined, opened, save
from PIL import Image, ImageDraw
from scipy import ndimage

PART = (0, 0, 600, 400)


def drawn_on(picture: Image.Image, layer: str, colour: str) -> Image.Image:
    """A copy with the lines of a layer that was made from the demo beam."""
    copy = picture.copy()
    with rasterio.open("beam.tif") as beam:
        for line in gpd.read_file(layer).explode().geometry:
            ImageDraw.Draw(copy).line([~beam.transform @ place for place in line.coords], colour, 2)
    return copy


def with_cracks() -> None:
    """Write the demo beam again with two cracks in it, and write samples on one of them and on the ink lines."""
    rng, ink = np.random.default_rng(1), gpd.read_file("lines.gpkg")
    with rasterio.open("beam.tif", "r+") as beam:
        cover = Image.new("L", (4 * beam.width, 4 * beam.height))
        for start, step, width in (((20, 120), (9, 2), 9), ((430, 10), (-2, 6), 6)):
            crack = shapely.LineString(4 * (start + rng.normal(step, 2.5, (60, 2)).cumsum(0)))
            ImageDraw.Draw(cover).line(list(crack.coords), 230, width, "curve")
        light = 1 - ndimage.gaussian_filter(np.asarray(cover.reduce(4)) / 255, 0.6)
        beam.write((beam.read() * light).astype(np.uint8))
        on_crack = [beam.transform @ place for place in np.array(crack.coords)[2::6] / 4]
    on_ink = ink.loc[ink.length.nlargest(15).index].interpolate(0.3, normalized=True)
    names = ["crack"] * len(on_crack) + ["sound"] * len(on_ink)
    gpd.GeoDataFrame({"name": names}, geometry=[*shapely.points(on_crack), *on_ink], crs=ink.crs).to_file("marks.gpkg")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        danqing.demo_beam(output="beam.tif", samples="samples.gpkg")
        danqing.trace_lines(input="beam.tif", output="lines.gpkg")
        photo = opened("beam.tif")
        drawing = drawn_on(Image.new("RGB", photo.size, "white"), "lines.gpkg", "black")
        save("lines.png", joined([photo.crop(PART), drawing.crop(PART)], across=True))
        with_cracks()
        danqing.map_cracks(input="beam.tif", samples="marks.gpkg", output="cracks.gpkg")
        photo = opened("beam.tif")
        save(
            "cracks.png", joined([photo.crop(PART), drawn_on(photo, "cracks.gpkg", "magenta").crop(PART)], across=True)
        )

"""Walls with lines whose middles and widths are known. Shapes are in pixels, with y down."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import shapely
from scenes import PLACE, on_map, write_layer, write_raster
from scipy import ndimage

INK, RED, WHITE, GOLD, PLASTER, GREEN = (
    (40, 34, 32),
    (150, 45, 35),
    (240, 238, 230),
    (215, 170, 70),
    (200, 185, 160),
    (90, 135, 115),
)


def wave(left, right, y, height=20, period=170):
    x = np.linspace(left, right, 300)
    return shapely.LineString(np.c_[x, y + height * np.sin(2 * np.pi * x / period)])


class Wall:
    def __init__(self, height=200, width=300, ground=PLASTER):
        self.rgb = np.full((height, width, 3), ground, float)

    def distances(self, shape, reach):
        """From each pixel's middle, as far as `reach`."""
        y, x = np.indices(self.rgb.shape[:2]) + 0.5
        near = shapely.contains_xy(shape.buffer(reach), x, y)
        distances = np.full(near.shape, np.inf)
        distances[near] = shapely.distance(shapely.points(x[near], y[near]), shape.simplify(0.02))
        return distances

    def paint(self, shape, width=4, colour=INK, strength=0.8):
        cover = (width / 2 + 0.5 - self.distances(shape, width / 2 + 1)).clip(0, 1)
        self.rgb += strength * cover[..., None] * (colour - self.rgb)
        return self

    def emboss(self, line, width=6):
        """A ridge of the ground's own colour, lit from above."""
        heights = np.exp(-((self.distances(line, 2 * width) / (0.4 * width)) ** 2))
        self.rgb *= 1 + 0.8 * np.gradient(heights, axis=0)[..., None]
        return self

    def pixels(self, noise=3, seed=0):
        grain = np.random.default_rng(seed).normal(0, noise, self.rgb.shape)
        return (ndimage.gaussian_filter(self.rgb, (0.7, 0.7, 0)) + grain).clip(0, 255).astype("u1").transpose(2, 0, 1)

    def save(self, path="wall.tif", **options):
        return write_raster(path, self.pixels(**options))


def clicks(path="samples.gpkg", **lines):
    """Three points on each named line, a little off its middle."""
    shares = 0.2, 0.5, 0.8
    points = [
        shapely.Point(np.add(line.interpolate(share, True).coords[0], 0.7))
        for line in lines.values()
        for share in shares
    ]
    return write_layer(path, on_map(points), name=np.repeat(list(lines), 3))


def traced(photo="wall.tif", tool="trace_lines", transform=PLACE, **values):
    """The layer, in pixels, with the results as its `attrs`."""
    results = getattr(danqing, tool)(input=photo, output="lines.gpkg", **values)
    layer = gpd.read_file("lines.gpkg")
    layer = layer.set_geometry(gpd.GeoSeries(on_map(layer.geometry, ~transform)), crs=None)
    layer.attrs = results
    return layer


def apart(layer, line):
    """The farthest that a layer strays from a line, and that the line does from the layer, its last pixels aside."""
    found = shapely.union_all(layer.geometry.to_numpy())
    inner = shapely.line_interpolate_point(line, np.arange(8, line.length - 8, 2))
    vertices = shapely.points(shapely.get_coordinates(found))
    return max(shapely.distance(inner, found).max(), shapely.distance(vertices, line).max() / 8)


def files_of_the_manual():
    """Those that the page on line drawings names."""
    ink, red = wave(20, 280, 60), wave(20, 280, 140)
    wall = Wall().paint(ink).paint(red, colour=RED)
    Path("photos").mkdir()
    wall.save("photo.tif")
    wall.save("photos/a.tif")
    clicks("kinds.gpkg", ink=ink, red=red)
    write_layer("rough.gpkg", on_map([ink.simplify(5)]))


def jagged(left, right, y, seed=0, slope=0.0):
    """A line that changes course every few pixels, as a crack does."""
    x = np.linspace(left, right, int((right - left) / 12))
    return shapely.LineString(np.c_[x, y + slope * (x - left) + np.random.default_rng(seed).normal(0, 2.5, len(x))])


def files_of_the_page_on_cracks():
    crack, ink = jagged(20, 140, 30), wave(20, 140, 85, 10)
    wall = Wall(120, 160).paint(crack, 2, strength=1).paint(ink)
    Path("photos").mkdir()
    wall.save("photo.tif")
    wall.save("photos/a.tif")
    clicks("marks.gpkg", crack=crack, sound=ink)

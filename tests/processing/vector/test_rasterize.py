import numpy as np
import shapely
from danqing.processing.vector.rasterize import Rasterizer
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine, features
from rasterio.windows import Window


@given(st.integers(0, 10**6), st.sampled_from([0, 0.5]))
@settings(max_examples=80)
def test_the_pixels_are_gdals_even_where_edges_pass_through_their_centres(seed, grid):
    rng = np.random.default_rng(seed)

    def blob(size):
        corner = rng.uniform(-5, 25, 2)
        box = shapely.box(*corner, *corner + rng.uniform(3, size, 2))
        return box if rng.random() < 0.5 else shapely.multipoints(corner + rng.uniform(0, size, (7, 2))).convex_hull

    parts = shapely.get_parts(shapely.set_precision([blob(30) - blob(9) for _ in range(5)], grid))
    parts = parts[shapely.area(parts) > shapely.length(parts) / 2]
    parts = np.where(rng.random(len(parts)) < 0.5, parts, shapely.reverse(parts))
    parts = rng.permutation([*parts, shapely.LineString(rng.uniform(0, 30, (3, 2))), shapely.Point(9.2, 12.7)])
    marked = list(zip(parts, range(len(parts)), strict=True))
    place = {"out_shape": (25, 30), "fill": -1, "transform": Affine.translation(4, 7), "dtype": "int32"}
    expected = [features.rasterize(ordered, **place) for ordered in (marked[::-1], marked)]
    assert np.array_equal(Rasterizer(parts).outermost(Window(4, 7, 30, 25)), expected)


def test_a_polygon_smaller_than_a_pixel_covers_the_one_it_lies_in():
    parts = np.array([shapely.box(0, 0, 4, 4), shapely.box(2.1, 1.1, 2.3, 1.3)])
    pixels = Rasterizer(parts).rasterize(Window(0, 0, 5, 4), np.array([7, 9]))
    assert pixels[1].tolist() == [7, 7, 9, 7, -1]

import numpy as np
import pytest
import shapely
from danqing.algorithms.outlines.arcs import TURN, cap_area, flatten
from danqing.algorithms.outlines.drafting import draft
from danqing.algorithms.outlines.drawing import draw_polygons, trace_array
from danqing.algorithms.outlines.sharing import with_shared_vertices
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import features
from scipy import ndimage
from shapely import affinity

BANDS = st.sampled_from([np.inf, np.inf, np.inf, 500, 1500])
"""Pixel edges in a band, for maps that have up to 4,700."""


@st.composite
def class_maps(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    shape, count = (draw(st.integers(1, 48)), draw(st.integers(1, 48))), draw(st.integers(2, 5))
    y, x = np.indices(shape)
    labels = draw(
        st.sampled_from(
            [
                rng.integers(0, count, shape),
                (x + y) % 2,
                ((x * rng.random() + y * rng.uniform(-1, 1)) % rng.uniform(2, 6) < 1).astype(int),
                ndimage.gaussian_filter(rng.normal(size=(count, *shape)), (0, 2, 2)).argmax(0),
            ]
        )
    )
    return np.where(rng.random(shape) < draw(st.sampled_from([0, 0.03, 0.4])), draw(st.sampled_from([-1, 0])), labels)


def outlines(labels, tile=1024, coverage=None, smoothing=1, **options):
    tiles = trace_array(labels, tile=tile, coverage=coverage, exact=not smoothing)
    return draw_polygons(tiles, labels.shape, smoothing=smoothing, **options)


def traced(shape, size=160, smoothing=1):
    """The polygon that a shape's pixels give."""
    polygons, classes = outlines(features.rasterize([(shape, 1)], (size, size), dtype="uint8"), smoothing=smoothing)
    (polygon,) = polygons[classes == 1]
    return polygon


@settings(max_examples=400)
@given(class_maps(), st.sampled_from([0, 0.4, 1, 1, 4]), st.booleans(), BANDS)
def test_always_a_valid_coverage_with_the_areas_of_the_pixels(labels, smoothing, measured, band_edges):
    coverage = np.random.default_rng(0).integers(0, 256, labels.shape, np.uint8) if measured else None
    polygons, classes = outlines(labels, smoothing=smoothing, coverage=coverage, band_edges=band_edges)
    assert set(classes) == set(labels[labels >= 0])
    assert shapely.is_valid(polygons).all()
    assert not len(polygons) or shapely.coverage_is_valid(polygons)
    for label in set(classes):
        assert shapely.area(polygons[classes == label]).sum() == pytest.approx((labels == label).sum(), rel=0.005)
    if labels.min() >= 0:
        assert shapely.union_all(polygons).equals(shapely.box(0, 0, *labels.shape[::-1]))


@given(class_maps(), st.integers(1, 20), st.sampled_from([0, 1]), st.sampled_from([0, 5]), BANDS)
def test_tiles_leave_no_seam(labels, tile, smoothing, min_area, band_edges):
    options = {"smoothing": smoothing, "min_area": min_area, "band_edges": band_edges}
    whole, tiled = (outlines(labels, size, **options) for size in (1024, tile))
    assert shapely.to_wkb(whole[0]).tolist() == shapely.to_wkb(tiled[0]).tolist()
    assert whole[1].tolist() == tiled[1].tolist()


@given(class_maps())
def test_no_smoothing_gives_the_pixels_back(labels):
    polygons, classes = outlines(labels, smoothing=0)
    shapes = list(zip(polygons, classes.tolist(), strict=True))
    assert (features.rasterize(shapes, labels.shape, fill=-1, dtype="int16") == labels).all()
    assert not (shapely.get_coordinates(polygons) % 1).any()


@given(class_maps(), st.integers(2, 12))
def test_no_speck_is_left_that_has_a_neighbour(labels, least):
    labels = labels.clip(0)
    polygons, _ = outlines(labels, smoothing=0, min_area=least)
    assert shapely.area(polygons).sum() == labels.size
    assert len(polygons) == 1 or shapely.area(polygons).min() >= least


def test_a_speck_joins_the_neighbour_most_like_it():
    labels = np.repeat([[0] * 5 + [1] * 5], 10, 0)
    labels[4:6, 4:6] = 2
    for like in (0, 1):
        colours = np.array([(200, 0, 0), (0, 0, 200), (180, 0, 0) if like == 0 else (0, 0, 180)])
        polygons, classes = outlines(labels, smoothing=0, min_area=5, colours=colours)
        assert shapely.area(polygons[classes == like]).sum() == 52


@pytest.mark.parametrize("angle", [0, 3, 17, 30, 45, 71])
def test_a_rectangle_has_four_sharp_corners(angle):
    shape = affinity.rotate(shapely.box(30.2, 50.3, 130.2, 111.3), angle)
    polygon = traced(shape)
    assert len(polygon.exterior.coords) == 5
    assert polygon.hausdorff_distance(shape) < 0.6


@pytest.mark.parametrize("radius", [2.2, 5, 17, 60])
def test_a_disc_is_two_or_three_arcs(radius):
    shape = shapely.Point(80.3, 79.6).buffer(radius, quad_segs=64)
    polygon = traced(shape)
    ((ring,),) = draft(np.array([polygon])).rings
    assert len(ring) <= 3
    assert 4 * np.arctan(np.abs(ring[:, 2])).sum() == pytest.approx(2 * np.pi, rel=0.02)
    assert polygon.hausdorff_distance(shape) < 0.4


def test_a_free_curve_is_smooth_and_twice_as_close_as_a_simplified_one():
    turn, errors = np.linspace(0, 2 * np.pi, 2000), []
    for centre in [(80, 80), *80 + np.random.default_rng(0).random((8, 2))]:
        shape = shapely.Polygon(centre + (50 + 12 * np.sin(3 * turn))[:, None] * np.c_[np.cos(turn), np.sin(turn)])
        polygon, simplified = traced(shape), traced(shape, smoothing=0).simplify(1)  # The method of topojson.
        sides = np.diff(shapely.get_coordinates(polygon) @ (1, 1j))
        if centre[0] == 80:
            # On the pixel grid's corner, one joint is a jog of 0.44 pixels, which turns by -25 and then 53 degrees.
            assert np.count_nonzero(np.abs(sides) < 0.5) <= 1
            sides = sides[np.abs(sides) >= 0.5]
        assert np.abs(np.angle(sides / np.roll(sides, 1))).max() < 1.2 * TURN
        errors.append(shapely.area(shapely.symmetric_difference([polygon, simplified], shape)))
    ours, theirs = np.mean(errors, 0)
    assert ours < theirs / 2


@pytest.mark.parametrize("slope", [0, 0.3, 1])
def test_a_line_of_one_pixel_stays_one_line_of_that_width(slope):
    labels, x = np.zeros((130, 130), int), np.arange(10, 110)
    labels[(10 + slope * x).astype(int), x] = 1
    polygons, classes = outlines(labels)
    (line,) = polygons[classes == 1]
    assert len(line.exterior.coords) < 25
    for column in (25, 60, 95):
        assert line.intersection(shapely.LineString([(column, 0), (column, 130)])).length == pytest.approx(1, abs=0.2)


def test_subpixel_coverage_puts_an_edge_between_pixels():
    labels, coverage = np.zeros((60, 60), int), np.full((60, 60), 255, np.uint8)
    labels[:, 20:40] = 1
    coverage[:, (20, 40)] = 100  # Each is 30% the paint on its left.
    polygons, classes = outlines(labels, coverage=coverage)
    assert polygons[classes == 1][0].bounds == pytest.approx((20.22, 0, 40.22, 60), abs=0.05)


def test_many_holes():
    labels = np.zeros((400, 400), int)
    labels[2::4, 2::4] = 1
    polygons, classes = outlines(labels, tile=128)
    assert len(polygons[classes == 0][0].interiors) == 10_000


@given(st.floats(-1.5, 1.5).filter(lambda bulge: abs(bulge) > 0.02), st.floats(2, 500))
def test_an_arc_survives_being_a_polygon(bulge, chord):
    vertices, _ = flatten(np.array([(0, 0), (chord, 0)]), np.array([(0, 1)]), np.array([bulge]))
    polygon = shapely.Polygon(vertices)
    assert polygon.area == pytest.approx(abs(cap_area(chord, bulge)))
    ((ring,),) = draft(np.array([polygon])).rings
    assert np.arctan(ring[:, 2]).sum() == pytest.approx(np.arctan(bulge))
    assert np.abs(ring[:, 2]).max() <= 1
    assert len(ring) <= 3


def test_a_regular_octagon_is_not_taken_for_a_circle():
    ((ring,),) = draft(np.array([shapely.Point(0, 0).buffer(5, quad_segs=2)])).rings
    assert ring[:, 2].tolist() == [0] * 8


@given(class_maps())
def test_every_edge_is_drawn_once_and_the_same_from_both_sides(labels):
    def sides(paths):
        for path in paths:
            for a, b in zip(path.tolist(), path[1:].tolist(), strict=False):
                yield min(tuple(np.round(side, 6)) for side in ((*a[:2], *b[:2], a[2]), (*b[:2], *a[:2], -a[2])))

    drafted = draft(outlines(labels)[0])
    edges = list(sides(drafted.edges))
    assert len(edges) == len(set(edges))
    assert set(edges) == set(sides(np.r_[ring, ring[:1]] for rings in drafted.rings for ring in rings))


def test_edited_polygons_share_their_edges_once():
    polygons = with_shared_vertices(shapely.box([0, 2, 2], [0, 0, 1], [2, 4, 4], [2, 1, 2]))
    assert sum(shapely.LineString(edge[:, :2]).length for edge in draft(polygons).edges) == 16

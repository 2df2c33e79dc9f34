import numpy as np
import pytest
import shapely
from danqing.algorithms.outlines.drafting import draft
from danqing.algorithms.outlines.drawing import draw_polygons, trace_array
from danqing.algorithms.outlines.spline_paths import beziers, line_spline, path_arcs, path_spline
from danqing.algorithms.outlines.splines import spline_vertices
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import features
from scipy import ndimage
from scipy.interpolate import BSpline
from shapely import affinity

TURN = np.linspace(0, 2 * np.pi, 900, endpoint=False)


def cloud(x=80.3, y=79.6, lobes=3):
    return shapely.Polygon((x, y) + (45 + 9 * np.sin(lobes * TURN))[:, None] * np.c_[np.cos(TURN), np.sin(TURN)])


def outlines(*shapes):
    labels = features.rasterize(zip(shapes, range(1, 9), strict=False), (160, 200), dtype="int16")
    return draw_polygons(trace_array(labels), labels.shape)


def as_line(spline):
    """By SciPy, through every knot."""
    points = BSpline(spline.knots, spline.controls, 3)(np.arange(0, 16 * spline.knots[-1] + 1) / 16)
    return shapely.LineString(np.c_[points.real, points.imag])


def closed(ring):
    return as_line(path_spline(np.r_[ring, ring[:1]]))


def test_a_free_curve_is_one_spline_that_is_closer_than_its_polygon():
    polygons, classes = outlines(cloud())
    (polygon,) = polygons[classes == 1]
    ((ring,),) = draft(np.array([polygon])).rings
    curve = shapely.Polygon(closed(ring).coords)
    errors = shapely.area(shapely.symmetric_difference([curve, polygon], cloud())) / cloud().length
    assert ring[:, 3].all()
    assert len(ring) < 50
    assert errors[0] < errors[1] < 0.085
    assert curve.area == pytest.approx(polygon.area, rel=1e-3)


def test_corners_and_long_straight_edges_stay_beside_a_spline():
    shape = cloud(lobes=5) - shapely.box(0, 0, 200, 62)
    polygons, classes = outlines(shape)
    ((ring,),) = draft(polygons[classes == 1]).rings
    assert ring[:, 3].mean() > 0.6
    assert np.sort(np.abs(np.diff(ring[:, 0], append=ring[0, 0])))[-1] > 65
    assert closed(ring).hausdorff_distance(shape.exterior) < 1


@settings(max_examples=20)
@given(st.integers(0, 2**32))
def test_smooth_maps_are_valid_and_their_splines_the_same_from_both_sides(seed):
    fields = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(3, 150, 150)), (0, 9, 9))
    labels = fields.argmax(0)
    polygons, classes = draw_polygons(trace_array(labels), labels.shape)
    assert shapely.is_valid(polygons).all()
    assert shapely.coverage_is_valid(polygons)
    assert np.bincount(classes, shapely.area(polygons)) == pytest.approx(np.bincount(labels.ravel()), rel=0.003)
    drafted = draft(polygons)
    edges = np.array([as_line(path_spline(edge)) for edge in drafted.edges])
    for edge, sides in zip(edges, drafted.edge_lines(), strict=True):
        assert edge.hausdorff_distance(sides) < 1
    rings = [shapely.Polygon(closed(ring).coords) for rings in drafted.rings for ring in rings]
    holes = [i > 0 for rings in drafted.rings for i in range(len(rings))]
    assert shapely.area(rings) @ np.where(holes, -1, 1) == pytest.approx(150**2, abs=0.05)
    assert shapely.length(rings).sum() == pytest.approx(2 * shapely.length(edges).sum() - 600, rel=1e-4)


@given(st.integers(0, 2**32), st.integers(6, 30), st.floats(0, 360), st.sampled_from([1, -1, 1.6]), st.integers(0, 99))
def test_a_spline_is_known_wherever_it_lies_and_its_ring_begins(seed, count, angle, stretch, begin):
    controls = np.exp(2j * np.pi * np.arange(count) / count) * np.random.default_rng(seed).uniform(1, 1.1, count)

    def placed(points):
        turned = points * np.exp(1j * angle)
        return np.c_[stretch * turned.real + 573_200, turned.imag + 2_781_900]

    vertices = np.roll(placed(spline_vertices(controls, True)[:-1]), begin, 0)
    ((ring,),) = draft(np.array([shapely.Polygon(vertices)])).rings
    true = BSpline(np.arange(count + 7) - 3, np.r_[controls, controls[:3]], 3)(np.arange(16 * count + 1) / 16)
    assert closed(ring).hausdorff_distance(shapely.LineString(placed(true))) < 2e-4


def test_a_vertex_that_was_moved_stays_where_it_was_put():
    polygons, classes = outlines(cloud())
    vertices = shapely.get_coordinates(polygons[classes == 1])[:-1]
    vertices[20] += 3
    ((ring,),) = draft(np.array([shapely.Polygon(vertices)])).rings
    assert ring[:, 3].mean() > 0.6
    assert closed(ring).distance(shapely.Point(vertices[20])) < 1e-9


@pytest.mark.parametrize(
    "shape", [cloud(), cloud().simplify(0.2), shapely.box(0, 0, 9, 9).segmentize(0.3), affinity.scale(cloud(), 2)]
)
def test_what_a_user_drew_is_no_spline(shape):
    ((ring,),) = draft(np.array([shape])).rings
    assert not ring[:, 2:].any()


@pytest.mark.parametrize("size", [1e-4, 1, 1e3])
def test_a_smooth_line_becomes_a_spline_and_keeps_its_corner(size):
    x = np.arange(0, 300, 0.5)
    line = shapely.LineString(np.c_[x, 20 * np.sin(x / 25) + 1.5 * np.abs(x - 120)]).simplify(0.04)
    xy = shapely.get_coordinates(line)
    spline = line_spline(xy * size)
    curve = affinity.scale(as_line(spline), 1 / size, 1 / size, origin=(0, 0))
    assert len(spline.controls) < len(xy)
    assert curve.hausdorff_distance(line) < 0.25
    assert curve.distance(shapely.points(xy[[0, np.argmin(np.abs(xy[:, 0] - 120)), -1]])).max() < 1e-6


@pytest.mark.parametrize(
    "xy",
    [
        [(0, 0), (5, 1), (9, 0)],
        [(0, 0), (5, 0), (5, 5), (9, 5), (9, 9), (0, 9)],
        [(x, x % 2 * 0.3) for x in range(30)],
        [(x, 2 * x) for x in range(30)],
        [(x, max(x - 9, 0) / 3) for x in range(30)],
        [(0, 0), (40, 0), (80, 15), (115, 45), (135, 90), (140, 130)],
        [(1, 1)] * 6,
    ],
)
def test_a_line_with_corners_keeps_its_vertices(xy):
    assert line_spline(np.array(xy, float)) is None


def test_the_arcs_of_a_hatch_follow_the_spline():
    polygons, classes = outlines(cloud())
    ((ring,),) = draft(polygons[classes == 1]).rings
    arcs = path_arcs(np.r_[ring, ring[:1]])
    assert closed(np.c_[arcs, np.zeros(len(arcs))]).hausdorff_distance(closed(ring)) < 0.04


def test_beziers_are_the_spline():
    polygons, classes = outlines(cloud() - shapely.box(0, 0, 200, 62))
    ((ring,),) = draft(polygons[classes == 1]).rings
    spline = path_spline(np.r_[ring, ring[:1]])
    cubics, knots = beziers(*spline), np.unique(spline.knots)
    middles = (np.r_[spline.controls[0], cubics[:-1, 2]] + cubics @ (3, 3, 1)) / 8
    assert middles == pytest.approx(BSpline(spline.knots, spline.controls, 3)((knots[1:] + knots[:-1]) / 2))


@pytest.mark.parametrize("bulge", [0, 0.4])
def test_a_side_that_rounding_has_closed_up_is_left_out(bulge):
    plain = np.array([[0, 0, 0.3, 0], [4, 0, 0, 0], [4, 3, 0, 0], [0, 0, 0, 0]], float)
    doubled = np.insert(plain, 1, [4, 0, bulge, 0], 0)
    assert all(map(np.array_equal, path_spline(doubled), path_spline(plain)))

import numpy as np
import pytest
import shapely
from danqing.algorithms.outlines.crossings import CrossingSearch, Obstacles, find_crossings
from danqing.algorithms.outlines.drawing import Outlining, draw_polygons, trace_array
from danqing.algorithms.outlines.leaps import find_leaps
from danqing.algorithms.outlines.numerals import spelt
from danqing.algorithms.outlines.sharing import rings_of
from danqing.algorithms.outlines.thinning import douglas_peucker
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage


def blotches(seed, shape=(260, 60)):
    """Far taller than a band can reach, with specks, no-data and one line that runs through every band."""
    rng = np.random.default_rng(seed)
    labels = ndimage.gaussian_filter(rng.normal(size=(4, *shape)), (0, 3, 3)).argmax(0) - 1
    labels[rng.random(shape) < 0.01] = 0
    labels[5:-5, 20:29] = 3
    labels[9:-9, 24] = 1
    return labels


@pytest.mark.parametrize("seed", range(3))
def test_bands_give_the_polygons_of_the_whole_map_in_any_tiles(seed):
    labels = blotches(seed)
    whole, whole_classes = draw_polygons(trace_array(labels), labels.shape)
    (banded, classes), (tiled, _) = (
        draw_polygons(trace_array(labels, tile=tile), labels.shape, band_edges=800) for tile in (1024, 23)
    )
    assert shapely.equals_exact(banded, tiled).all()
    assert shapely.is_valid(banded).all() and shapely.coverage_is_valid(banded)
    assert sorted(classes) == sorted(whole_classes)
    for label in range(4):
        ours, theirs = (
            shapely.multipolygons(banded[classes == label]),
            shapely.multipolygons(whole[whole_classes == label]),
        )
        assert ours.area == pytest.approx((labels == label).sum(), rel=0.003)
        assert shapely.symmetric_difference(ours, theirs).area < 0.05 * theirs.length


@given(st.integers(0, 10**6))
def test_looking_only_near_changed_spans_finds_every_crossing(seed):
    rng = np.random.default_rng(seed)
    spans = rng.uniform(-5, 300, (60, 1, 2)) + rng.normal(0, 12, (60, 3, 2))
    starts, ends = 3 * np.arange(61), np.arange(120).reshape(-1, 2)
    search = CrossingSearch(Obstacles(spans[50:].reshape(-1, 2), starts[:11], ends[50:]))
    for moved in (0, 3, 0, 1, 50, 2):
        spans[rng.choice(50, moved), rng.integers(3)] += rng.normal(0, 40, 2)
        expected = find_crossings(spans.reshape(-1, 2), starts, ends)[:50]
        assert np.array_equal(search(spans[:50].reshape(-1, 2), starts[:51], ends[:50]), expected, equal_nan=True)


def test_a_background_waits_for_its_last_hole_and_the_islands_do_not():
    labels = np.zeros((400, 40), int)
    labels[2::4, 2::4] = 1
    bands = list(Outlining(trace_array(labels), labels.shape, band_edges=500))
    assert len(bands) >= 9 and max(len(classes) for _, classes in bands) < 150
    rings, classes = bands[-1]
    assert (classes[0], len(rings.polygons()[0].interiors)) == (0, 1000)
    assert rings.areas() == pytest.approx(shapely.area(rings.polygons()))


@pytest.mark.parametrize("seed", range(6))
def test_a_large_island_at_the_edge_of_a_later_band_is_drawn_in_its_place(seed):
    rng, labels = np.random.default_rng(seed), np.zeros((1500, 300), int)
    labels[2:40:4, 2::4] = 1
    for top in range(50, 1300, 290):
        island = shapely.multipoints(rng.uniform((2, top), (298, top + 280), (7, 2))).convex_hull
        labels[shapely.contains_xy(island, *np.indices(labels.shape)[::-1])] = 2
    polygons, classes = draw_polygons(trace_array(labels), labels.shape, band_edges=500)
    assert shapely.coverage_is_valid(polygons)
    assert shapely.area(polygons[classes == 2]).sum() == pytest.approx((labels == 2).sum(), rel=0.003)


def test_each_side_is_drawn_by_one_ring_in_one_band():
    labels = blotches(5)
    bands = [rings for rings, _ in Outlining(trace_array(labels), labels.shape, band_edges=800)]

    def sides(rings):
        starts = np.flatnonzero(rings.draws)
        return [frozenset(map(tuple, side)) for side in rings.xy[np.c_[starts, starts + 1]].tolist()]

    drawn = [side for rings in bands for side in sides(rings)]
    assert len(drawn) == len(set(drawn))
    assert set(drawn) == set(sides(rings_of(np.concatenate([rings.polygons() for rings in bands]))))


@pytest.mark.parametrize("is_turned", [False, True])
@pytest.mark.parametrize(("around", "is_passed"), [(1, False), (2, True)])
def test_an_island_on_the_wrong_side_of_a_boundary_is_found(is_turned, around, is_passed):
    vertices = np.array([(0, 10), (90, 10), (40, 11), (41, 11), (41, 12), (40, 12), (40, 11)], float)
    vertices = vertices[:, ::-1] * (-1, 1) if is_turned else vertices
    places = find_leaps(vertices, np.array([0, 2, 7]), np.array([(1, 2), (3, around)]), 2)
    assert bool(len(places)) == is_passed
    assert (np.abs(places - vertices[2]) < 1.5).all()


@given(st.lists(st.integers(-(10**13), 10**13), min_size=1, max_size=9), st.integers(0, 7))
def test_numbers_are_spelt_as_briefly_as_python_would(numbers, decimals):
    values = np.array(numbers) / 10**decimals
    text, offsets = spelt(np.c_[values, values * np.nan], (b" ", b"none"), (decimals, 0))
    words = [f" {np.format_float_positional(value, trim='-')}".encode() for value in values]
    assert text == b"".join(words)
    assert np.diff(offsets[::2]).tolist() == list(map(len, words))


def test_lines_are_thinned_as_geos_does():
    lines = np.random.default_rng(0).normal(size=(40, 30, 2)).cumsum(1)
    is_kept = douglas_peucker(lines.reshape(-1, 2), np.arange(0, 1201, 30), 1.5)
    thinned = shapely.simplify(shapely.linestrings(lines), 1.5, preserve_topology=False)
    assert np.array_equal(lines.reshape(-1, 2)[is_kept], shapely.get_coordinates(thinned))

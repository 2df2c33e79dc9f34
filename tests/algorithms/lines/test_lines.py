import numpy as np
import pytest
from brushwork import Wall, wave
from danqing.algorithms.lines.inks import DARK
from danqing.algorithms.lines.ridges import GRAINS, ORIENTATIONS
from danqing.algorithms.lines.smoothing import smoothed
from danqing.algorithms.lines.stitching import joined, without_repeats
from danqing.algorithms.lines.strokes import POINT, Stroke, View
from danqing.algorithms.lines.tracking import Demands
from hypothesis import given, settings
from hypothesis import strategies as st
from shapely import LineString


def view_of(wall, **options):
    rgb = wall.pixels(**options)
    return View(rgb, np.ones(rgb.shape[1:], bool))


def stroke_of(xy):
    points = np.zeros(len(xy), POINT)
    points["xy"] = xy
    return Stroke(points)


@given(st.integers(1, 30), st.floats(0.1, 1000), st.integers(0, 99))
def test_the_smoother_solves_its_least_squares(count, stiffness, seed):
    rng = np.random.default_rng(seed)
    values, weights = rng.normal(size=(count, 2)), rng.uniform(0.1, 1, count)
    third, diagonal = np.diff(np.eye(count), 3, axis=0), np.diag(weights + 1e-4)
    expected = np.linalg.solve(diagonal + stiffness * third.T @ third, diagonal @ values)
    assert smoothed(values, weights, stiffness) == pytest.approx(expected, abs=1e-6)


@settings(max_examples=15)
@given(st.floats(0, np.pi), st.floats(2, 8))
def test_a_straight_line_is_strongest_in_its_orientation_and_traced_on_its_middle(angle, width):
    along = np.array([np.cos(angle), np.sin(angle)])
    view = view_of(Wall(101, 101).paint(LineString([50.5 - 40 * along, 50.5 + 40 * along]), width))
    best = GRAINS[view.ridges(DARK)[1][:, 50, 50]].argmax()
    assert abs(np.sin(best * np.pi / ORIENTATIONS - angle)) < 0.3
    (stroke,) = view.trace(DARK, Demands())
    assert np.median(np.abs((stroke.xy - 50.5) @ [along[1], -along[0]])) < 0.2
    assert np.median(stroke.points["width"]) == pytest.approx(width, abs=0.4)


@settings(max_examples=10)
@given(st.floats(0, 30), st.integers(0, 999))
def test_noise_has_no_lines(noise, seed):
    assert not view_of(Wall(), noise=noise, seed=seed).trace(DARK, Demands())


@given(st.lists(st.tuples(st.integers(12, 60), st.booleans(), st.floats(0, 3)), min_size=2, max_size=5), st.randoms())
def test_overlapping_pieces_of_a_line_become_that_line(pieces, random):
    line, strokes, start = wave(0, 2000, 0), [], 0
    for count, backwards, shift in pieces:
        at = shift + 3 * np.arange(start, start + count + 15)
        strokes.append(stroke_of([line.interpolate(far).coords[0] for far in at[:: -1 if backwards else 1]]))
        start += count + 5
    random.shuffle(strokes)
    (whole,) = joined(without_repeats(strokes, range(len(strokes))))
    steps = np.diff(whole.xy[:, 0])
    assert (steps > 0).all() or (steps < 0).all()
    assert LineString(whole.xy).length == pytest.approx(3 * (start + 9), abs=4)

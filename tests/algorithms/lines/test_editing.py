import numpy as np
import pytest
import shapely
from danqing.algorithms.lines.editing import Edit, clipped, edited
from danqing.algorithms.lines.strokes import POINT, Stroke
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=30)
@given(st.integers(0, 9999), st.floats(2, 40))
def test_a_stroke_is_cut_where_shapely_cuts_its_line(seed, radius):
    rng, points = np.random.default_rng(seed), np.zeros(40, POINT)
    points["xy"] = rng.normal(0, 4, (40, 2)).cumsum(0)
    line, centre = shapely.LineString(points["xy"]), shapely.Point(points["xy"][20])
    area = centre.buffer(radius) - centre.buffer(radius / 3)
    pieces = list(edited([Stroke(points)], [Edit(area, 1)]))
    slivers = int(shapely.get_num_geometries(line & area.boundary)) + 1
    for kind, expected in enumerate((line - area, line & area)):
        own = shapely.MultiLineString([piece.xy for piece in pieces if piece.kind == kind])
        assert own.is_empty or own.within(expected.buffer(1e-6))
        assert own.length == pytest.approx(expected.length, abs=slivers)
    assert [one.xy.tolist() for one in clipped([Stroke(points)], area)] == [
        one.xy.tolist() for one in pieces if one.kind
    ]

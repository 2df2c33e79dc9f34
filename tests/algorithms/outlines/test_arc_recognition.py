import numpy as np
import pytest
import shapely
from danqing.algorithms.outlines.arcs import flatten
from danqing.algorithms.outlines.drafting import draft
from danqing.algorithms.outlines.stretching import joined_arcs, split_arcs
from hypothesis import given
from hypothesis import strategies as st

FAR = (39_500_000, 4_400_000)


def ring_of(points):
    ((ring,),) = draft(np.array([shapely.Polygon(points)])).rings
    return ring


@given(st.integers(3, 400), st.floats(0, 6), st.sampled_from([1, 0.5, 0.25]), st.sampled_from([1, 1.02, 1.5]))
def test_regular_polygons_and_parts_of_them_stay_as_drawn(sides, start, share, squash):
    angles = start + 2 * np.pi * np.arange(max(int(sides * share), 3)) / sides
    ring = ring_of(np.c_[np.cos(angles) * squash, np.sin(angles)] + FAR)
    assert ring[:, 2].tolist() == [0] * len(angles)


@given(st.floats(0.05, 1), st.floats(4, 500), st.floats(0, 6), st.sampled_from([1, -1, 1.007]), st.integers(0, 99))
def test_our_arcs_are_known_wherever_they_lie_and_their_ring_begins(bulge, chord, angle, stretch, begin):
    vertices, _ = flatten(np.array([(0, 0), (chord, 0)]), np.array([(0, 1)]), np.array([bulge]))
    turned = vertices @ (1, 1j) * np.exp(1j * angle) / 100
    ring = ring_of(np.roll(np.c_[turned.real * stretch, turned.imag], begin, 0) + np.array([573_200, 2_781_900]))
    assert np.abs(np.arctan(ring[:, 2])).sum() == pytest.approx(np.arctan(bulge), rel=0.03)
    assert (ring[:, 2] == 0).sum() == 1


@given(st.floats(-3, 3).filter(lambda bulge: abs(bulge) > 0.01), st.floats(1e-5, 2))
def test_splitting_an_arc_keeps_its_sweep(bulge, stretch):
    places, _, middles = split_arcs(np.array([(0, 0, bulge), (5, 1, 0.7)]), False, stretch)
    path = joined_arcs(places, middles)
    assert np.arctan(path[:, 2]).sum() == pytest.approx(np.arctan(bulge))
    assert path[[0, -1], :2].tolist() == [[0, 0], [5, 1]]

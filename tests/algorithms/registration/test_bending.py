import numpy as np
import pytest
import shapely
from danqing.algorithms.registration.bending import bent
from danqing.algorithms.registration.homography import transformed
from danqing.algorithms.registration.lens import Lens
from danqing.algorithms.registration.surfaces import GRAZING, Cylinder
from danqing.algorithms.registration.warp import lattice_of, remap, warp
from hypothesis import given, settings
from hypothesis import strategies as st

SEEDS = st.integers(0, 10**6)


def wavy(points):
    return points + 0.05 * np.sin(3 * points[:, ::-1])


@settings(max_examples=20)
@given(SEEDS)
def test_a_bent_coverage_is_a_coverage_that_follows_the_mapping(seed):
    sites = shapely.multipoints(np.random.default_rng(seed).uniform(-1, 1, (8, 2)))
    cells = shapely.get_parts(shapely.voronoi_polygons(sites))
    found = bent(cells, wavy, 1e-4)
    assert shapely.coverage_is_valid(found)
    true = wavy(shapely.get_coordinates(cells[0].segmentize(0.01)))
    assert shapely.distance(shapely.points(true), found[0].boundary).max() < 2e-4


@given(SEEDS)
def test_any_lens_is_undone_by_its_inverse(seed):
    rng = np.random.default_rng(seed)
    lens, seen = Lens(rng.uniform(-1, 1, 4) * (0.2, 0.03, 0.1, 0.1)), rng.uniform(-0.7, 0.7, (50, 2))
    assert lens.distorted(lens.undistorted(seen)) == pytest.approx(seen, abs=1e-6)


@given(SEEDS)
def test_a_place_that_faces_the_camera_is_found_where_it_is_seen(seed):
    rng = np.random.default_rng(seed)
    cylinder = Cylinder(np.r_[rng.uniform(-0.5, 0.5, 6), rng.uniform(1, 9)], rng.uniform(0.1, 1))
    places = np.c_[rng.uniform(-1, 1, 50), rng.uniform(*cylinder.band(GRAZING), 50)]
    assert cylinder.located(cylinder.projected(places)) == pytest.approx(places, abs=1e-6)


@given(SEEDS, st.integers(1, 12), st.integers(1, 12))
def test_remapping_by_an_affine_lattice_is_warping(seed, height, width):
    rng = np.random.default_rng(seed)
    values, valid = rng.random((2, 10, 10)), rng.random((10, 10)) > 0.1
    matrix = np.eye(3) + rng.normal(0, [[0.2, 0.2, 2], [0.2, 0.2, 2], [0, 0, 0]])
    lattice = lattice_of((height, width))
    places = transformed(matrix, lattice.reshape(-1, 2)).reshape(lattice.shape)
    found, kept = remap(values, valid, places, (height, width), False)
    expected, known = warp(values, valid, matrix, (height, width), False)
    assert (kept == known).all()
    assert found[:, kept] == pytest.approx(expected[:, kept])

import numpy as np
from danqing.algorithms.lines.spanning_paths import best_paths
from hypothesis import given, settings
from hypothesis import strategies as st


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 30), st.integers(1, 30))
def test_paths_are_unbroken_share_no_pixel_and_gain_enough(seed, height, width):
    rng = np.random.default_rng(seed)
    heights, gains = rng.integers(0, 5, (height, width)).astype("u2"), rng.normal(0.3, 1, (height, width))
    paths = best_paths(heights, gains, np.ones(gains.shape), 3)
    pixels = [tuple(pixel) for path in paths for pixel in path]
    assert len(set(pixels)) == len(pixels) and all(heights[pixel] for pixel in pixels)
    for path in paths:
        assert (np.abs(np.diff(path, axis=0)).max(1) == 1).all()
        assert 2**0.5 * gains[tuple(path.T)].clip(0).sum() > 3


def test_a_short_gap_is_bridged_and_a_long_one_is_not():
    heights, gains = np.zeros((5, 60), "u2"), np.ones((5, 60))
    heights[2], gains[2, 10:13], gains[2, 25:45] = 9, -1, -1
    spans = sorted((path[:, 1].min(), path[:, 1].max()) for path in best_paths(heights, gains, np.ones((5, 60)), 5))
    assert spans == [(0, 24), (45, 59)]

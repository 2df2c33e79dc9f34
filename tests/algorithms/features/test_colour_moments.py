import numpy as np
import pytest
from danqing.algorithms.features.colour_moments import colour_moments
from scipy import stats


def test_moments():
    rng = np.random.default_rng(0)
    channels, superpixels = rng.gamma(2, 20, (20, 20, 2)).astype(np.float32), rng.integers(-1, 3, (20, 20), np.int32)
    own = channels[superpixels == 2].astype(float)
    assert colour_moments(channels, superpixels)[2] == pytest.approx(
        np.array([own.mean(0), own.std(0), np.cbrt(stats.moment(own, 3))])
    )

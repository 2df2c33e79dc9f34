import numpy as np
from danqing.algorithms.segmentation.slic import ROUNDS, _cluster
from hypothesis import given, settings
from hypothesis import strategies as st


def plain_slic(lab, valid, step, compactness):
    """Achanta's loop as it is printed."""
    rows, columns = np.indices(valid.shape)
    points = np.array([rows, columns, *lab], float)
    clusters = rows // step * -(-valid.shape[1] // step) + columns // step
    for _ in range(ROUNDS):
        centres = {i: points[:, valid & (clusters == i)].mean(1).astype("f4") for i in np.unique(clusters[valid])}
        nearest = np.full(valid.shape, np.inf)
        for i, centre in centres.items():
            squares = (points - centre[:, None, None]) ** 2
            far = (compactness / step) ** 2 * squares[:2].sum(0) + squares[2:].sum(0)
            taken = (abs(rows - int(centre[0])) <= step) & (abs(columns - int(centre[1])) <= step) & (far < nearest)
            clusters[taken], nearest[taken] = i, far[taken]
    return np.where(valid, clusters, -1)


@given(st.integers(0, 10**6), st.integers(1, 27), st.integers(1, 27), st.integers(4, 20))
@settings(max_examples=15)
def test_the_clusters_are_those_of_the_plain_loop(seed, height, width, step):
    rng = np.random.default_rng(seed)
    lab, valid = rng.normal(0, 5, (3, height, width)).astype("f4"), rng.random((height, width)) > 0.1
    assert np.array_equal(_cluster(lab, valid, step, 10.0), plain_slic(lab, valid, step, 10.0))

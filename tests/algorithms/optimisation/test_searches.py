import numpy as np
import pytest
from danqing.algorithms.optimisation.population import Search
from danqing.algorithms.segmentation.superpixel_svm import SEARCHES


@pytest.mark.parametrize("name", SEARCHES)
def test_searches_beat_random_search_away_from_the_origin(name):
    def least(run, seed):
        search = Search(
            lambda x: float(((x - (63, 7.1)) ** 2).sum()),
            np.array([0.1, 0.01]),
            np.array([100.0, 10]),
            np.random.default_rng(seed),
            patience=100,
            budget=800,
        )
        run(search)
        assert search.evaluations == 800
        return search.least

    def at_random(search):
        for _ in search.rounds():
            search.judge(search.scattered())

    assert np.median([least(SEARCHES[name], seed) for seed in range(9)]) < np.median(
        [least(at_random, seed) for seed in range(9)]
    )


def test_a_search_stops_after_twenty_iterations_without_gain():
    search = Search(lambda _: 1.0, np.zeros(2), np.ones(2), np.random.default_rng(0))
    SEARCHES["missa"](search)
    assert search.evaluations == 21 * 20

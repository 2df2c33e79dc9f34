import numpy as np
import pytest
from danqing.algorithms.mixing.kubelka_munk import Surface, layer, remission
from danqing.algorithms.mixing.ladder import Ladder
from danqing.algorithms.mixing.regressions import ACTIVATIONS
from danqing.algorithms.mixing.subsets import best_subsets
from danqing.algorithms.optimisation.entropy_search import entropy_search
from hypothesis import given, settings
from hypothesis import strategies as st
from paints import mixed
from scipy.optimize import nnls

seeds = st.integers(0, 10**6)


@given(seeds)
@settings(max_examples=30)
def test_layers_and_surfaces_go_both_ways(seed):
    k, s, ground = np.random.default_rng(seed).uniform(0.05, 0.95, (3, 20))
    assert remission(layer(k, s)) == pytest.approx(k / s)
    assert layer(1e3 * k, 1e3 * s, ground) == pytest.approx(layer(k, s))
    assert layer(1e-7 * k, 1e-7 * s, ground) == pytest.approx(ground, abs=1e-5)
    assert layer(k, s, layer(k, s, ground)) == pytest.approx(layer(2 * k, 2 * s, ground))
    assert Surface(0.04, 0.6).body(Surface(0.04, 0.6).measured(ground)) == pytest.approx(ground)


@given(seeds)
@settings(max_examples=30)
def test_the_best_of_all_subsets_is_scipys_nnls(seed):
    rng = np.random.default_rng(seed)
    columns, target = rng.random((12, 4)), rng.random(12)
    gram, pulls = (columns.T @ columns)[np.triu_indices(4)][:, None], (columns.T @ target)[:, None]
    gain = max(gains[0] for gains, _, _ in best_subsets(gram, pulls, 4))
    assert target @ target - gain == pytest.approx(nnls(columns, target)[1] ** 2, abs=1e-4)


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_each_activation_knows_its_slope(name):
    x, function = np.linspace(-3, 3, 20), ACTIVATIONS[name]
    assert (function(x + 1e-6)[0] - function(x)[0]) / 1e-6 == pytest.approx(1.0 * function(x)[1], abs=1e-4)


def test_eleven_steps_become_21_and_no_held_out_step_is_an_end():
    share = np.linspace(0, 1, 11).repeat(2)
    shares = np.c_[share, 1 - share]
    ladder = Ladder(mixed(["cinnabar", "chalk"], shares, [0.7, 1]), shares, np.empty((0, 31)))
    wide = ladder.interpolated()
    assert (wide.steps().max(), len(wide.shares)) == (20, 42)
    assert wide.spectra == pytest.approx(mixed(["cinnabar", "chalk"], wide.shares, [0.7, 1]), abs=0.01)
    assert ((ladder.step_folds() >= 0) == (share % 1 > 0)).all()
    assert set(ladder.replicate_folds()) == {0, 1}
    assert all(set(share[ladder.replicate_folds() != fold]) == set(share) for fold in (0, 1))


def test_entropy_search_beats_random_search():
    def cost(point):
        return float(np.square(point - (0.8, 0.3, 0.6)).sum())

    found = [entropy_search(cost, lambda rng, count: rng.random((count, 3)), 25, seed)[1].min() for seed in range(4)]
    chance = [min(map(cost, np.random.default_rng(seed).random((25, 3)))) for seed in range(40)]
    assert np.median(found) < np.median(chance) / 2

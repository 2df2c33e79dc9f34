import numpy as np
from danqing.algorithms.classification.area_accuracy import Trials
from danqing.algorithms.classification.cross_validation import matched_folds


def test_a_small_bad_class_counts_by_its_area():
    trials = Trials(np.array([1.0, 0.2]), np.array([40.0, 40.0]))
    assert trials.estimate(np.array([99, 1]), 0).overall > 0.93
    assert trials.estimate(np.array([1, 99]), 0).overall < 0.3


def test_the_interval_holds_the_truth_nine_times_in_ten():
    rng, held = np.random.default_rng(0), []
    truth = np.repeat(np.arange(6), 15)
    for _ in range(400):
        recalls, areas = rng.beta(8, 2, 6), rng.dirichlet(np.ones(6))
        found = np.where(rng.random(90) < recalls[truth], truth, -1)
        _, low, high = Trials.of(truth, found, np.arange(90), 6).estimate(areas, 0)
        held.append(low < recalls @ areas < high)
    assert 0.83 < np.mean(held) < 0.99


def test_polygons_are_held_out_whole_unless_the_map_lies_much_nearer_to_them():
    block = np.indices((12, 12)).reshape(2, -1).T
    corners = np.indices((4, 4)).reshape(2, -1).T
    groups = np.arange(16).repeat(144)
    for spacing, is_whole in ((20, False), (200, True)):
        places = (corners[:, None] * spacing + block).reshape(-1, 2)
        mapped = np.random.default_rng(0).uniform(0, 4 * spacing, (300, 2))
        folds = matched_folds(groups % 2, groups, places, mapped, 3, 0).reshape(16, -1)
        assert (np.ptp(folds, axis=1) == 0).all() == is_whole

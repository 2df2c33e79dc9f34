import numpy as np
import pytest
from danqing.algorithms.classification.cross_validation import BUFFER, cross_validate, grouped_folds, spatial_split
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge
from sklearn.model_selection import PredefinedSplit, cross_val_predict

seeds = st.integers(0, 10**6)


def test_cross_validation_is_that_of_scikit_learn():
    rng = np.random.default_rng(0)
    x, y, folds = rng.normal(size=(40, 3)), rng.normal(size=(40, 2)), rng.integers(4, size=40)
    found = cross_validate(lambda train, test: Ridge().fit(x[train], y[train]).predict(x[test]), folds)
    assert found == pytest.approx(cross_val_predict(Ridge(), x, y, cv=PredefinedSplit(folds)))


def test_a_sample_of_no_fold_always_trains():
    def predict(train, test):
        assert train[[1, 4]].all()
        return np.flatnonzero(test)

    assert cross_validate(predict, np.array([2, -1, 0, 2, -1, 0])).tolist() == [0, 2, 3, 5]


def test_folds_hold_out_whole_samples_and_never_a_whole_class():
    groups = np.repeat(np.arange(9), 4)
    labels = np.array([0, 0, 0, 0, 0, 0, 1, 1, 2])[groups]
    folds = grouped_folds(labels, groups, 3, 0)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert [len(set(folds[labels == label])) for label in (0, 1)] == [3, 2]
    assert set(folds[labels == 2]) == {-1}


@given(seeds)
@settings(max_examples=30)
def test_a_spatial_split_keeps_its_distance_and_every_class(seed):
    rng = np.random.default_rng(seed)
    points, labels = rng.integers(150, size=(200, 2)), rng.integers(5, size=200)
    train, test = spatial_split(points, labels, 0.5, rng)
    assert set(labels[train]) == set(labels)
    assert cdist(points[train], points[test], "chebyshev").min() > BUFFER

import numpy as np
import pytest
from danqing.algorithms.classification.forest import fit_forest
from danqing.algorithms.classification.metrics import agreement, confusion, folds_of
from danqing.algorithms.classification.svm import fit_svm
from danqing.algorithms.optimisation.population import Search
from danqing.algorithms.segmentation.superpixel_svm import SEARCHES
from sklearn import metrics
from sklearn.datasets import make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC


@pytest.mark.parametrize("classes", [2, 5])
def test_classifiers_predict_as_scikit_learn_does(classes):
    x, y = make_blobs(600, 6, centers=classes, cluster_std=7, random_state=0)
    train = x[:150], y[:150]
    assert (fit_svm(*train, 5, 0.01).predict(x)[0] == SVC(C=5, gamma=0.01).fit(*train).predict(x)).all()
    forest = RandomForestClassifier(9, max_features=3, random_state=1).fit(*train)
    assert fit_forest(*train, 9, 3, 1).predict(x)[1] == pytest.approx(forest.predict_proba(x).max(1))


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


def test_agreement_is_that_of_scikit_learn():
    truth, noise = np.random.default_rng(0).integers(0, 4, (2, 500))
    found = np.where(np.arange(500) % 3, truth, noise)
    ours = agreement(confusion(truth, found, 4))
    scores = metrics.accuracy_score, metrics.balanced_accuracy_score, metrics.cohen_kappa_score
    assert [ours.overall, ours.average, ours.kappa] == pytest.approx([score(truth, found) for score in scores])
    assert np.allclose(
        [ours.precision, ours.recall, ours.f1], metrics.precision_recall_fscore_support(truth, found, average=None)[:3]
    )


def test_folds_hold_out_whole_samples_and_never_a_whole_class():
    groups = np.repeat(np.arange(9), 4)
    labels = np.array([0, 0, 0, 0, 0, 0, 1, 1, 2])[groups]
    folds = folds_of(labels, groups, 3, 0)
    assert all(len(set(folds[groups == group])) == 1 for group in groups)
    assert [len(set(folds[labels == label])) for label in (0, 1)] == [3, 2]
    assert set(folds[labels == 2]) == {-1}

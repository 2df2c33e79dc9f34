import numpy as np
import pytest
from danqing.algorithms.classification.forest import fit_forest
from danqing.algorithms.classification.metrics import agreement, confusion
from danqing.algorithms.classification.svm import fit_svm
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


def test_agreement_is_that_of_scikit_learn():
    truth, noise = np.random.default_rng(0).integers(0, 4, (2, 500))
    found = np.where(np.arange(500) % 3, truth, noise)
    ours = agreement(confusion(truth, found, 4))
    scores = metrics.accuracy_score, metrics.balanced_accuracy_score, metrics.cohen_kappa_score
    assert [ours.overall, ours.average, ours.kappa] == pytest.approx([score(truth, found) for score in scores])
    assert np.allclose(
        [ours.precision, ours.recall, ours.f1], metrics.precision_recall_fscore_support(truth, found, average=None)[:3]
    )

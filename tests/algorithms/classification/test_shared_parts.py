import numpy as np
import pytest
from danqing.algorithms.classification.self_training import self_train
from danqing.algorithms.classification.student_t import log_densities, whitening_of
from danqing.algorithms.classification.uncertainty_sampling import spread_out, uncertain_places
from scipy import stats


def test_the_student_t_density_is_scipys():
    rng = np.random.default_rng(0)
    means, roots, points = rng.normal(size=(3, 4)), rng.normal(size=(3, 4, 6)), rng.normal(size=(20, 4))
    covariances = roots @ roots.mT
    whitening = whitening_of(covariances)
    distances = np.square((points - means[:, None]) @ whitening.mT).sum(2)
    logs = np.array([stats.multivariate_t(*pair, 8).logpdf(points) for pair in zip(means, covariances, strict=True)])
    assert log_densities(distances, whitening, 8) == pytest.approx(logs - logs.max(0))


@pytest.mark.parametrize(("rounds", "fits"), [(2, 2), (9, 3)])
def test_self_training_learns_from_sure_pixels_until_it_is_refused(rounds, fits):
    def refit(model, labels):
        assert labels.tolist() == [0, -1, 1]
        return model + 1 if model < 3 else None

    assert self_train(0, lambda _: np.array([[0.9, 0.6, 0.1], [0.1, 0.4, 0.9]]), refit, rounds) == fits


def test_uncertainty_sampling_picks_patches_and_not_edges():
    labels = np.arange(2).repeat(50)[None].repeat(70, 0)
    confidence = np.full(labels.shape, 99, np.uint8)
    confidence[:, 50] = 50
    confidence[9:12, 19:22], confidence[39:42, 79:82] = 40, 60
    places = spread_out(uncertain_places(labels, confidence, 2), 2)
    assert places == pytest.approx(np.array([(10, 20, 0, 0.4), (40, 80, 1, 0.6)]))

import numpy as np
import pytest
from danqing.algorithms.classification.kernel_ridge import fit_kernel_ridge
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict


def test_it_is_scikit_learns_and_so_is_its_cross_validation():
    labels, groups = np.repeat([0, 1, 2], 8), np.arange(24) // 2
    kernel = rbf_kernel(np.random.default_rng(0).normal(size=(24, 5)) + labels[:, None])
    weights, held_out = fit_kernel_ridge(kernel, np.arange(24), labels, groups, 0.1)
    peer, targets = KernelRidge(alpha=0.1, kernel="precomputed"), np.eye(3)[labels] - 1 / 3
    assert kernel @ weights == pytest.approx(peer.fit(kernel, targets).predict(kernel), abs=1e-4)
    assert held_out == pytest.approx(cross_val_predict(peer, kernel, targets, groups=groups, cv=LeaveOneGroupOut()))

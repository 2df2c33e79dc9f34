"""Principal component analysis (PCA) of spectra. It is as short as the call to scikit-learn, and spares its import."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array


class Components(NamedTuple):
    """The mean spectrum, the axes (components, bands) from the strongest, and each one's share of the variance."""

    mean: Array
    axes: Array
    shares: Array


def principal_components(spectra: Array) -> Components:
    """Of `spectra` (bands, n). Each axis is turned so that its largest weight is positive."""
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(spectra, bias=True)))
    variances, axes = variances[::-1].clip(0), axes.T[::-1]
    signs = np.sign(axes[np.arange(len(axes)), np.abs(axes).argmax(1)])
    return Components(spectra.mean(1, float), axes * signs[:, None], variances / max(variances.sum(), 1e-300))

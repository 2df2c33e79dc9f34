"""Open-set rejection for a ladder: whether only light, dust and thickness set a spectrum apart from its mixture.

The allowances under which shares are estimated are in units of reflectance, and so let one dark paint pass for another.
This test is of the angle, which a dark paint keeps as well as a light one.
"""

import math
from typing import NamedTuple

import numpy as np

from ..kernel import Array, fast_kernel
from ..spectral.dust import dustier, sloping_veil, thicker
from .forward import Forward

MAX_MISFIT = math.radians(2.5)
"""The angle that may be left unexplained."""
VEIL, VEIL_SLOPE, THICKNESS, SHARE, GAIN = 0.4, 0.04, 0.8, 0.1, 100
"""The change of each kind that alone would use up the misfit. `VEIL` is the share of paint that dust hides."""
DEVIATIONS = 4
"""The same for the ways in which the ladder's own swatches vary."""
DEEPEST_SHADE = 0.45
"""The least gain. Below it a black would pass for any paint under thick dust in deep shade."""


@fast_kernel
def _forms(places: Array, nodes: Array, levels: Array, matrices: Array, gains: Array) -> Array:
    """(2, n): each of `places` (n, axes) in the quadratic and in the linear form of its level and node."""
    found = np.empty((2, len(places)), np.float32)
    for x in range(len(places)):
        place, matrix, form = places[x], matrices[levels[x], nodes[x]], gains[levels[x], nodes[x]]
        left, gain = np.float32(0), np.float32(0)
        for i in range(len(place)):
            row = matrix[i, i] * place[i] / np.float32(2)
            for j in range(i):
                row += matrix[i, j] * place[j]
            left += row * place[i]
            gain += form[i] * place[i]
        found[0, x], found[1, x] = 2 * left, gain
    return found


def _allowed(squares: Array, variances: Array | float, axes: int) -> Array:
    """The squared misfit that spectra of these squared lengths may have, with noise of these `variances` in a band."""
    freedom = max(axes - 2, 1)
    return MAX_MISFIT**2 * squares + variances * (freedom + 2.5 * (2 * freedom) ** 0.5)


class Gate(NamedTuple):
    """For each level of noise and each recipe, the quadratic form that gives a spectrum's squared misfit.

    `gains` are the linear forms that give the light on it.
    """

    matrices: Array
    gains: Array

    @classmethod
    def of(cls, forward: Forward, recipes: Array, seeing: Array, variances: Array) -> "Gate":
        """For spectra that the matrix `seeing` gives from the forward model's, at each of the noise `variances`."""
        spectra = forward.spectra(recipes)
        on_a_wall = [
            GAIN * spectra,
            VEIL * dustier(spectra),
            VEIL_SLOPE * sloping_veil(spectra, forward.grounds.shape[1]),
            THICKNESS * thicker(spectra),
        ]
        ways = [
            np.stack(on_a_wall, 1),
            SHARE * forward.slopes(recipes),
            DEVIATIONS * forward.changes(recipes, forward.noise),
        ]
        changes = np.concatenate(ways, 1) @ seeing.T
        # Noise widens the misfit that is allowed. It must not also allow more dust.
        allowed = _allowed(np.square(spectra @ seeing.T).sum(1), variances[:, None], len(seeing))
        spread = changes.mT @ changes / allowed[..., None, None]
        matrices = np.linalg.inv(spread + np.eye(len(seeing)))
        gains = GAIN * (matrices @ changes[:, 0, :, None])[..., 0] / allowed[..., None]
        return cls(matrices.astype(np.float32), gains.astype(np.float32))

    def foreign(self, places: Array, nodes: Array, levels: Array, variances: Array | float) -> Array:
        """Which of `places` (n, axes) are not the recipes of their `nodes`, given a band's noise `variances`."""
        allowed = _allowed(np.einsum("ij,ij->i", places, places), variances, places.shape[1])
        left, gains = _forms(places, nodes, levels, self.matrices, self.gains)
        return (left > allowed) | (gains < DEEPEST_SHADE)

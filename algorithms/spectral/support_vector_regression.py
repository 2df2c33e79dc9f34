"""ε-support vector regression by sequential minimal optimisation, with LIBSVM's choice of pairs (Fan et al. 2005).

Nested cross-validation on a chart fits thousands of tiny machines, and scikit-learn spends nine tenths of that time on
checking its arguments.
"""

import numpy as np

from ..kernel import Array, kernel

MOST_STEPS = 10**6


@kernel
def fit_svr(gram: Array, targets: Array, cost: float, epsilon: float, tolerance: float) -> tuple[Array, float]:
    """The weights (n,) of the samples and the offset, from their kernel matrix (n, n) and `targets` (n,).

    A weight is the sum of two variables, from 0 to `cost` and from -`cost` to 0. `slopes` is how much the dual
    objective gains as each of them rises.
    """
    n = len(targets)
    values, slopes, lowest, highest = np.zeros(2 * n), np.empty(2 * n), np.zeros(2 * n), np.zeros(2 * n)
    for k in range(n):
        slopes[k], slopes[n + k] = targets[k] - epsilon, targets[k] + epsilon
        highest[k], lowest[n + k] = cost, -cost
    for _ in range(MOST_STEPS):
        up, steepest = 0, -np.inf
        for k in range(2 * n):
            if values[k] < highest[k] and slopes[k] >= steepest:
                up, steepest = k, slopes[k]
        down, gentlest, most_gain, step, i = -1, np.inf, 0.0, 0.0, up % n
        for k in range(2 * n):
            if values[k] > lowest[k]:
                gentlest, gap, j = min(gentlest, slopes[k]), steepest - slopes[k], k - n * (k >= n)
                curvature = max(gram[i, i] + gram[j, j] - 2 * gram[i, j], 1e-12)
                if gap > 0 and gap * gap / curvature >= most_gain:
                    down, most_gain, step = k, gap * gap / curvature, gap / curvature
        if down < 0 or steepest - gentlest < tolerance:
            break
        room_above, room_below = highest[up] - values[up], values[down] - lowest[down]
        step = min(step, room_above, room_below)
        values[up] = highest[up] if step == room_above else values[up] + step
        values[down] = lowest[down] if step == room_below else values[down] - step
        for k in range(n):
            change = step * (gram[i, k] - gram[down % n, k])
            slopes[k] -= change
            slopes[n + k] -= change
    total, free = 0.0, 0
    for k in range(2 * n):
        if lowest[k] < values[k] < highest[k]:
            total, free = total + slopes[k], free + 1
    return values[:n] + values[n:], total / free if free else (steepest + gentlest) / 2

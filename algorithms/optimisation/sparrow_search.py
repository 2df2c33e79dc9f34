"""Sparrow search (Xue and Shen 2020) and its multi-strategy improvement, MISSA (Yan et al.)."""

import numpy as np

from ..kernel import Array
from .population import Search

SAFETY, PRODUCERS = 0.6, 0.7


def _forage(search: Search, birds: Array, costs: Array, inertia: float, scouts: float) -> Array:
    """New places for birds that are sorted from best to worst."""
    rng, (count, dimensions) = search.rng, birds.shape
    moved = birds.copy()
    rank = np.arange(1, count + 1)[:, None]
    leading = round(PRODUCERS * count)
    if rng.random() < SAFETY:
        moved[:leading] *= inertia * np.exp(-rank[:leading] / ((1 - rng.random((leading, 1))) * search.iterations))
    else:
        moved[:leading] += inertia * rng.standard_normal((leading, 1))
    for i in range(leading, count):
        if i + 1 > count / 2:
            moved[i] = rng.standard_normal() * np.exp(np.minimum((birds[-1] - birds[i]) / (i + 1) ** 2, 50))
        else:
            moved[i] = moved[0] + np.mean(rng.choice((-1, 1), dimensions) * np.abs(birds[i] - moved[0]))
    for i in rng.choice(count, max(round(scouts * count), 1), replace=False):
        if costs[i] > costs[0]:
            moved[i] = birds[0] + rng.standard_normal(dimensions) * np.abs(birds[i] - birds[0])
        else:
            moved[i] = birds[i] + rng.uniform(-1, 1) * np.abs(birds[i] - birds[-1]) / (costs[i] - costs[-1] + 1e-12)
    return moved


def _keep_better(search: Search, birds: Array, costs: Array, moved: Array) -> tuple[Array, Array]:
    new = search.judge(moved)
    birds, costs = np.where((new < costs)[:, None], moved, birds), np.minimum(new, costs)
    order = np.argsort(costs, kind="stable")
    return birds[order], costs[order]


def ssa(search: Search) -> None:
    """The original search."""
    birds = search.scattered()
    birds, costs = _keep_better(search, birds, np.full(len(birds), np.inf), birds)
    for _ in search.rounds():
        birds, costs = _keep_better(search, birds, costs, _forage(search, birds, costs, 1, 0.2))


def _tent_start(search: Search) -> Array:
    chaos = [search.rng.random(len(search.low))]
    while len(chaos) < search.size:
        chaos.append(np.where(chaos[-1] < 0.7, chaos[-1] / 0.7, (1 - chaos[-1]) / 0.3))
    return np.asarray(search.high - (search.high - search.low) * np.array(chaos))


def _returned(search: Search, places: Array) -> Array:
    """Birds that flew out come back inside by a random share of how far they overshot."""
    inside = np.clip(places, search.low, search.high)
    overshoot = np.clip(places - inside, search.low - search.high, search.high - search.low)
    return np.asarray(inside - search.rng.random(places.shape) * overshoot)


def missa(search: Search) -> None:
    """A Tent-map start, falling inertia, ever fewer scouts, t-mutation of the best bird, and random return."""
    birds = _tent_start(search)
    birds, costs = _keep_better(search, birds, np.full(len(birds), np.inf), birds)
    for number, over in search.rounds():
        moved = _forage(search, birds, costs, 0.9 - 0.5 * over**2, 0.2 - 0.15 * over)
        if search.rng.random() < 0.5 - 0.3 * over:
            moved[0] = birds[0] + birds[0] * search.rng.standard_t(number, birds.shape[1])
        birds, costs = _keep_better(search, birds, costs, _returned(search, moved))

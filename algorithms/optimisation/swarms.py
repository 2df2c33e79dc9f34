"""The searches against which MISSA was published, with that paper's settings."""

from collections.abc import Callable

import numpy as np

from ..kernel import Array
from .population import Search


def _swarm(search: Search, breed: Callable[[Search, Array, Array], None] | None) -> None:
    rng, places = search.rng, search.scattered()
    speeds, limit = np.zeros_like(places), 0.2 * (search.high - search.low)
    own_costs, own_best = search.judge(places), places.copy()
    for _, over in search.rounds():
        pull = rng.random(places.shape) * (own_best - places) + rng.random(places.shape) * (search.best - places)
        speeds = np.clip((0.9 - 0.5 * over) * speeds + 2 * pull, -limit, limit)
        places = places + speeds
        if breed:
            breed(search, places, own_costs)
        costs = search.judge(places)
        own_best = np.where((costs < own_costs)[:, None], places, own_best)
        own_costs = np.minimum(costs, own_costs)


def pso(search: Search) -> None:
    """Particle swarm, with c1 = c2 = 2."""
    _swarm(search, None)


def _breed(search: Search, places: Array, costs: Array) -> None:
    better, worse = np.array_split(np.argsort(costs, kind="stable"), 2)
    mothers, fathers = places[search.rng.choice(better, (2, len(worse)))]
    children = mothers + search.rng.random(mothers.shape) * (fathers - mothers)
    places[worse] = np.where(search.rng.random(children.shape) < 0.1, search.scattered()[worse], children)


def ga_pso(search: Search) -> None:
    """Particle swarm whose worse half is replaced by mutated offspring of the better half."""
    _swarm(search, _breed)


def woa(search: Search) -> None:
    """Whale optimisation (Mirjalili and Lewis 2016), with a spiral of b = 0.8."""
    rng, whales = search.rng, search.scattered()
    search.judge(whales)
    for _, over in search.rounds():
        stride, swing, turn, choice = rng.uniform(-1, 1, (4, len(whales), 1))
        stride *= 2 * (1 - over)
        prey = np.where(np.abs(stride) < 1, search.best, rng.permutation(whales))
        spiral = np.abs(search.best - whales) * np.exp(0.8 * turn) * np.cos(2 * np.pi * turn) + search.best
        whales = np.where(choice < 0, prey - stride * np.abs((swing + 1) * prey - whales), spiral)
        search.judge(whales)


def soa(search: Search) -> None:
    """Seagull optimisation (Dhiman and Kumar 2019), with fc = 2 and u = v = 1."""
    rng, gulls = search.rng, search.scattered()
    search.judge(gulls)
    for _, over in search.rounds():
        stride, angle = 2 * (1 - over), rng.uniform(0, 2 * np.pi, gulls.shape)
        gap = np.abs(stride * gulls + 2 * stride**2 * rng.random(gulls.shape) * (search.best - gulls))
        # The spiral's radius is taken relative to its last turn; as printed it reaches 535, far outside any box.
        gulls = search.best + gap * np.exp(3 * (angle - 2 * np.pi)) * np.cos(angle) * np.sin(angle) * angle
        search.judge(gulls)

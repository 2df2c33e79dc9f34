"""What the searches share: a box to search, a count of evaluations, and the rule for stopping."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from ..kernel import Array


@dataclass
class Search:
    """A minimisation of `objective` between `low` and `high`, with the best place found so far.

    It ends after `iterations`, after `patience` iterations without gain, or when `budget` evaluations are spent.
    """

    objective: Callable[[Array], float]
    low: Array
    high: Array
    rng: np.random.Generator
    size: int = 20
    iterations: int = 100
    patience: int = 20
    budget: float = np.inf
    evaluations: int = 0
    least: float = np.inf
    best: Array = field(default_factory=lambda: np.empty(0))

    def scattered(self) -> Array:
        """A population spread evenly at random."""
        return self.rng.uniform(self.low, self.high, (self.size, len(self.low)))

    def judge(self, places: Array) -> Array:
        """Clip `places` to the box, in place, and evaluate them."""
        costs = np.full(len(places), np.inf)
        np.clip(places, self.low, self.high, out=places)
        for i, place in enumerate(places):
            if self.evaluations < self.budget:
                costs[i] = self.objective(place)
                self.evaluations += 1
            if costs[i] < self.least:
                self.least, self.best = float(costs[i]), place.copy()
        return costs

    def rounds(self) -> Iterator[tuple[int, float]]:
        """Each iteration's number, from 1, and the share of the search that is then over."""
        idle = 0
        for number in range(1, self.iterations + 1):
            before = self.least
            yield number, max(number / self.iterations, self.evaluations / self.budget)
            idle = 0 if self.least < before else idle + 1
            if idle >= self.patience or self.evaluations >= self.budget:
                return

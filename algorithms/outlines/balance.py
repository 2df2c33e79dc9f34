"""Moving spans sideways by fractions of a pixel, until regions and classes have the areas of their pixels."""

import numpy as np

from ..kernel import Array, kernel
from .arcs import cap_area
from .knots import Knots
from .pixel_edges import Boundaries, on_frame, region_areas, swept_areas
from .spans import ROUNDED, UNRULED

MOST = 0.45
"""No span moves further than this, in pixels."""


@kernel
def _swept(places: Array, ends: Array, bulges: Array) -> tuple[Array, Array]:
    areas, lengths = np.empty(len(ends)), np.empty(len(ends))
    for i, bulge in enumerate(bulges):
        x0, y0, x1, y1 = places[ends[i, 0], 0], places[ends[i, 0], 1], places[ends[i, 1], 0], places[ends[i, 1], 1]
        chord = np.hypot(x1 - x0, y1 - y0)
        areas[i], lengths[i] = (x0 + x1) * (y1 - y0) / 2 + cap_area(chord, bulge), chord * (1 + 0.6 * bulge * bulge)
    return areas, lengths


def _span_sums(knots: Knots) -> list[Array]:
    """The area that each span adds on its left, and its length."""
    return [np.bincount(knots.owners, part) for part in _swept(knots.places, knots.ends, knots.bulges)]


class Balance:
    """The areas that the regions and classes of some boundaries should have.

    The boundaries may be one band of a map. `areas` are those of the whole regions, and `allowances` has, for
    no-data and each class, its pixels in the whole map over its pixel edges.
    """

    def __init__(self, boundaries: Boundaries, shape: tuple[int, int], areas: Array, allowances: Array) -> None:
        runs, edges, classes = boundaries
        self.boundaries, self.runs, self.kinds = boundaries, runs, classes + 1
        whole, wanted = (region_areas(boundaries, swept) for swept in swept_areas(runs, edges))
        self.elsewhere = areas - whole
        self.wanted = wanted + self.elsewhere
        self.perimeters = np.bincount(np.r_[runs["left"], runs["right"]], np.tile(runs["count"], 2), len(classes))
        self.pixels = np.bincount(self.kinds, areas)
        self.shares = np.bincount(self.kinds, self.perimeters) * allowances[: len(self.pixels)]
        self.framed = on_frame(boundaries, shape)

    def restate(self, changes: Array) -> None:
        """Allow for what other bands have added to each region by now."""
        self.elsewhere, self.wanted = self.elsewhere + changes, self.wanted + changes
        self.pixels = self.pixels + np.bincount(self.kinds, changes)

    def _whole_areas(self, spans: Array, swept: Array) -> Array:
        return np.asarray(region_areas(self.boundaries, np.bincount(spans["run"], swept)) + self.elsewhere)

    def _sides(self, spans: Array) -> tuple[Array, Array, Array]:
        run = spans["run"]
        movable = ~self.framed[run] & (spans["hold"] < ROUNDED) & (spans["rule"] == UNRULED)
        return self.runs["left"][run], self.runs["right"][run], movable

    def areas(self, spans: Array, knots: Knots) -> Array:
        """The regions' areas as drawn."""
        return self._whole_areas(spans, _span_sums(knots)[0])

    def errors(self, areas: Array) -> Array:
        """The relative error in area of no-data, which is given as 0, and of each class."""
        errors = np.abs(np.bincount(self.kinds, areas) - self.pixels) / np.maximum(self.shares, 1)
        return np.r_[0, errors[1:]]

    def fit_regions(self, spans: Array, knots: Knots) -> None:
        """Grow or shrink each region. The smaller of two neighbours has the say, as it has more to lose."""
        left, right, movable = self._sides(spans)
        growth = 1.1 * (self.wanted - self.areas(spans, knots)) / np.maximum(self.perimeters, 1)
        ruled = spans["rule"] != UNRULED
        growth[left[ruled]] = growth[right[ruled]] = 0  # Free edges need not make up for what a rule has moved.
        say = self.perimeters[right] / (self.perimeters[left] + self.perimeters[right])
        spans["shift"] = np.clip(
            spans["shift"] + movable * ((1 - say) * growth[right] - say * growth[left]), -MOST, MOST
        )

    def fit_classes(self, spans: Array, knots: Knots) -> None:
        """Move all edges between two classes alike, by the least that gives every class its area."""
        left, right, movable = self._sides(spans)
        left, right, count = self.kinds[left], self.kinds[right], len(self.pixels)
        swept, lengths = _span_sums(knots)
        shared = np.bincount(left * np.int64(count) + right, lengths * movable, count**2).reshape(count, count)
        shared = shared + shared.T
        lacking = self.pixels - np.bincount(self.kinds, self._whole_areas(spans, swept))
        push = np.linalg.solve(np.diag(shared.sum(1) + 0.01) - shared, lacking)
        spans["shift"] = np.clip(spans["shift"] + movable * (push[right] - push[left]), -MOST, MOST)

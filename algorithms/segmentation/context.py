"""What a place is, by its surroundings as well as its colour.

Kernel ridge regression scores each class from the likeness of a pixel to the samples, in its token's features and in
its own colour. The scores are then multiplied out with the paints' colour densities. How much each counts is fitted on
held-out samples. The tokens are coarse and the colours are not, so edges and thin lines follow the colours.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import scipy

from ..classification.cross_validation import among_first
from ..classification.kernel_ridge import fit_kernel_ridge
from ..classification.protocol import PATCH, Described, check
from ..colour.spaces import lab
from ..features.tokens import FILTER_BANK, NETWORK, Tokens, interpolated, neighbours
from ..kernel import Array, fast_kernel, unsigned
from .colour_density import NAT, Evidence

EXTRACTORS = (NETWORK, FILTER_BANK)
"""Model files hold an index into these."""
MOST_PROTOTYPES = 768
RIDGE = 0.03
COLOUR_SHARE, COLOUR_WIDTH, LIGHTNESS = 0.3, 40.0, 0.6
"""The part of the kernel that depends on colour, its width in Lab, and the weight of lightness there."""
NODES = 6
"""Along each channel of the RGB lattice on which the scores are worked out, and from which pixels interpolate."""
FINE = 256
"""Steps to one nat, in the table from which a pixel's chances are summed."""
USUAL_TRUST = {0.6: (9.0, 0.17, 0.3, 0.9), 0.95: (5.0, 0.5, 0.6, 0.35)}
"""The prior weights of the scores, of the colour densities, of those again where a pixel stands out, and of the
classes' shares, by the share of samples that colour alone gets right. Samples lie in clear places, where context does
well, so they understate what colour is worth in fine pattern."""
OUTWEIGHED = 0.75
"""The part of the context's evidence that a pixel loses by standing out."""
AROUND, STANDING_OUT = 15, 24.0
"""A pixel stands out by half if it is this far, in grey levels, from the mean of a square of that side."""
RAREST = 0.005
"""The share of the picture that a class is given at the least, so that none is ruled out."""


def standing_out(filtered: Array, valid: Array) -> Array:
    """From 0 where a pixel has the colour of its surroundings to 1 on a thin line, which no token describes."""
    weights = np.maximum(scipy.ndimage.uniform_filter(valid.astype(np.float32), AROUND), 1e-3)
    apart = np.zeros(valid.shape, np.float32)
    for band in filtered:
        apart += (band - scipy.ndimage.uniform_filter(band.astype(np.float32), AROUND) / weights) ** 2 / 3
    return np.asarray(apart / (apart + STANDING_OUT**2))


def _colour_kernel(colours: Array, prototypes: Array) -> Array:
    scale = np.array((LIGHTNESS, 1, 1), np.float32) / COLOUR_WIDTH
    one, other = lab(colours) * scale, lab(prototypes) * scale
    apart = (one**2).sum(1)[:, None] + (other**2).sum(1) - 2 * one @ other.T
    return np.asarray(1 - COLOUR_SHARE + COLOUR_SHARE / (1 + apart))


def _trust(scores: Array, colour: Array, stands_out: Array, labels: Array) -> Array:
    """The weights under which held-out samples are likeliest, near `USUAL_TRUST` unless the samples object."""
    right = np.mean(colour.argmax(1) == labels)
    *usual, shares = (np.interp(right, list(USUAL_TRUST), ends) for ends in zip(*USUAL_TRUST.values(), strict=True))
    stands_out = stands_out[:, None]
    terms = np.stack([scores * (1 - OUTWEIGHED * stands_out), colour, colour * stands_out], -1)
    # Neighbours in a stroke repeat one another, so a class counts as no more than some thirty samples.
    counts = np.minimum(30 / np.bincount(labels)[labels], 1)

    def loss(logs: Array) -> float:
        likelihoods = scipy.special.log_softmax(terms @ np.exp(logs), 1)[np.arange(len(labels)), labels]
        return float(6 * ((logs - np.log(usual)) ** 2).sum() - counts @ np.maximum(likelihoods, -6))

    return np.append(np.exp(scipy.optimize.minimize(loss, np.log(usual)).x), shares)


def _log_shares(logits: Array, trust: float) -> Array:
    """Each class's share of a picture by expectation maximisation (Saerens et al. 2002), as a term for its logit."""
    bias = np.zeros(logits.shape[1])
    for _ in range(10):
        bias = trust * np.log(scipy.special.softmax(logits + bias, 1).mean(0) + RAREST)
    return bias


def _familiarity(likeness: Array) -> float:
    """The cosine between a place and its nearest prototype, which a quarter of the places exceed."""
    return float(1 + np.log(np.quantile(likeness.max(-1).astype(np.float32), 0.75)))


@fast_kernel
def _fused(
    lattice: Array, rows: tuple[Array, Array, Array], columns: tuple[Array, Array, Array], rgb: Array, indices: Array,
    colour_costs: Array, weights: Array, best: Array, costs: Array,
) -> None:  # fmt: skip
    """Slice the `lattice` (token rows, token columns, nodes, classes) of logits at each pixel's place and colour."""
    classes, step, one = lattice.shape[3], np.float32((NODES - 1) / 255.01), np.float32(1)
    logits, weighed, places = np.empty(classes, np.float32), np.empty(16, np.float32), np.empty(16, np.uint64)
    line, chances = np.empty(lattice[0].size, np.float32), np.zeros(6 * FINE + 1, np.float32)
    chances[:-1] = np.exp(-np.arange(6 * FINE) / FINE)
    for y in range(indices.shape[0]):
        upper, lower, down = lattice[rows[0][y]].ravel(), lattice[rows[1][y]].ravel(), rows[2][y]
        for i in range(len(line)):
            line[i] = upper[i] + (lower[i] - upper[i]) * down
        for x in range(indices.shape[1]):
            red, green, blue = rgb[0, y, x] * step, rgb[1, y, x] * step, rgb[2, y, x] * step
            node = (int(red) * NODES + int(green)) * NODES + int(blue)
            red, green, blue = red - np.floor(red), green - np.floor(green), blue - np.floor(blue)
            left, right, across = columns[0][x] * NODES**3, columns[1][x] * NODES**3, columns[2][x]
            for corner in range(8):
                r, g, b = corner >> 2, corner >> 1 & 1, corner & 1
                weight = (red if r else one - red) * (green if g else one - green) * (blue if b else one - blue)
                weighed[corner], weighed[8 + corner] = weight - weight * across, weight * across
                own = node + (r * NODES + g) * NODES + b
                places[corner], places[8 + corner] = (left + own) * classes, (right + own) * classes
            of_context, of_colour, index = weights[y, x, 0], weights[y, x, 1] / np.float32(NAT), unsigned(indices[y, x])
            winner, top = 0, np.float32(-np.inf)
            for c in range(classes):
                score = np.float32(0)
                for corner in range(16):
                    score += weighed[corner] * line[places[corner] + unsigned(c)]
                logits[c] = of_context * score - of_colour * colour_costs[index, c]
                winner, top = c if logits[c] > top else winner, max(logits[c], top)
            total = np.float32(0)
            for c in range(classes):
                total += chances[unsigned(min((top - logits[c]) * np.float32(FINE) + np.float32(0.5), 6 * FINE))]
            top += np.log(total)
            best[y, x] = winner
            for c in range(classes):
                costs[y, x, c] = min((top - logits[c]) * np.float32(NAT) + np.float32(0.5), np.float32(255))


@dataclass(frozen=True)
class ContextModel:
    """Made for the features of an `extractor`, in tokens of these `sides`, which it scales by `mean` and `spread`.

    The prototypes are samples, with unit `features` (n, levels, values), `colours`, `labels` and the regression's
    `weights` (n, classes). `trust` is as `USUAL_TRUST`, and `bias` favours the classes that cover most.
    `familiarity` is that of its own photographs, as `_familiarity` measures it.
    """

    extractor: str
    sides: Array
    mean: Array
    spread: Array
    features: Array
    colours: Array
    labels: Array
    weights: Array
    trust: Array
    bias: Array
    familiarity: Array

    STORED = ("sides", "mean", "spread", "features", "colours", "labels", "weights", "trust", "bias", "familiarity")

    @classmethod
    def blank(cls, described: Described) -> Self:
        """One that scales features as suits these photographs, and has learnt nothing yet."""
        mean, spread = described.survey.mean(0), described.survey.std(0)
        spread += 0.01 * spread.mean() + 1e-6
        features, nothing = np.empty((0, *mean.shape), np.float16), np.empty(0, np.int64)
        return cls(described.extractor, described.sides, mean, spread, features, np.empty((0, 3)), *[nothing] * 5)

    def _unit(self, features: Array, level: int | slice = slice(None)) -> Array:
        scaled = np.subtract(features, self.mean[level], dtype=np.float32)
        scaled /= self.spread[level]
        scaled /= np.sqrt(np.einsum("...i,...i", scaled, scaled))[..., None] + 1e-6
        return np.asarray(scaled)

    @cached_property
    def _prototypes(self) -> Array:
        return np.asarray(self.features, np.float32)

    def _likeness(self, unit: Array) -> Array:
        """Between places with these `unit` features and the prototypes."""
        cosines = unit.reshape(len(unit), -1) @ self._prototypes.reshape(len(self.features), -1).T
        return np.asarray(np.exp(cosines / len(self.sides) - 1))

    def _kernel(self, unit: Array, colours: Array) -> Array:
        return np.asarray(self._likeness(unit) * _colour_kernel(colours, self.colours))

    def taught(
        self, features: Array, colours: Array, labels: Array, groups: Array, classes: int
    ) -> tuple["ContextModel", Array]:
        """With these samples added to its own; and their scores (n, classes) with each of the `groups` left out."""
        old = len(self.labels)
        unit = np.concatenate([self.features, self._unit(features).astype(np.float16)])
        colours, labels = np.r_[self.colours, colours].astype(np.float32), np.r_[self.labels, labels]
        # The newest come first where a class has too many, since they are what the model lacked.
        order = np.roll(np.arange(len(labels)), -old)
        chosen = np.sort(order[among_first(labels[order], max(MOST_PROTOTYPES // classes, 8))])
        model = replace(self, features=unit[chosen], colours=colours[chosen], labels=labels[chosen])
        kernel = model._kernel(unit.astype(np.float32), colours)
        weights, held_out = fit_kernel_ridge(kernel, chosen, labels, np.r_[-1 - np.arange(old), groups], RIDGE)
        return replace(model, weights=weights), held_out[old:]

    def calibrated(self, scores: Array, colour: Array, stands_out: Array, labels: Array) -> Self:
        """With the `trust` that held-out samples bear out. `colour` (n, classes) is their log posterior by colour."""
        return replace(self, trust=_trust(scores, colour, stands_out, labels))

    def _weights(self, stands_out: Array) -> tuple[Array, Array]:
        """Of the context and of the colour, for pixels that stand out so much."""
        return 1 - OUTWEIGHED * stands_out, self.trust[1] + self.trust[2] * stands_out

    def logits(self, scores: Array, colour: Array, stands_out: Array) -> Array:
        """The evidence (n, classes) at some places, before any `bias`."""
        of_context, of_colour = self._weights(stands_out[:, None])
        return np.asarray(of_context * (self.trust[0] * scores) + of_colour * colour)

    def balanced(self, described: Described, colour: Array) -> Self:
        """With the `bias` that suits a survey, of which `colour` is the log posterior by colour."""
        likeness = self._likeness(self._unit(described.survey))
        scores = (likeness * _colour_kernel(described.survey_colours, self.colours)) @ self.weights
        bias = _log_shares(self.logits(scores, colour, np.zeros(len(colour))), self.trust[3])
        familiarity = min([_familiarity(likeness), *self.familiarity])
        return replace(self, bias=bias, familiarity=np.array([familiarity]))

    def resemblance(self, likeness: Tokens) -> float:
        """About 1 for a photograph like its own, and under a half for something else. A filter bank cannot tell."""
        return _familiarity(likeness.levels[0]) / self.familiarity.item() if self.extractor == NETWORK else 1.0

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], classes: int) -> Self:
        """Checked, since compiled code trusts its shapes."""
        model = cls(EXTRACTORS[arrays["context/extractor"].item()], *(arrays[f"context/{one}"] for one in cls.STORED))
        count, levels, values = model.features.shape
        check(model.sides.shape == (levels,) and (model.sides >= 1).all() and model.trust.shape == (4,))
        check(model.familiarity.item() > 0)
        check(model.mean.shape == model.spread.shape == (levels, values) and model.bias.shape == (classes,))
        check(model.colours.shape == (count, 3) and model.weights.shape == (count, classes))
        check(model.labels.shape == (count,) and set(model.labels.tolist()) == set(range(classes)))
        return model

    def arrays(self) -> dict[str, Array]:
        """For a model file."""
        arrays = {name: getattr(self, name) for name in self.STORED}
        arrays["extractor"] = np.array([EXTRACTORS.index(self.extractor)], np.uint8)
        return {f"context/{name}": array for name, array in arrays.items()}

    def likeness(self, tokens: Tokens, part: tuple[slice, slice] | None = None) -> Tokens:
        """One level, the finest, that has each token's likeness to each prototype: all over, or around a `part`."""
        part = part or (slice(0, tokens.shape[0]), slice(0, tokens.shape[1]))
        cosines = []
        for index, level in enumerate(tokens.levels):
            (rows, columns), prototypes = tokens.around(index, part), self._prototypes[:, index].T
            cosines.append(np.zeros((*level.shape[:2], len(self.features)), np.float16))
            for y in range(rows.start, rows.stop):
                cosines[-1][y, columns] = self._unit(level[y, columns], index) @ prototypes
        finest, (rows, columns) = cosines[0], tokens.around(0, part)
        across, shape = np.arange(columns.start, columns.stop), (finest.shape[0], finest.shape[1])
        for y in range(rows.start, rows.stop):
            total = sum(interpolated(one, np.full_like(across, y), across, shape) for one in cosines)
            finest[y, columns] = np.exp(total / len(cosines) - 1)
        return Tokens([finest], tokens.shape)

    @cached_property
    def _lattice_weights(self) -> Array:
        """(prototypes, nodes · classes), from a token's likeness to its logits at each colour of the lattice."""
        nodes = np.indices((NODES,) * 3).reshape(3, -1).T * (255 / (NODES - 1))
        weights = _colour_kernel(nodes, self.colours).T[:, :, None] * self.weights[:, None] * self.trust[0]
        return np.asarray(weights.reshape(len(weights), -1), np.float32)

    def evidence(
        self, colour: Evidence, filtered: Array, valid: Array, likeness: Tokens, corner: tuple[int, int]
    ) -> Evidence:
        """For a part of a photograph, whose upper left pixel is at `corner`, from the evidence of its `colour`."""
        (height, width), classes, grid = valid.shape, len(self.bias), likeness.levels[0]
        weights = np.stack(self._weights(standing_out(filtered, valid)), -1, dtype=np.float32)
        best, costs = np.empty(valid.shape, np.int16), np.empty((height, width, classes), np.uint8)
        left, right, across = neighbours(corner[1] + np.arange(width), likeness.shape[1], grid.shape[1])
        for top in range(0, height, 2 * PATCH):  # In strips, since a lattice is large where tokens are small.
            strip = slice(top, min(top + 2 * PATCH, height))
            above, below, down = neighbours(corner[0] + np.arange(height)[strip], likeness.shape[0], len(grid))
            near = grid[above[0] : below[-1] + 1, left[0] : right[-1] + 1].astype(np.float32)
            lattice = (near.reshape(-1, near.shape[2]) @ self._lattice_weights).reshape(*near.shape[:2], -1, classes)
            lattice += self.bias.astype(np.float32)
            rows, columns = (above - above[0], below - above[0], down), (left - left[0], right - left[0], across)
            seen = np.ascontiguousarray(filtered[:, strip]), colour.indices[strip]
            _fused(lattice, rows, columns, *seen, colour.costs, weights[strip], best[strip], costs[strip])
        indices = np.arange(valid.size, dtype=np.int32).reshape(valid.shape)
        return Evidence(indices, best.ravel(), costs.reshape(-1, classes))

"""Paints by their colours alone, and the steps from any evidence for each pixel to regions with true edges."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..classification.cross_validation import among_first
from ..classification.patches import centres, middles, stacked
from ..classification.protocol import PATCH, Labelling, TrainingSet, check
from ..kernel import Array, kernel
from ..regions import regions_of
from .colour_density import NAT, STRAY, TINTS, ColourDensity, Evidence, density, fit_colour_density
from .illumination import Correction, evenly_lit, field_paints, patch_gains
from .mixed_pixels import BUSIEST, PURE, find_mixed_pixels, first_labels, flatness_of, noise_level, sigma_filter
from .region_merging import merge_regions
from .subpixel_edges import ALL_STEPS, place_edges
from .thin_lines import restore_crests
from .unknown_paint import DEEP_SHADE, SMALLEST_UNKNOWN

FLECK = 20.0
"""Area in pixels of the largest fleck of dirt, for paints that were sampled in large regions only."""
SMALLEST_SPECK = 3.0
FIELD_LIGHTS = (0.92, 0.96, 1.0, 1.04, 1.08)
"""Trial fields are a little darker and lighter too, since a model may be right at its very samples only."""
MOST_SWAPPED = 0.1
"""The share of any paint's fields that evening out the light everywhere may turn into other paints."""
CLEAR_LEAD = 0.03
"""The share of the samples by which a model must do better without correction, for it then suits one exposure."""
TRIED = 60
"""Samples of a class whose whole patches are mapped, to try a draft on."""


@kernel
def _confidence(labels: Array, mixed: Array, indices: Array, costs: Array, coverage: Array) -> Array:
    percent = (100 * np.exp(-np.arange(256) / NAT) + 0.5).astype(np.uint8)
    confidence = np.zeros(labels.shape, np.uint8)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x] >= 0:
                colour = percent[costs[indices[y, x], labels[y, x]]] if mixed[y, x] == PURE else 100
                confidence[y, x] = min(colour, 50 + coverage[y, x] * 50 // 255)
    return confidence


def _meant_colours(near: Array, usable: Array, labels: Array, paints: ColourDensity) -> Array:
    """The colour that each click meant, out of those around it (n, places, 3), the clicked one first.

    A click that fell on a fleck, or just beside a thin line, would teach a wrong colour. It is replaced when it is
    unlike its class's other samples while a pixel close by is like them.
    """
    meant = near[:, 0].copy()
    for i, paint in enumerate(labels):
        peers = (labels == paint) & (np.arange(len(labels)) != i)
        if peers.sum() >= 3:
            own = density(near[i], near[peers, 0], *paints.spreads[paint]) * usable[i] + STRAY
            rivals = density(near[i, :1], near[labels != paint, 0], *paints.spreads[paint])[0] * labels.max()
            if own.max() > own[0] * (4 if rivals > own[0] / 20 else 100):
                meant[i] = near[i, own.argmax()]
    return meant


def _wrong_fields(model: "ColourModel", colours: Array, labels: Array) -> Array:
    """For each paint, the share of wide fields in its samples' `colours` that the model would take for other paints."""
    fields = np.minimum(np.concatenate([colours * light for light in FIELD_LIGHTS]), 255)
    owners = np.tile(labels, len(FIELD_LIGHTS))
    wrong = field_paints(fields, model.paints, model.flatness, model.correction) != owners
    return np.asarray(np.bincount(owners, wrong) / np.bincount(owners))


def _is_better_plain(plain: "ColourModel", relit: "ColourModel", looks: "Looks") -> bool:
    """Whether the samples are classed clearly better without correction, or faultlessly only without it."""
    models, colours, labels = (plain, relit), looks.colours, looks.labels
    wrong = [np.mean(middles(model.label(looks.rgb, looks.valid).labels, 0) != labels) for model in models]
    faulty = [share or _wrong_fields(model, colours, labels).any() for share, model in zip(wrong, models, strict=True)]
    return bool(wrong[1] - wrong[0] > CLEAR_LEAD or (faulty[1] and not faulty[0]))


def _specks(model: "ColourModel", looks: "Looks") -> Array:
    """Learn how small the regions of each paint may be. Paint loss is sampled in small islands, and so is kept."""
    labels, found = looks.labels, model.label(looks.rgb, looks.valid).labels
    regions, areas, _ = regions_of(found)
    patches = regions.reshape(-1, PATCH, PATCH)
    under = centres(patches)
    rim = np.concatenate([patches[:, (1, -2), :], patches[:, :, (1, -2)].transpose(0, 2, 1)], 2)
    island = (middles(found, 0) == labels) & ~(rim == under[:, None, None]).any((1, 2))
    sizes = np.where(island, areas[under], np.inf)
    small = [np.quantile(sizes[labels == paint], 0.1, method="nearest") for paint in range(labels.max() + 1)]
    return np.asarray(np.maximum(np.minimum(np.array(small) / 40, FLECK * looks.flatness), SMALLEST_SPECK))


class Looks(NamedTuple):
    """How the samples look: their patches one under another, and the colour (n, 3) that each meant."""

    rgb: Array
    valid: Array
    filtered: Array
    pure: Array
    colours: Array
    labels: Array
    noise: float
    flatness: float

    @classmethod
    def of(cls, training: TrainingSet) -> Self:
        """From patches (3, n, PATCH, PATCH) of bytes."""
        rgb, valid = stacked(training.patches, 0), stacked(training.valid, 0)
        noise = noise_level(rgb, valid)
        filtered = sigma_filter(rgb, valid, noise)
        pure = find_mixed_pixels(filtered, valid, noise) == PURE
        rows, columns = np.roll(np.indices((5, 5)).reshape(2, -1), -12, 1) + PATCH // 2 - 2
        near = filtered.reshape(training.patches.shape)[:, :, rows, columns].transpose(1, 2, 0).astype(np.float32)
        usable = pure.reshape(-1, PATCH, PATCH)[:, rows, columns] | (np.arange(25) == 0)
        present = np.unique(training.labels, return_inverse=True)[1]
        colours = _meant_colours(near, usable, present, fit_colour_density(near[:, 0], present, noise))
        return cls(rgb, valid, filtered, pure, colours, training.labels, noise, flatness_of(filtered, valid, noise))

    def where(self, chosen: Array) -> "Looks":
        """Of the samples that a mask has `chosen`."""
        if chosen.all():
            return self
        rows = chosen.repeat(PATCH)
        images = {name: getattr(self, name).compress(rows, -2) for name in ("rgb", "valid", "filtered", "pure")}
        return self._replace(**images, colours=self.colours[chosen], labels=self.labels[chosen])

    def few(self) -> "Looks":
        """Those that a model is `TRIED` on."""
        return self.where(among_first(self.labels, TRIED))


@dataclass(frozen=True)
class ColourModel:
    """The paints, the camera's noise, the picture's flatness, and each paint's area below which a region is a fleck.

    The samples decide the `correction` of the light, since it can turn a paint into a lighter or darker one.
    """

    paints: ColourDensity
    noise: float
    flatness: float
    specks: Array
    correction: Correction
    edge_steps: int = ALL_STEPS

    STORED = ("swatches", "owners", "weights", "spreads", "noise", "calm", "specks")

    @classmethod
    def fit(cls, looks: Looks) -> "ColourModel":
        """Learn the paints under even light, and where to even it out. It has yet to learn its `specks`."""
        colours, labels, noise, flatness = looks.colours, looks.labels, looks.noise, looks.flatness
        as_seen = fit_colour_density(colours, labels, noise)

        def drafted(correction: Correction) -> ColourModel:
            draft = cls(as_seen, noise, flatness, np.full(labels.max() + 1, SMALLEST_SPECK), correction)
            for _ in range(0 if correction is Correction.NOWHERE else 2):
                gains = draft.gains(looks)
                evened = np.minimum(colours / (gains / np.median(gains))[:, None], 255)
                draft = replace(draft, paints=fit_colour_density(evened, labels, noise))
            return draft

        draft, plain = drafted(Correction.EVERYWHERE), drafted(Correction.NOWHERE)
        swapped = _wrong_fields(draft, colours, labels) - _wrong_fields(plain, colours, labels)
        if swapped.max() > MOST_SWAPPED:
            relit = drafted(Correction.WHERE_PAINTS_MEET)
            draft = plain if _is_better_plain(plain, relit, looks.few()) else relit
        return draft

    def with_specks(self, looks: Looks) -> Self:
        """Having tried itself on the samples' patches."""
        return replace(self, specks=_specks(self, looks.few()))

    @classmethod
    def of_damage(cls, looks: Looks) -> Self:
        """Shade is no damage, and the least loss counts. Too few of the paints are known to even out the light by.

        Bare plaster may differ from pale paint by a few grey levels, so kernels may be narrow and faint edges count.
        Losses are small and round, so no vote along their edges may shrink them.
        """
        paints = fit_colour_density(looks.colours, looks.labels, looks.noise / 2, (1.6, *TINTS)).shaded(DEEP_SHADE)
        return cls(paints, looks.noise, BUSIEST, np.full(len(paints.spreads), SMALLEST_SPECK), Correction.NOWHERE, 0)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], classes: int) -> Self:
        """From the paints' arrays and its own."""
        samples, owners, weights, spreads, noise, flatness, specks = (arrays[name] for name in cls.STORED)
        check(samples.shape == (len(owners), 3) and spreads.shape == (classes, 2) and specks.shape == (classes,))
        paints = ColourDensity(samples, owners, weights, spreads)
        correction = Correction(arrays["correction"].item()) if "correction" in arrays else Correction.EVERYWHERE
        steps = int(arrays["edge_steps"].item()) if "edge_steps" in arrays else ALL_STEPS
        check(0 <= steps <= ALL_STEPS)
        return cls(paints, noise.item(), flatness.item(), specks, correction, steps)

    def arrays(self) -> dict[str, Array]:
        """The paints' and its own."""
        paints = self.paints.samples, self.paints.owners, self.paints.weights, self.paints.spreads
        own = np.array([self.noise]), np.array([self.flatness]), self.specks
        arrays = dict(zip(self.STORED, paints + own, strict=True))
        if self.correction is not Correction.EVERYWHERE:
            arrays["correction"] = np.array([self.correction], np.uint8)
        if self.edge_steps != ALL_STEPS:
            arrays["edge_steps"] = np.array([self.edge_steps], np.uint8)
        return arrays

    def gains(self, looks: Looks) -> Array:
        """The strength of the light at each sample."""
        return patch_gains(looks.filtered, looks.pure, self.paints, self.flatness, self.correction)

    def evened(self, looks: Looks) -> Array:
        """The samples' colours under even light."""
        return np.asarray(np.minimum(looks.colours / self.gains(looks)[:, None], 255))

    def label(
        self, rgb: Array, valid: Array, revised: Callable[[Evidence, Array], Evidence] | None = None
    ) -> Labelling:
        """Classify a picture (3, rows, columns) of bytes.

        The evidence of the colours may be `revised`, in view of the denoised picture, and so gain an unknown class.
        """
        rgb = np.ascontiguousarray(rgb)
        best, costs, surprisal = self.paints.tables
        filtered = sigma_filter(rgb, valid, self.noise)
        mixed = find_mixed_pixels(filtered, valid, self.noise)
        indices = evenly_lit(filtered, mixed == PURE, self.paints, self.flatness, self.correction)
        evidence = Evidence(restore_crests(indices, mixed, surprisal), best, costs)
        indices, best, costs = revised(evidence, filtered) if revised else evidence
        specks = np.append(self.specks, SMALLEST_UNKNOWN)
        labels = first_labels(filtered, mixed, indices, best)
        for _ in range(2):
            merge_regions(labels, filtered, mixed, indices, costs, specks, self.noise, self.flatness)
        labels, coverage = place_edges(rgb, labels, mixed, self.noise, self.edge_steps)
        merge_regions(labels, filtered, mixed, indices, costs, specks, self.noise, self.flatness)
        return Labelling(labels, _confidence(labels, mixed, indices, costs, coverage), coverage)

"""The default method for painted surfaces."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ..classification.protocol import PATCH, Labelling
from ..kernel import Array, kernel
from ..regions import regions_of
from .colour_density import NAT, STRAY, Paints, density, fit_paints
from .illumination import evenly_lit, patch_gains
from .mixed_pixels import PURE, calmness, find_blends, first_labels, noise_level, sigma_filter
from .region_merging import merge_regions
from .subpixel_edges import place_edges
from .thin_lines import restore_crests

FLECK = 20.0
"""Area in pixels of the largest fleck of dirt, for paints that were sampled in large regions only."""


@kernel
def _confidence(labels: Array, blends: Array, cells: Array, costs: Array, coverage: Array) -> Array:
    percent = (100 * np.exp(-np.arange(256) / NAT) + 0.5).astype(np.uint8)
    confidence = np.zeros(labels.shape, np.uint8)
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            if labels[y, x] >= 0:
                colour = percent[costs[cells[y, x], labels[y, x]]] if blends[y, x] == PURE else 100
                confidence[y, x] = min(colour, 50 + coverage[y, x] * 50 // 255)
    return confidence


@dataclass(frozen=True)
class AutoModel:
    """The paints, the camera's noise, and for each paint the area below which a region is a fleck."""

    paints: Paints
    noise: float
    specks: Array
    calm: float

    def arrays(self) -> dict[str, Array]:
        """All that `from_arrays` needs."""
        paints = {field.name: getattr(self.paints, field.name) for field in fields(Paints)}
        return {**paints, "specks": self.specks, "noise": np.array([self.noise]), "calm": np.array([self.calm])}

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array]) -> "AutoModel":
        """The model that gave these `arrays`."""
        paints = Paints(*(arrays[field.name] for field in fields(Paints)))
        return cls(paints, arrays["noise"].item(), arrays["specks"], arrays["calm"].item())

    def label(self, rgb: Array, valid: Array) -> Labelling:
        """Classify a picture (3, rows, columns) of bytes."""
        best, costs, strangeness = self.paints.tables
        quiet = sigma_filter(rgb, valid, self.noise)
        blends = find_blends(quiet, valid, self.noise)
        cells = restore_crests(evenly_lit(quiet, blends == PURE, self.paints, self.calm), blends, strangeness)
        labels = first_labels(quiet, blends, cells, best)
        for _ in range(2):
            merge_regions(labels, quiet, blends, cells, costs, self.specks, self.noise, self.calm)
        labels, coverage = place_edges(rgb, labels, blends, self.noise)
        merge_regions(labels, quiet, blends, cells, costs, self.specks, self.noise, self.calm)
        return Labelling(labels, _confidence(labels, blends, cells, costs, coverage), coverage)


def _meant_colours(near: Array, usable: Array, labels: Array, paints: Paints) -> Array:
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


def _specks(model: AutoModel, rgb: Array, valid: Array, labels: Array) -> Array:
    """Learn how small the regions of each paint may be. Paint loss is sampled in small islands, and so is kept."""
    found = model.label(rgb, valid).labels
    regions, areas, _ = regions_of(found)
    patches = regions.reshape(-1, PATCH, PATCH)
    under = patches[:, PATCH // 2, PATCH // 2]
    rim = np.concatenate([patches[:, (1, -2), :], patches[:, :, (1, -2)].transpose(0, 2, 1)], 2)
    island = (found[PATCH // 2 :: PATCH, PATCH // 2] == labels) & ~(rim == under[:, None, None]).any((1, 2))
    sizes = np.where(island, areas[under], np.inf)
    small = [np.quantile(sizes[labels == paint], 0.1, method="nearest") for paint in range(labels.max() + 1)]
    return np.asarray(np.maximum(np.minimum(np.array(small) / 40, FLECK * model.calm), 3))


def fit_auto(patches: Array, valid: Array, labels: Array) -> AutoModel:
    """Learn from `patches` (3, n, PATCH, PATCH) around samples of the classes `labels` (0 upwards)."""
    rgb, valid = np.ascontiguousarray(patches.reshape(3, -1, PATCH)), valid.reshape(-1, PATCH)
    noise = noise_level(rgb, valid)
    quiet = sigma_filter(rgb, valid, noise)
    calm = calmness(quiet, valid, noise)
    pure = find_blends(quiet, valid, noise) == PURE
    rows, columns = np.roll(np.indices((5, 5)).reshape(2, -1), -12, 1) + PATCH // 2 - 2
    near = quiet.reshape(patches.shape)[:, :, rows, columns].transpose(1, 2, 0).astype(np.float32)
    usable = pure.reshape(-1, PATCH, PATCH)[:, rows, columns] | (np.arange(25) == 0)
    colours = _meant_colours(near, usable, labels, fit_paints(near[:, 0], labels, noise))
    paints = fit_paints(colours, labels, noise)
    for _ in range(2):
        gains = patch_gains(quiet, pure, paints, calm)
        paints = fit_paints(np.minimum(colours / (gains / np.median(gains))[:, None], 255), labels, noise)
    draft = AutoModel(paints, noise, np.full(labels.max() + 1, 3.0), calm)
    return replace(draft, specks=_specks(draft, rgb, valid, labels))

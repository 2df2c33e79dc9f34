"""The default method for painted surfaces: colour where that settles the paints, and context too where it does not."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import scipy

from ..classification.cross_validation import divided_groups, group_counts, votes
from ..classification.patches import middles
from ..classification.protocol import HALO, PATCH, Classifier, Described, Labelling, TrainingSet, check, required
from ..classification.registry import Method
from ..features.tokens import Tokens
from ..kernel import Array
from .colour_density import STRAY, Evidence, fit_colour_density, held_out_densities
from .colour_model import SMALLEST_SPECK, ColourModel, Looks
from .context import AROUND, ContextModel, standing_out
from .illumination import Correction
from .unknown_paint import Rejection, remove_slivers, with_unknown
from .white_balance import dominant_colours, joined_colours

SETTLED = 0.012
"""The mean chance of a wrong class for a held-out sample, up to which colour is left to do the work alone."""
SLIPS = 0.04
"""The share of the samples that may be slips of the hand. If more contradict their class, colour does not tell it."""
MOST_CONTEXT_CLASSES = 64
COLOUR_DOUBT, CONTEXT_DOUBT = 0.15, 0.005
"""The probability of its own class below which a sample contradicts it, by colour alone and with context."""
FEWEST_PEERS = 4
"""A sample cannot be outvoted in a class with fewer others."""


class HeldOut(NamedTuple):
    """For each sample: each class's probability without it, and whether it contradicted its class and was left out."""

    chances: Array
    contradicts: Array

    def under(self, bias: Array) -> "HeldOut":
        """With a `bias` added to each class's logit."""
        return self._replace(chances=scipy.special.softmax(np.log(self.chances + 1e-12) + bias, 1))


def _peers(labels: Array, groups: Array) -> Array:
    """How many other groups each sample's class has."""
    return group_counts(labels, groups) - 1


def _contradicting(chances: Array, labels: Array, groups: Array, doubt: float) -> Array:
    """The samples that are unlike their own class and plainly of another. Most of a class always stays."""
    odd = (chances[np.arange(len(labels)), labels] < doubt) & (chances.max(1) > 0.8)
    odd &= _peers(labels, groups) >= FEWEST_PEERS
    weights = votes(groups)
    return np.asarray(odd & (np.bincount(labels, odd * weights) < np.bincount(labels, weights) / 3)[labels])


def _settled_by_colour(
    colour: ColourModel, looks: Looks, groups: Array, densities: Array, stray: Array
) -> HeldOut | None:
    """None unless colour tells the classes apart, but for a few slips.

    The `densities` are the held-out ones, and include each class's density at `stray` colours.
    """
    labels = looks.labels
    # A colour that is like no other sample's is a new look of its paint, and contradicts nothing.
    chances = densities / (densities.sum(1, keepdims=True) + 10 * STRAY)
    kept = ~_contradicting(chances, labels, groups, COLOUR_DOUBT)
    slips = np.bincount(groups, ~kept)[groups] / np.bincount(groups)[groups] ** 2  # A feature counts as one.
    if slips.sum() > max(SLIPS * len(np.unique(groups)), 2):
        return None
    labels, groups = labels[kept], groups[kept]
    if not kept.all():
        densities = held_out_densities(colour.evened(looks)[kept], labels, groups, colour.paints.spreads) + stray
    wrong = 1 - densities[np.arange(len(labels)), labels] / densities.sum(1)
    tested = (_peers(labels, groups) >= FEWEST_PEERS) * votes(groups)
    return HeldOut(chances, ~kept) if wrong @ tested <= SETTLED * tested.sum() else None


def _as_seen(looks: Looks) -> ColourModel:
    paints = fit_colour_density(looks.colours, looks.labels, looks.noise)
    specks = np.full(len(paints.spreads), SMALLEST_SPECK)
    return ColourModel(paints, looks.noise, looks.flatness, specks, Correction.NOWHERE)


def _log_posterior(densities: Array) -> Array:
    return np.asarray(np.log(densities / densities.sum(1, keepdims=True)))


def _stands_out(looks: Looks) -> Array:
    """Of each sample. Only the square around it counts, so the rest of its patch is cut off first."""
    near = slice(PATCH // 2 - AROUND // 2, PATCH // 2 + AROUND // 2 + 1)
    filtered, valid = (
        image.reshape(*image.shape[:-2], -1, PATCH, PATCH)[..., near, near].reshape(*image.shape[:-2], -1, AROUND)
        for image in (looks.filtered, looks.valid)
    )
    return middles(standing_out(filtered, valid), 0)


def _balanced(context: ContextModel, colour: ColourModel, described: Described) -> ContextModel:
    densities = colour.paints.densities(described.survey_colours).T + STRAY / len(colour.specks)
    return context.balanced(described, _log_posterior(densities))


def _fit_context(described: Described, looks: Looks, groups: Array, by_colour: Array) -> tuple[ContextModel, HeldOut]:
    """`by_colour` is each sample's held-out log posterior. The chances that it gives know nothing of the bias."""
    labels, classes, stands_out = looks.labels, by_colour.shape[1], _stands_out(looks)
    blank, tested = ContextModel.blank(described), _peers(labels, groups) > 0
    context, scores = blank.taught(described.samples, looks.colours, labels, groups, classes)
    context = context.calibrated(scores[tested], by_colour[tested], stands_out[tested], labels[tested])
    chances = scipy.special.softmax(context.logits(scores, by_colour, stands_out), 1)
    kept = ~_contradicting(chances, labels, groups, CONTEXT_DOUBT)
    if not kept.all():
        sound, _ = blank.taught(described.samples[kept], looks.colours[kept], labels[kept], groups[kept], classes)
        context = replace(sound, trust=context.trust)
    return context, HeldOut(chances, ~kept)


@dataclass(frozen=True)
class PaintingClassifier(Classifier):
    """A model of `colour`, and perhaps one of `context`. With a `rejection`, it marks unknown paint.

    `palette` has the `dominant_colours` of the pictures that it learnt from. Models of format 1 lack it.
    """

    colour: ColourModel
    context: ContextModel | None = None
    rejection: Rejection | None = None
    palette: Array | None = None
    held_out: HeldOut | None = field(default=None, compare=False)
    """Of a classifier that has just been fitted."""
    likeness: Tokens | None = None
    """Of the photograph that it is about to label, to the context's prototypes."""

    halo = HALO

    @classmethod
    def fit(cls, training: TrainingSet, method: Method) -> Self:
        """Learn from patches (3, n, PATCH, PATCH) of bytes. The photographs are described only if colour fails."""
        return cls._fit(training, is_draft=False)

    @classmethod
    def draft(cls, training: TrainingSet) -> Self:
        """As `fit` does, but without evening out the light, which takes most of the time."""
        return cls._fit(training, is_draft=True)

    @classmethod
    def _fit(cls, training: TrainingSet, is_draft: bool) -> Self:
        looks, labels, places = Looks.of(training), training.labels, training.places
        groups = training.groups if places is None else divided_groups(labels, training.groups, places)
        sound = training.sound
        fit_colour = ColourModel.of_damage if sound is not None else _as_seen if is_draft else ColourModel.fit
        colour, context, rejection = fit_colour(looks), None, None
        densities = held_out_densities(colour.evened(looks), labels, groups, colour.paints.spreads)
        own, stray = densities[np.arange(len(labels)), labels], np.zeros(training.classes)
        if sound is not None:
            rejection = Rejection.of_damage(own, labels, sound)
            stray[sound] = np.delete(rejection.limits, sound).max()
        densities += stray
        held_out = _settled_by_colour(colour, looks, groups, densities, stray)
        if training.unknown:
            rejection = Rejection.fit(own, labels, looks.flatness if held_out else 0)
        if not held_out and training.describe and training.classes <= MOST_CONTEXT_CLASSES:
            described = training.describe(required(places))
            context, held_out = _fit_context(described, looks, groups, _log_posterior(densities))
        if held_out and held_out.contradicts.any():
            looks = looks.where(~held_out.contradicts)
            colour = fit_colour(looks)
        if sound is None and not is_draft:
            colour = colour.with_specks(looks)
        if context:
            context = _balanced(context, colour, described)
            held_out = required(held_out).under(context.bias)
        palette = dominant_colours(*training.survey) if training.survey else None
        return cls(colour, context, rejection, palette, held_out)

    def extended(self, training: TrainingSet) -> Self:
        """Taught these samples too. They may be of only some of its classes, and of new ones that follow those.

        With a survey, their photograph's colours join the palette.
        """
        looks, paints, context = Looks.of(training), self.colour.paints, self.context
        evened = self.colour.evened(looks)
        colours, labels = np.r_[paints.samples, evened], np.r_[paints.owners, looks.labels]
        classes = labels.max() + 1
        specks = np.pad(self.colour.specks, (0, classes - len(self.colour.specks)), constant_values=SMALLEST_SPECK)
        paints = fit_colour_density(colours, labels, self.colour.noise).shaded(paints.spreads[:, 0].min())
        colour = replace(self.colour, paints=paints, specks=specks)
        if context:
            described = required(training.describe)(required(training.places))
            context, _ = context.taught(described.samples, looks.colours, looks.labels, training.groups, classes)
            context = _balanced(context, colour, described)
        palette = self.palette
        if palette is not None and training.survey:
            palette = joined_colours(palette, dominant_colours(*training.survey))
        densities = paints.densities(evened).T + STRAY
        chances = densities / densities.sum(1, keepdims=True)
        outvoted = (chances[np.arange(len(chances)), looks.labels] < COLOUR_DOUBT) & (context is None)
        rejection = self.rejection and self.rejection.widened(classes)
        return type(self)(colour, context, rejection, palette, HeldOut(chances, outvoted))

    def after_gains(self, gains: Array) -> Self:
        """For a photograph that is divided by these `gains`: strong channels were clipped, and weak ones are noisy."""
        if (gains == 1).all():
            return self
        paints = replace(self.colour.paints, samples=np.minimum(self.colour.paints.samples, 255 / gains))
        rejection = self.rejection and self.rejection._replace(
            limits=self.rejection.limits * min(*gains / 0.75, 1) ** 4
        )
        return replace(self, colour=replace(self.colour, paints=paints), rejection=rejection)

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: Method, bands: int, classes: int) -> Self:
        """The arrays of the context, of the palette and for the unknown class are optional."""
        sound = int(arrays["sound"].item()) if "sound" in arrays else None
        rejection = Rejection(arrays["limits"], arrays["shade"].item(), sound) if "limits" in arrays else None
        known, palette = classes - bool(rejection and sound is None), arrays.get("palette")
        check(sound is None or 0 <= sound < known)
        colour = ColourModel.from_arrays(arrays, known)
        check(rejection is None or (rejection.limits.shape == (known,) and (rejection.limits > 0).all()))
        check(palette is None or (palette.ndim == 2 and palette.shape[1] == 4 and len(palette)))
        cls(colour).tried(3, np.uint8)
        context = ContextModel.from_arrays(arrays, known) if "context/extractor" in arrays else None
        return cls(colour, context, rejection, palette)

    def arrays(self) -> dict[str, Array]:
        """Those of its parts."""
        arrays = self.colour.arrays() | (self.context.arrays() if self.context else {})
        if self.palette is not None:
            arrays["palette"] = self.palette
        if self.rejection:
            arrays |= {"limits": self.rejection.limits, "shade": np.array([self.rejection.shade])}
            arrays |= {} if self.marks_unknown else {"sound": np.array([self.rejection.sound])}
        return arrays

    @property
    def marks_unknown(self) -> bool:
        """Whether its labels include one for unknown paint, after the last class's."""
        return self.rejection is not None and self.rejection.sound is None

    def in_context(self, tokens: Tokens, part: tuple[slice, slice] | None = None) -> Self:
        """Ready to label the photograph that has these `tokens`, or a `part` of it."""
        return replace(self, likeness=required(self.context).likeness(tokens, part))

    @cached_property
    def _strangeness(self) -> Array:
        return required(self.rejection).odds(self.colour.paints)

    @cached_property
    def _open_tables(self) -> Evidence:
        return with_unknown(Evidence(np.empty(0), *self.colour.paints.tables[:2]), self._strangeness)

    def label(self, rgb: Array, valid: Array, corner: tuple[int, int] = (0, 0)) -> Labelling:
        """Classify the bytes (3, rows, columns) of a photograph, from the row and column of `corner` onwards."""

        def revised(by_colour: Evidence, filtered: Array) -> Evidence:
            if not self.context:
                return self._open_tables._replace(indices=by_colour.indices) if self.rejection else by_colour
            fused = self.context.evidence(by_colour, filtered, valid, required(self.likeness), corner)
            return with_unknown(fused, self._strangeness[by_colour.indices.ravel()]) if self.rejection else fused

        labelling = self.colour.label(rgb, valid, revised)
        if self.marks_unknown:
            labelling.confidence[labelling.labels == len(self.colour.specks)] = 0
            remove_slivers(labelling.labels, len(self.colour.specks))
        elif self.rejection:
            labelling.labels[labelling.labels == len(self.colour.specks)] = self.rejection.sound
        return labelling

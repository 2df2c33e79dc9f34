"""What every classifier takes and gives, for photographs and for cubes.

method = METHODS[PIGMENTS]["svm"]
classifier = method.fit(training)    # or method.restore(classifier.arrays(), bands, classes)
labelling = classifier.adapted(survey).label(bands, valid)
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self, TypeVar

import numpy as np

from ..kernel import Array
from .patches import centres, middles, stacked

if TYPE_CHECKING:
    from .registry import Method

PATCH = 64
"""Side of the patch of a photograph that is taken around each sample."""
HALO = 64
"""Pixels of context that the methods for photographs want on every side."""

T = TypeVar("T")
Survey = tuple[Array, Array]
"""Patches (bands, n, side, side) from all over an image, and their validity (n, side, side)."""


class Labelling(NamedTuple):
    """Each pixel's class (-1 for no-data), its confidence in percent, and its sub-pixel coverage if that is known.

    Coverage runs from 0, for an even mixture of two classes, to 255 for a pure pixel.
    """

    labels: Array
    confidence: Array
    coverage: Array | None = None

    def cropped(self, core: tuple[slice, ...], wanted: Array) -> "Labelling":
        """Without the halo around `core`, and with no-data where that is not `wanted`."""
        coverage = None if self.coverage is None else self.coverage[core]
        return Labelling(np.where(wanted, self.labels[core], np.int16(-1)), self.confidence[core], coverage)


@dataclass(frozen=True)
class NetworkSettings:
    """The quick schedule or the `paper`'s, and the figures that overrule it."""

    paper: bool = False
    epochs: int | None = None
    learning_rate: float | None = None
    batch_size: int | None = None
    device: str = "auto"
    watch: Callable[[float, int, float], None] = field(default=lambda done, epoch, loss: None)
    """Is told the share done, the epoch and the loss after each batch, and may raise to stop the training."""


class Described(NamedTuple):
    """Photographs as an `extractor` sees them, in tokens of these `sides`.

    The features (n, levels, values) are those at the `samples`, and those at a `survey` of points all over, where the
    colours are `survey_colours` (n, 3).
    """

    extractor: str
    sides: Array
    samples: Array
    survey: Array
    survey_colours: Array


@dataclass(frozen=True)
class TrainingSet:
    """The `patches` (bands, n, side, side) around n samples, and which of their pixels are `valid`.

    `labels` run from 0, with no class left out. Samples of one of the `groups`, such as a polygon, are held out
    together. A photograph's patches are sRGB bytes.
    """

    patches: Array
    valid: Array
    labels: Array
    groups: Array
    seed: int = 0
    survey: Survey | None = None
    """Of the whole image."""
    colour_weights: Array | None = None
    """(3, bands), from a spectrum to XYZ, for a method with `DELTA_E` among its features."""
    unknown: bool = False
    """Whether what is like no class gets the label after the last class's. Not every method can do so."""
    sound: int | None = None
    """In a survey of damage, the label of sound surface. It also takes whatever is like no class."""
    places: Array | None = None
    """The samples' rows and columns (n, 2)."""
    read: Callable[[Array, int], tuple[Array, Array]] | None = None
    """Gives patches of any side around any of the `places`, and their validity, where `patches` are too small."""
    network: NetworkSettings = NetworkSettings()
    describe: Callable[[Array], Described] | None = None
    """Gives the context at any of the `places` in photographs. It takes long, so it is called only if it is needed."""

    @property
    def spectra(self) -> Array:
        """The sampled pixels (bands, n)."""
        return centres(self.patches)

    @property
    def classes(self) -> int:
        """How many there are."""
        return int(self.labels.max()) + 1

    def where(self, chosen: Array) -> "TrainingSet":
        """Some of the samples."""
        return replace(
            self,
            patches=self.patches[:, chosen],
            valid=self.valid[chosen],
            labels=self.labels[chosen],
            groups=self.groups[chosen],
            places=None if self.places is None else self.places[chosen],
        )

    def around(self, chosen: Array, side: int) -> tuple[Array, Array]:
        """Patches of another `side` around the `chosen` samples, and their validity."""
        return required(self.read)(required(self.places)[chosen], side)


class History(NamedTuple):
    """Which samples were held out to decide when training stopped, and each epoch's loss."""

    held_out: Array
    losses: list[float]


class Classifier(Protocol):
    """A fitted method. A class that inherits from this needs the first five members, and may keep the rest."""

    @classmethod
    def fit(cls, training: TrainingSet, method: "Method") -> "Classifier":
        """Learn, in the variant that the registry's entry `method` states."""

    @classmethod
    def from_arrays(cls, arrays: dict[str, Array], method: "Method", bands: int, classes: int) -> "Classifier":
        """The classifier that gave these `arrays`, for so many `bands` and `classes`, the unknown one included.

        They may come from a damaged file, and compiled code trusts its indices. So whatever does not fit raises
        `ValueError`, `LookupError` or `TypeError`.
        """

    def arrays(self) -> dict[str, Array]:
        """All that `from_arrays` needs, for a model file."""

    @property
    def halo(self) -> int:
        """Pixels of context that `label` wants on every side."""

    def label(self, bands: Array, valid: Array, /) -> Labelling:
        """Classify (bands, rows, columns): a photograph's bytes, or spectra that are 0 where they are not valid."""

    @property
    def history(self) -> History | None:
        """Of a classifier that has just been trained in epochs."""
        return None

    def adapted(self, survey: Callable[[], Survey], blur: Array | None = None) -> Self:
        """Ready to label one image, whose `survey` is taken only if it is needed. Call this before `label`.

        `blur` (bands, bands) does to a spectrum what that image's coarser camera does.
        """
        return self

    def predict(self, samples: TrainingSet) -> Array:
        """The labels that a map would have at the `samples`, without making the map."""
        if not self.halo:
            return self.label(samples.spectra[:, None], centres(samples.valid)[None]).labels[0]
        count, found = len(samples.labels), []
        for some in np.array_split(np.arange(count), -(-count // 128)):
            patches, valid = samples.around(some, self.halo + 1)
            found.append(middles(self.label(stacked(patches), stacked(valid)).labels))
        return np.concatenate(found)

    def tried(self, bands: int, dtype: type = np.float32) -> Self:
        """Itself, once it has labelled a blank image. That raises if its arrays do not fit together."""
        side = max(self.halo, 2)
        self.label(np.ones((bands, side, side), dtype), np.ones((side, side), bool))
        return self


def required(part: T | None) -> T:
    """An optional part that this method cannot do without."""
    if part is None:
        raise TypeError("the training set lacks a part that this method needs, or the classifier was not adapted")
    return part


def check(sound: object) -> None:
    """Raise `ValueError` unless stored arrays are `sound`."""
    if not sound:
        raise ValueError("the arrays do not make a model")

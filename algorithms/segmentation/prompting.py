"""From clicks and a box to the mask of one object, with a promptable network such as SAM 2.

The clicks are given to the network one more at a time, each time with its last mask, as it was trained.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from ..kernel import Array

Decode = Callable[[Array, Array, Array | None], tuple[Array, Array]]
"""From places (n, 2), their roles and any earlier logits to four masks' logits, and the overlaps expected of them."""
CORNERS = (2, 3)
"""The roles of a box's corners. Those of clicks are 0 outside the object and 1 inside."""
LEAP = 0.2
"""A click within one cell of a mask's edge may change no more than this share of it."""
PINHOLE = 4
"""A hole of so many of the network's cells is filled, and so is one of a thousandth of the object."""


class Click(NamedTuple):
    """A point `inside` an object, or outside it."""

    x: float
    y: float
    inside: bool = True


class Prompt(NamedTuple):
    """Clicks in their order, and perhaps a box: left, top, right and bottom. Without one the first click is inside."""

    clicks: tuple[Click, ...] = ()
    box: tuple[float, float, float, float] | None = None

    def places(self, inside: bool) -> Array:
        """x and y (n, 2) of the clicks of one kind."""
        return np.array([click[:2] for click in self.clicks if click.inside == inside], float).reshape(-1, 2)

    @property
    def bounds(self) -> Array:
        """Left, top, right and bottom of the box and of the clicks inside the object."""
        places = np.vstack([self.places(True), np.reshape(self.box or (), (-1, 2))])
        return np.concatenate([places.min(0), places.max(0)])

    @property
    def stages(self) -> list["Prompt"]:
        """As it was at first, and then after each further click."""
        return [self._replace(clicks=self.clicks[:count]) for count in range(not self.box, len(self.clicks) + 1)]

    def within(self, left: float, top: float, width: float, height: float) -> "Prompt":
        """In coordinates that run from 0 to 1 across a rectangle, and without the clicks beyond that."""
        placed = (Click((x - left) / width, (y - top) / height, inside) for x, y, inside in self.clicks)
        clicks = tuple(click for click in placed if 0 <= click.x <= 1 and 0 <= click.y <= 1)
        if not self.box:
            return Prompt(clicks)
        corners = (np.reshape(self.box, (2, 2)) - (left, top)) / (width, height)
        return Prompt(clicks, tuple(corners.clip(0, 1).ravel().tolist()))


class Mask(NamedTuple):
    """A square of `logits`, and the overlap with the true object that the network expects of it."""

    logits: Array
    confidence: float


def _covers(logits: Array, prompt: Prompt) -> Array:
    """Whether a square mask covers each click."""
    cells = np.array([(click.y, click.x) for click in prompt.clicks]).reshape(-1, 2).T * len(logits) - 0.5
    return np.asarray(ndimage.map_coordinates(logits, cells, order=1, mode="nearest") > 0)


def _disobeyed(logits: Array, prompt: Prompt) -> int:
    return int(np.count_nonzero(_covers(logits, prompt) != [click.inside for click in prompt.clicks]))


def _best_mask(decode: Decode, prompt: Prompt, earlier: Array | None) -> Mask:
    """Of the masks that obey the most clicks, the network's choice."""
    places = np.vstack([np.reshape(prompt.box or (), (-1, 2)), *(click[:2] for click in prompt.clicks)])
    roles = np.array([*(CORNERS if prompt.box else ()), *(click.inside for click in prompt.clicks)], int)
    masks, overlaps = decode(places, roles, earlier)
    # The first mask was trained only on prompts that leave no doubt, and the others only on single clicks.
    merits = overlaps + np.eye(len(masks))[0] * (-1 if len(places) == 1 else 1)
    best = min(range(len(masks)), key=lambda i: (_disobeyed(masks[i], prompt), -merits[i]))
    return Mask(masks[best].copy(), float(overlaps[best]) / (1 + _disobeyed(masks[best], prompt)))


def _obeying(decode: Decode, prompt: Prompt, earlier: Mask) -> Mask:
    """The network may ignore the last click. What was clicked is then outlined by itself, and added or taken away."""
    mask = _best_mask(decode, prompt, earlier.logits)
    if not _disobeyed(mask.logits, Prompt(prompt.clicks[-1:])):
        return mask
    last, covered = prompt.clicks[-1], mask.logits > 0
    opposed = (click._replace(inside=False) for click in prompt.clicks if click.inside != last.inside)
    alone = Prompt((last._replace(inside=True), *opposed))
    part = _best_mask(decode, alone, None).logits
    changed = np.count_nonzero((part > 0) & (covered != last.inside))
    if _disobeyed(part, alone) or changed > np.count_nonzero(covered) * (2 if last.inside else 0.5):
        return mask
    return mask._replace(logits=np.maximum(mask.logits, part) if last.inside else np.minimum(mask.logits, -part))


def _labels_at(labels: Array, places: Array, reach: int) -> Array:
    """The labels at places from 0 to 1, and within `reach` of those."""
    columns, rows = (places * labels.shape[::-1]).astype(int).T
    steps = np.arange(-reach, reach + 1)
    rows = (rows[:, None, None] + steps[:, None]).clip(0, labels.shape[0] - 1)
    return np.unique(labels[rows, (columns[:, None, None] + steps).clip(0, labels.shape[1] - 1)])


def _near_box(shape: tuple[int, ...], prompt: Prompt, cell: float) -> Array:
    """People draw boxes a little too small."""
    corners = prompt.bounds.reshape(2, 2) * shape[::-1]
    margin = 0.1 * np.ptp(corners, axis=0) + cell
    (left, top), (right, bottom) = (corners + np.outer((-1, 1), margin)).clip(0).round().astype(int)
    near = np.zeros(shape, bool)
    near[top:bottom, left:right] = True
    return near


def meant_parts(logits: Array, prompt: Prompt, cell: float = 1) -> Array:
    """The logits without the look-alikes that the network finds elsewhere, and without pinholes.

    A part is kept if it was clicked, or if it is one of the larger ones in the box. Places run from 0 to 1, and the
    network's own `cell` is so many of the logits wide.
    """
    mask, reach = logits > 0, int(np.ceil(cell))
    if prompt.box and np.array_equal(prompt.bounds, prompt.box):  # A click beyond the box overrules it.
        mask &= _near_box(mask.shape, prompt, cell)
    parts, count = ndimage.label(mask, np.ones((3, 3)))
    sizes = np.bincount(parts[mask], minlength=count + 1)
    kept = sizes >= 0.1 * sizes.max() if prompt.box else np.zeros(count + 1, bool)
    kept[_labels_at(parts, prompt.places(True), reach)] = True
    mask &= kept[parts]
    gaps, _ = ndimage.label(~mask)
    is_pinhole = np.bincount(gaps.ravel()) <= max(PINHOLE * cell**2, 0.001 * np.count_nonzero(mask), PINHOLE)
    is_pinhole[_labels_at(gaps, prompt.places(False), reach)] = False
    mask |= is_pinhole[gaps]
    return np.where(mask == (logits > 0), logits, np.where(mask, 1, -1) * np.maximum(np.abs(logits), 1))


def next_mask(decode: Decode, prompt: Prompt, earlier: Mask | None) -> Mask:
    """The object's mask, given that of the prompt's `earlier` stage. Places run from 0 to 1.

    A click at the very edge is meant to move that a little, and not to add the whole neighbour.
    """
    if not earlier:
        return _best_mask(decode, prompt, None)
    mask = _obeying(decode, prompt, earlier)
    before, after = meant_parts(earlier.logits, prompt.stages[-2]) > 0, meant_parts(mask.logits, prompt) > 0
    is_at_edge = len(_labels_at(before, np.array([prompt.clicks[-1][:2]]), 1)) > 1
    has_leapt = np.count_nonzero(after != before) > max(LEAP * np.count_nonzero(before), 4 * PINHOLE)
    return earlier if is_at_edge and has_leapt else mask

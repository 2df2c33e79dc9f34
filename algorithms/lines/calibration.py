"""Settings that a picture's own lines give: the size at which to work, and how faint a line may be."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .strokes import Stroke, all_points
from .tracking import Demands, best_stretch, log_ratio

BEST_WIDTH = 4.5
"""Pixels. A picture is reduced as far as leaves its usual line this wide. More would lose the eyes of its faces."""
_WIDEST = 5.3
MOST_REDUCTION = 32


class Trial(NamedTuple):
    """The strokes found in a few parts of a picture, reduced by a factor, and the pixels in those parts."""

    reduction: float
    strokes: list[Stroke]
    pixels: int

    @property
    def width(self) -> float:
        """Of its usual line, in reduced pixels."""
        return float(np.median(all_points(self.strokes)["width"]))

    @property
    def worth(self) -> float:
        """The length of line to an area, in the picture's own pixels and weighted by contrast."""
        evidence = sum(float(log_ratio(stroke.contrasts, 1.7).sum()) for stroke in self.strokes)
        return evidence / max(self.pixels, 1) / self.reduction


def reduction_for(width: float, stated: bool = False) -> float:
    """For lines of this many pixels. Enlarging takes four times as long, so it is only for a width that is `stated`."""
    return 0.5 if stated and width <= 2 else int(np.clip(width // BEST_WIDTH, 1, MOST_REDUCTION))


def best_trial(trial: Callable[[int], Trial], side: int, thorough: bool) -> Trial | None:
    """Of a picture halved again and again, until its lines are thin enough. It has a shorter `side` of so many pixels.

    A `thorough` search goes on, in case the thinnest lines are only the craquelure between the painted ones.
    """
    best: Trial | None = None
    reduction, fitting = 1, 0
    while reduction == 1 or (reduction <= MOST_REDUCTION and side / reduction >= 64 and fitting <= 2 * thorough):
        if (tried := trial(reduction)).strokes:
            # Reduced far enough, any band of colour is a line. So a size that fits gives way only to a far better one.
            needed = 1.5 if fitting else 0.8
            if not best or tried.worth > needed * best.worth:
                best = tried
            fitting += tried.width <= _WIDEST
        reduction *= 2
    return best


def usual_contrast(strokes: Sequence[Stroke]) -> float:
    """In grains, of the better lines."""
    contrasts = np.concatenate([[], *(stroke.contrasts for stroke in strokes)])
    return float(np.quantile(contrasts, 0.8)) if len(contrasts) else 0.0


def demands_for(usual: float, detail: float, base: Demands) -> Demands:
    """Beside lines of this `usual` contrast. Where they are bold, a faint continuation is likely to be grain."""
    faintest = float(np.clip(base.faintest + (usual - 6.5) / 4, base.faintest, 1.5 * base.faintest))
    return base._replace(faintest=faintest / detail**0.25, support=base.support / detail)


def least_boldness(usual: float, examples: Sequence[Stroke] = ()) -> float:
    """The contrast that a line must reach somewhere. Scratches and a wall's relief are far fainter than is `usual`.

    It is never so much that a line like one of the `examples` would be left.
    """
    least = float(np.clip(0.55 * (usual - 3.5), 1, 5))
    return min([least, *(0.7 * usual_contrast([example]) for example in examples)])


def bold_enough(strokes: Sequence[Stroke], least: float) -> list[Stroke]:
    """Those that exceed a contrast for a few steps."""
    return [stroke for stroke in strokes if best_stretch(log_ratio(stroke.contrasts, max(least, 1.0))) >= 2]

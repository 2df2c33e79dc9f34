"""Rounding the kinks between spans that the pixels do not show to be corners."""

import numpy as np

from ..kernel import Array, inline, kernel
from .knots import Knots
from .spans import ROUNDED, UNRULED

LEG = 11
"""A corner is believed when both its legs have this many pixel edges, or are exactly along the pixel grid."""


@inline
def _square(span: np.void) -> bool:
    return span["curve"][2] == 0 and span["curve"][3] * span["curve"][4] == 0 and span["hold"] == 0


@inline
def _depth(first: np.void, second: np.void, kink: float) -> float:
    """How far, in pixels, the rounding may cut into a kink."""
    if max(first["hold"], second["hold"]) >= ROUNDED or (_square(first) and _square(second)) or kink < 0.15:
        return 0.0
    if max(first["rule"], second["rule"]) != UNRULED:
        return 0.0
    if min(first["count"], second["count"]) < LEG:
        return 0.5 if kink > 0.3 else 0.0
    return 0.12 if kink < 0.45 and (first["curve"][2] or second["curve"][2]) else 0.0


@inline
def _along(start: complex, chord: complex, sweep: float, share: float) -> complex:
    """The point a `share` of the way along an arc."""
    if sweep == 0:
        return start + share * chord
    return start + chord * np.sin(share * sweep / 2) / np.sin(sweep / 2) * np.exp(0.5j * sweep * (share - 1))


@kernel
def _round(spans: Array, loops: Array, places: Array, ends: Array, bulges: Array) -> tuple[Array, Array, Array, Array]:
    points, chords = places[:, 0] + 1j * places[:, 1], np.empty(len(spans), np.complex128)
    sweeps, lengths = np.zeros(len(spans)), np.empty(len(spans))
    for i, bulge in enumerate(bulges):
        chords[i] = points[ends[i, 1]] - points[ends[i, 0]]
        sweeps[i] = 4 * np.arctan(bulge) if bulge else 0.0
        stretch = sweeps[i] * (1 + bulge * bulge) / (4 * bulge) if bulge else 1.0
        lengths[i] = stretch * np.sqrt(chords[i].real ** 2 + chords[i].imag ** 2) + 1e-9
    following, kinks, trims = np.full(len(spans), -1), np.zeros(len(spans)), np.zeros((len(spans), 2))
    first = 0
    for i, span in enumerate(spans):
        last = i + 1 == len(spans) or spans[i + 1].run != span.run
        after, first = (first, i + 1) if last else (i + 1, first)
        if not last or loops[span.run]:
            turned = chords[after] * np.conj(chords[i] * complex(1, bulges[i]) ** 2 * complex(1, bulges[after]) ** 2)
            kinks[i] = np.arctan2(turned.imag, turned.real)
            depth = _depth(span, spans[after], abs(kinks[i]))
            longest = 0.4 * min(lengths[i], lengths[after])
            setback = min(depth / np.tan(abs(kinks[i]) / 4 + 1e-9), longest) if depth else 0.0
            if setback > 0.2:
                following[i], trims[i, 1], trims[after, 0] = after, setback / lengths[i], setback / lengths[after]
    ends, added = ends.copy(), np.empty((np.count_nonzero(trims), 2))
    made = 0
    for i in range(len(spans)):
        start = points[ends[i, 0]]
        for end in range(2):
            if trims[i, end]:
                point = _along(start, chords[i], sweeps[i], 1 - trims[i, 1] if end else trims[i, 0])
                added[made, 0], added[made, 1], ends[i, end], made = (
                    point.real,
                    point.imag,
                    len(places) + made,
                    made + 1,
                )
    owners = np.repeat(np.arange(len(spans)), 1 + (following >= 0))
    pieces, bent = ends[owners], bulges[owners]
    for k in range(len(owners)):
        i = owners[k]
        if k and owners[k - 1] == i:
            after = following[i]
            pieces[k, 0], pieces[k, 1] = ends[i, 1], ends[after, 0]
            turn = kinks[i] + sweeps[i] * trims[i, 1] + sweeps[after] * trims[after, 0]
            wide = trims[i, 1] * lengths[i] * np.cos(kinks[i] / 2) > 0.4  # Anything finer is cut straight across.
            bent[k] = np.tan(min(max(turn, -np.pi), np.pi) / 4) if abs(turn) > 0.1 and wide else 0.0
        elif bulges[i] and (trims[i, 0] or trims[i, 1]):
            bent[k] = np.tan(sweeps[i] * (1 - trims[i, 0] - trims[i, 1]) / 4)
    return np.concatenate((places, added)), pieces, bent, owners


def round_kinks(spans: Array, loops: Array, knots: Knots) -> Knots:
    """Trim the spans at each such kink, and put a short arc between them."""
    return Knots(*_round(spans, loops, knots.places, knots.ends, knots.bulges))

"""The centre lines of cracks, with their widths."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy import ndimage

from ..kernel import Array
from .crack_evidence import Evidence, crack_evidence, valley_maps
from .cross_sections import valleys
from .hairlines import true_widths
from .minimal_path import cheapest_pixels
from .ridges import filled
from .rough_paths import Leg
from .smoothing import smoothed, tangents
from .spanning_paths import best_paths
from .strokes import FEWEST_POINTS, Stroke, View, runs

CRACK_POINT = np.dtype([("xy", "f8", 2), ("width", "f4"), ("score", "f4"), ("clarity", "f4")])
"""A crack is a `Stroke` of these, `_STEP` pixels apart. The width is NaN where it could not be measured."""
_STEP = 3
_GAINS = (-2.5, 1.0)
"""The most that a pixel counts against a crack, and for one."""
_LEAST, _LEAST_KEPT = 13.0, 15.0
"""The sums of gains that make a crack, and a stretch of one."""
_WIDEST_GAP = 22.0
"""Pixels that are bridged at the most, however long the crack is on both sides."""
_RULED_SPAN, _RULED_STRAY, _RULED_COST = 27, 0.9, 1.4
"""A stretch of so many points that strays less than so many pixels from a straight line loses up to so much."""
_RIVAL_CELL, _RIVAL_SPAN, _RIVAL_SHARE, _RIVAL_LEAD = 100, 17, 0.7, 0.8
"""A line's rival is the boldest stretch of so many points, in the squares of that side around its own. The line has to
make up a share of what the rival scores above that lead."""
_MOST_COST, _MOST_COST_SEEN = 1.7, 0.8
"""Of being ruled and of having a rival together, so that a black, open crack is always kept. It is less where a
network has seen the picture, since that tells joints from cracks better."""
_ALLOWANCE = (1, 2, 7, 20), (1.8, 1, 1, 3)
"""Widths, and factors for their clarity. Blur takes from a hairline, and a wide line adds to the usual depth."""
_PLAIN = (21.0, 26.0)
"""Clarities from which a line begins to be judged alone, and at which it is."""
_FINE, _LONG, _MEETING = 3.0, 45.0, 8.0
"""Pixels: the width of craquelure, the length that it needs, and the gap across which its lines meet."""
_CLEAR, _MOST_BENEFIT = 8.0, 0.65
"""The clarity from which a line has the benefit of the doubt, and the most likeness to sound that this offsets."""


def _gains(scores: Array, widths: Array) -> Array:
    """A wide crack has to be longer than a fine one."""
    return np.asarray(scores.clip(*_GAINS) * (widths / 4) ** -0.3)


def _across(grey: Array, xy: Array, rough: Array) -> tuple[Array, Array]:
    """A path whose `rough` widths are known, moved to the middle of its valley; and its widths, which may be NaN."""
    offsets, seen, depths, floors = valleys(grey, xy, (rough / 7).clip(0.5)).T
    solid = (depths > 0.4 * ndimage.maximum_filter1d(depths, 15)) & (np.abs(offsets) < 1 + rough / 2)
    middles = xy + (offsets * solid)[:, None] * tangents(xy)[:, ::-1] * (-1, 1)
    return middles, true_widths(grey, middles, np.where(solid, seen, np.nan), depths, floors)


def _steadied(widths: Array) -> Array:
    return np.asarray(ndimage.median_filter(widths, 9, mode="nearest"), float)


def _measured(grey: Array, path: Array, widths: Array, scores: Array, clarities: Array) -> Array:
    """The `CRACK_POINT`s of a path of rows and columns with that evidence, moved to the middle of its valley."""
    rough, points = _steadied(widths), np.empty(len(path), CRACK_POINT)
    stiffness = (max(np.median(rough), 3) / 2) ** 4
    xy = smoothed(path[:, ::-1] + 0.5, np.ones(len(path)), stiffness)
    xy, points["width"] = _across(grey, xy, rough)
    points["xy"] = smoothed(xy, 0.1 + 0.9 * np.isfinite(points["width"]), 2 * stiffness).clip(0, grey.shape[::-1])
    points["score"], points["clarity"] = ndimage.uniform_filter1d(scores, _STEP), clarities
    distances = np.r_[0, np.hypot(*np.diff(points["xy"], axis=0).T).cumsum()]
    wanted = np.linspace(0, distances[-1], round(distances[-1] / _STEP) + 1)
    return points[np.unique(np.searchsorted(distances, wanted))]


def _best_stretches(gains: Array, least: float) -> Array:
    """Which points are in the stretch of the greatest sum, or in those of what is left, while that exceeds `least`."""
    kept, open_spans = np.zeros(len(gains), bool), [(0, len(gains))]
    while open_spans:
        start, stop = open_spans.pop()
        sums = np.r_[0, gains[start:stop].cumsum()]
        last = int((sums - np.minimum.accumulate(sums)).argmax())
        first = int(sums[: last + 1].argmin())
        if sums[last] - sums[first] > least:
            kept[start + first : start + last] = True
            open_spans += [(start, start + first), (start + last, stop)]
    return kept


def _unbridged(path: Array, gains: Array) -> list[Array]:
    """The pieces between its long gaps. Two long cracks would otherwise pay for a line from one to the other."""
    gaps = _best_stretches((-2 * gains).clip(-2, 1), _WIDEST_GAP)
    return [path[run] for run in runs(~gaps) if gains[run].sum() > _LEAST / 1.5]


def _brightest(view: View) -> Array:
    """A crack is dark in all channels, which a red or a blue line is not."""
    return filled(view.rgb.max(0), view.valid)


def _grey(view: View) -> Array:
    return filled(view.rgb.mean(0, np.float32), view.valid)


def evidence_of(view: View) -> Evidence:
    """For cracks."""
    return crack_evidence(_brightest(view))


def _rough_widths(depths: Array, suited: Array) -> Array:
    """From the depths (scales, points) of valleys that suit these widths."""
    weights = depths.astype(float) ** 4 + 1e-12
    return np.asarray(np.exp(np.log(suited) @ weights / weights.sum(0)))


def _prices(crest: Array, valid: Array) -> Array:
    """Of a pixel's length. They level off, so that a bold line is hardly worth a detour from a faint one."""
    usual = np.quantile(crest[valid], 0.9) + 1e-3
    return np.where(valid, 0.02 + 1 / (1 + (crest / usual) ** 2), 1)


def crack_along(leg: Leg) -> list[Stroke]:
    """The crack along a leg of a rough path, cut where the view is not valid."""
    view = leg.view
    depths, suited = valley_maps(_brightest(view))
    path = cheapest_pixels(_prices(depths.sum(0), view.valid), leg)
    clarity = evidence_of(view).clarity
    clarities = np.max([clarity[*(path + step - 1).T] for step in np.ndindex(3, 3)], 0)
    points = _measured(_grey(view), path, _rough_widths(depths[:, *path.T], suited), np.zeros(len(path)), clarities)
    valid = view.valid_at(points["xy"])
    points["xy"] += view.corner
    return Stroke(points).parts(valid)


def crack_under(view: View, xy: Array) -> Array:
    """The `CRACK_POINT`s of a crack that is drawn through these places (points, 2), within a pixel or two."""
    depths, suited = valley_maps(_brightest(view))
    columns, rows = xy.astype(int).T
    near = np.max([depths[:, rows + y - 1, columns + x - 1] for y, x in np.ndindex(3, 3)], 0)
    grey, rough, points = _grey(view), _steadied(_rough_widths(near, suited)), np.zeros(len(xy), CRACK_POINT)
    middle = _across(grey, xy, rough)[0]
    points["xy"], points["width"] = xy + view.corner, _across(grey, middle, rough)[1]
    return points


def in_middle(view: View) -> tuple[float, float]:
    """Within three pixels of a view's middle: the rough width of the likeliest crack, and the greatest clarity."""
    evidence = evidence_of(view)
    near = tuple(slice(side // 2 - 3, side // 2 + 4) for side in view.valid.shape)
    return float(evidence.width[near].flat[evidence.score[near].argmax()]), float(evidence.clarity[near].max())


def with_likeness(evidence: Evidence, added: Array) -> Evidence:
    """With what a network adds to each pixel's score. It takes nothing from a line that is clear on a quiet surface."""
    doubts = ((_PLAIN[1] - evidence.clarity) / (_PLAIN[1] - _PLAIN[0])).clip(0, 1)
    return evidence._replace(score=evidence.score + np.maximum(added, doubts * added).astype(np.float32))


def find_cracks(
    view: View, evidence: Evidence, detail: float, widest: float, context: Array | None = None
) -> list[Stroke]:
    """In the whole picture's pixels. The further a line is over the `widest`, the less likely it is taken.

    `context` is about 1 where the surface is like that at known cracks, and -1 elsewhere.
    """
    heights, scores = evidence.crest * (evidence.crest > 0.04), evidence.score
    if context is not None:
        heights = heights * np.exp(1.3 * (context.clip(-1, 1) - 1))
        scores = scores.clip(-3, 1) / 2 + 2 * context - 0.25
    scores = scores - 4 * np.log(evidence.width / max(widest, 4)).clip(0)
    evidence = evidence._replace(score=scores + np.float32(np.log(detail)))
    # Most of a picture is too far from anything like a crack to be searched. A context can dip along a true one.
    likely = 0 if context is None else -0.3
    searched = view.valid & ndimage.maximum_filter(evidence.score > likely, int(_WIDEST_GAP) - 1)
    heights = (heights * searched * 5000).clip(0, 65535).astype(np.uint16)
    gains = _gains(evidence.score, evidence.width)
    paths = best_paths(heights, gains, 0.7 * evidence.width + 2.5, _LEAST)
    paths = [piece for path in paths for piece in _unbridged(path, gains[tuple(path.T)])]
    grey, maps = _grey(view), (evidence.width, evidence.score, evidence.clarity)
    cracks = [_measured(grey, path, *(one[*path.T] for one in maps)) for path in paths]
    for points in cracks:
        points["xy"] += view.corner
    return [Stroke(points) for points in cracks if len(points) >= FEWEST_POINTS]


def _ruled(xy: Array) -> Array:
    """From 0 to 1, how far each point is part of a long stretch that is dead straight, as a joint or a frame is."""
    if len(xy) < _RULED_SPAN:
        return np.zeros(len(xy))
    spans = np.lib.stride_tricks.sliding_window_view(xy, _RULED_SPAN, 0)
    spans = spans - spans.mean(2, keepdims=True)
    strays = np.sqrt(np.linalg.eigvalsh(spans @ spans.mT / _RULED_SPAN)[:, 0].clip(0))
    ruled = (2 - 2 * strays / _RULED_STRAY).clip(0, 1)
    return np.asarray(ndimage.maximum_filter1d(np.pad(ruled, _RULED_SPAN // 2), _RULED_SPAN))


def mean_width(crack: Stroke) -> float:
    """In pixels. A crack that has no measurable section counts as one pixel wide."""
    widths = crack.points["width"]
    return float(np.nanmean(widths)) if np.isfinite(widths).any() else 1.0


def greatest_width(crack: Stroke) -> float:
    """The most that it keeps over a few times its width, so that a pit or a corner does not count."""
    widths = crack.points["width"]
    lasting = ndimage.median_filter(widths[np.isfinite(widths)], 5 + 2 * int(mean_width(crack) / 2), mode="mirror")
    return float(lasting.max(initial=mean_width(crack)))


def trimmed(crack: Stroke, scores: Array) -> list[Stroke]:
    """The stretches that are still cracks with these scores at its points."""
    gains = _STEP * _gains(scores, np.array(max(mean_width(crack), 2)))
    return crack.parts(_best_stretches(gains, _LEAST_KEPT))


def craquelure(cracks: Sequence[Stroke]) -> list[Stroke]:
    """Those that are fine and not ruled, and that are long or meet such a long one.

    The network misses a net of these, since none of them stands out from the picture.
    """
    fine = [crack for crack in cracks if mean_width(crack) < _FINE and _ruled(crack.xy).mean() < 0.5]
    lines = np.array([shapely.linestrings(crack.xy) for crack in fine], object)
    near = shapely.STRtree(lines[shapely.length(lines) > _LONG]).query(lines, "dwithin", _MEETING)[0]
    return [fine[number] for number in np.unique(near)]


def not_ruled_out(crack: Stroke, margins: Array, sound_clarity: float) -> list[Stroke]:
    """The stretches that sound samples do not rule out, given by how much each point is less like them than cracks.

    Likeness changes with direction and ground. So a line that is clearer than what the sound samples usually lie on
    has the benefit of the doubt, and a faint one has to be like the sampled cracks.
    """
    clarity = ndimage.uniform_filter1d(np.log1p(crack.points["clarity"]), 15, mode="nearest")
    faintness = (np.log1p(_CLEAR) - clarity).clip(0)
    benefit = (clarity - np.log1p(max(sound_clarity, _CLEAR))).clip(0, _MOST_BENEFIT)
    return trimmed(crack, 7 * (margins + benefit - faintness))


def _doubt(crack: Stroke) -> float:
    """0 for a line that stands clear on a quiet surface, and 1 for one among others."""
    clarity = np.median(crack.points["clarity"]) * np.interp(mean_width(crack), *_ALLOWANCE)
    return float(np.interp(clarity, _PLAIN, (1, 0)))


def outstanding(cracks: Sequence[Stroke], with_network: bool = False) -> list[Stroke]:
    """Without what is ruled, or much fainter than a crack nearby, unless it stands clear on a quiet surface."""
    if not cracks:
        return []
    doubts = list(map(_doubt, cracks))
    scores = [
        crack.points["score"] - doubt * _RULED_COST * _ruled(crack.xy)
        for crack, doubt in zip(cracks, doubts, strict=True)
    ]
    cells = [tuple((crack.xy // _RIVAL_CELL).astype(int).T) for crack in cracks]
    boldest = np.zeros(np.max([np.max(own, 1) for own in cells], 0) + 1)
    for own, score in zip(cells, scores, strict=True):
        np.maximum.at(boldest, own, ndimage.uniform_filter1d(score.clip(0), _RIVAL_SPAN, mode="constant"))
    demands = _RIVAL_SHARE * (ndimage.maximum_filter(boldest, 5) - _RIVAL_LEAD).clip(0)
    kept, most = [], _MOST_COST_SEEN if with_network else _MOST_COST
    for crack, own, score, doubt in zip(cracks, cells, scores, doubts, strict=True):
        kept += trimmed(crack, np.maximum(score - doubt * demands[own], crack.points["score"] - most))
    return kept

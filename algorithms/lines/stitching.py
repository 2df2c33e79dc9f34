"""Making one drawing of strokes that were found in overlapping blocks, or in several inks."""

from collections.abc import Sequence

import numpy as np
import shapely
from scipy.spatial import KDTree

from ..kernel import Array
from .smoothing import tangents
from .strokes import Stroke, runs

_LONGEST_JOIN = 7.5
_CROSSING = 5
"""Points. Strokes that share no more than these merely cross."""


def without_repeats(strokes: Sequence[Stroke], sources: Sequence[int] | None, reach: float = 2.4) -> list[Stroke]:
    """Each stroke less its stretches that run along an earlier one from another source, within `reach` pixels.

    With no `sources`, a stretch gives way to any earlier one, even of its own stroke.
    """
    if not strokes or (sources is not None and len(set(sources)) < 2):
        return list(strokes)
    counts = [len(stroke.points) for stroke in strokes]
    starts = np.cumsum([0, *counts])
    source = np.repeat(range(len(strokes)) if sources is None else sources, counts)
    xy = np.concatenate([stroke.xy for stroke in strokes])
    along = np.concatenate([tangents(stroke.xy) for stroke in strokes])
    earlier, later = KDTree(xy).query_pairs(reach, output_type="ndarray").T
    apart = source[earlier] != source[later]
    if sources is None:  # A ring's end may meet its start.
        apart |= (later - earlier > _CROSSING) & (later - earlier < np.take(counts, source[later]) - 2)
    repeats = apart & (np.abs((along[earlier] * along[later]).sum(1)) > 0.85)
    order = np.argsort(later[repeats])
    earlier, later = earlier[repeats][order], later[repeats][order]
    firsts = np.searchsorted(later, starts)
    kept, result = np.ones(len(xy), bool), []
    for i, stroke in enumerate(strokes):
        if firsts[i] == firsts[i + 1]:
            result.append(stroke)
            continue
        pairs, own = slice(firsts[i], firsts[i + 1]), kept[starts[i] : starts[i + 1]]
        kept[later[pairs][kept[earlier[pairs]]]] = False
        for run in runs(own):
            own[run] = run.stop - run.start >= 3
        for run in runs(~own):
            own[run] = run.start > 0 and run.stop < len(own) and run.stop - run.start <= _CROSSING
        result += stroke.parts(own)
    return result


def from_two_sizes(coarse: list[Stroke], fine: list[Stroke], fine_pixel: float, coarse_pixel: float) -> list[Stroke]:
    """Each line once, as it was traced at the size that suits it. A fine size finds only the rims of a broad line."""
    is_broad = [np.median(stroke.points["width"]) > max(9 * fine_pixel, 2 * coarse_pixel) for stroke in coarse]
    ranked = [(0 if broad else 2, stroke) for stroke, broad in zip(coarse, is_broad, strict=True)]
    ranked = sorted(ranked + [(1, stroke) for stroke in fine], key=lambda pair: pair[0])
    return without_repeats([stroke for _, stroke in ranked], [rank for rank, _ in ranked], 3 * coarse_pixel)


def _ends(strokes: Sequence[Stroke]) -> tuple[Array, Array]:
    """Places and outward directions (2 strokes, 2). Stroke i starts at row 2 i, and ends at the next."""
    tips = np.array([stroke.points["xy"][[0, 2, -1, -3]] for stroke in strokes]).reshape(-1, 2, 2)
    outward = tips[:, 0] - tips[:, 1]
    return tips[:, 0], outward / np.linalg.norm(outward, axis=1, keepdims=True).clip(1e-9)


def _partners(strokes: Sequence[Stroke]) -> dict[int, int]:
    """For each end that faces another of its kind close by, that one. The nearest are paired first."""
    places, outward = _ends(strokes)
    kinds = np.repeat([stroke.kind for stroke in strokes], 2)
    one, other = KDTree(places).query_pairs(_LONGEST_JOIN, output_type="ndarray").T
    gaps = places[other] - places[one]
    lengths = np.linalg.norm(gaps, axis=1)
    facing = (kinds[one] == kinds[other]) & (
        (outward[one] * outward[other]).sum(1) < np.where(one // 2 == other // 2, 0, -0.5)
    )
    facing &= ((outward[one] - outward[other]) * gaps).sum(1) > lengths
    partners: dict[int, int] = {}
    for _, first, second in sorted(zip(*(part[facing].tolist() for part in (lengths, one, other)), strict=True)):
        if first not in partners and second not in partners:
            partners[first], partners[second] = second, first
    return partners


def joined(strokes: Sequence[Stroke]) -> list[Stroke]:
    """With those made one whose ends meet. A ring is closed."""
    partners = _partners(strokes) if strokes else {}
    done, result = set(), []
    # Chains are walked from a free end. Whatever is left after them is a ring.
    for first in sorted(range(2 * len(strokes)), key=partners.__contains__):
        pieces, end = [], first
        while end >= 0 and end // 2 not in done:
            done.add(end // 2)
            pieces.append(strokes[end // 2].points[:: -1 if end % 2 else 1])
            end = partners.get(end ^ 1, -1)
        if pieces:
            closing = [pieces[0][:1]] * (end == first)
            result.append(Stroke(np.concatenate(pieces + closing), strokes[first // 2].kind))
    return result


def united(one: Sequence[Stroke], other: Sequence[Stroke], reach: float) -> list[Stroke]:
    """The lines of two searches, each once and all of the first kind. A shorter gives way to a longer."""
    both = [(stroke._replace(kind=0), source) for source, own in enumerate((one, other)) for stroke in own]
    both.sort(key=lambda pair: -len(pair[0].points))
    return joined(without_repeats([stroke for stroke, _ in both], [source for _, source in both], reach))


def with_junctions(strokes: Sequence[Stroke]) -> list[Stroke]:
    """With each end that stops just short of another stroke carried on to it, as a draughtsman would."""
    if not strokes:
        return []
    places, outward = _ends(strokes)
    lines = np.array([shapely.linestrings(stroke.xy) for stroke in strokes])
    feelers = np.asarray(shapely.linestrings(np.stack([places, places + _LONGEST_JOIN * outward], 1)))
    ends, others = shapely.STRtree(lines).query(feelers, "intersects")
    wanted = (ends // 2 != others) & ~shapely.is_closed(lines[ends // 2])
    ends, others = ends[wanted], others[wanted]
    meetings, pair = shapely.get_coordinates(shapely.intersection(feelers[ends], lines[others]), return_index=True)
    result, ends = list(strokes), ends[pair]
    nearest_first = np.argsort(np.linalg.norm(meetings - places[ends], axis=1), kind="stable")
    for i in nearest_first[np.unique(ends[nearest_first], return_index=True)[1]]:
        number, at_end = divmod(int(ends[i]), 2)
        points = result[number].points
        tip = points[[-at_end]]
        tip["xy"] = meetings[i]
        result[number] = Stroke(np.concatenate([points, tip] if at_end else [tip, points]), strokes[number].kind)
    return result

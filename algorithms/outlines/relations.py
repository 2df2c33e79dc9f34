"""Making rules parallel, square, collinear, concentric and of one radius where they nearly are. Points are complex."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
import shapely

from ..kernel import Array
from .rule_growing import Rule, centre_of, circle

NEAR = 40
"""Lines more than this many bands apart have nothing to do with each other."""
BESIDE = 14
"""A short line is believed if it is parallel or square to a long one within this many bands, or two short ones are."""
ONE_EDGE = 0.8
"""Two edges are never nearer than this, in pixels, so two rules that are must be one."""
QUARTER = np.pi / 2
_RULE = np.dtype(
    [
        ("curve", "f8", 6),
        ("oval", "c16"),
        ("kind", "i8"),
        ("rms", "f8"),
        ("band", "f8"),
        ("support", "f8"),
        ("extent", "f8"),
        ("sure", "?"),
    ]
)


def _neighbours(shapes: Array, reaches: Array) -> list[Array]:
    """For each shape, the earlier ones within its reach."""
    own, other = shapely.STRtree(shapes).query(shapes, "dwithin", reaches)
    own, other = own[other < own], other[other < own]
    return [other[first:last] for first, last in pairwise(np.searchsorted(own, np.arange(len(shapes) + 1)))]


def _leaders(neighbours: list[Array], suits: Callable[[int, Array], Array]) -> Array:
    """Each rule follows the first of its neighbours' leaders that `suits` it, or else leads. So no group can drift."""
    leaders = np.arange(len(neighbours))
    for i, near in enumerate(neighbours):
        candidates = np.unique(leaders[near])
        leaders[i] = next(iter(candidates[suits(i, candidates)]), i)
    return leaders


def _pooled(values: Array, weights: Array, groups: Array) -> Array:
    """For each value, the weighted mean of its group."""
    return np.asarray(np.bincount(groups, values * weights)[groups] / np.bincount(groups, weights)[groups])


def _off_square(angles: Array) -> Array:
    return (angles + QUARTER / 2) % QUARTER - QUARTER / 2


def _place_error(rules: Array) -> Array:
    """The standard error of a rule's place across itself. An edge's errors stay alike for about six bands."""
    return np.asarray(rules["band"] / 3 * np.sqrt(np.minimum(6 * rules["band"] / rules["support"], 1)))


def _squared(angles: Array, play: Array, weights: Array, neighbours: list[Array]) -> tuple[Array, Array]:
    """Families of lines that are parallel or square within their `play`, and the angles that make them exactly so."""

    def suits(i: int, others: Array) -> Array:
        return np.asarray(np.abs(_off_square(angles[others] - angles[i])) < play[i])

    families = _leaders(neighbours, suits)
    # The long sides of a frame may be far apart, and related only through its short sides.
    linked: list[set[int]] = [set() for _ in neighbours]
    for i, near in enumerate(neighbours):
        for family in set(families[near]) - {families[i]}:
            linked[max(family, families[i])].add(min(family, families[i]))
    families = _leaders([np.array(list(own), int) for own in linked], suits)[families]
    turned = _off_square(angles - angles[families])
    return families, angles + _pooled(turned, weights, families) - turned


def _related_lines(rules: Array, points: list[Array]) -> tuple[Array, Array, Array]:
    """Curves, the first of the rules that each is one with, and which are believed."""
    middles = rules["curve"][:, 0] + 1j * rules["curve"][:, 1]
    normals = rules["curve"][:, 3] + 1j * rules["curve"][:, 4]
    along = [((own - middle) / normal).imag for own, middle, normal in zip(points, middles, normals, strict=True)]
    ends = middles[:, None] + 1j * normals[:, None] * np.array([(own.min(), own.max()) for own in along])
    segments = shapely.linestrings(np.stack([ends.real, ends.imag], -1))
    neighbours = _neighbours(segments, np.minimum(rules["extent"], NEAR * rules["band"]))
    angles, errors = np.angle(normals), _place_error(rules)
    play = np.minimum(7 * errors + 0.1 * rules["band"], 0.7 * rules["band"]) / (rules["extent"] / 2)
    families, angles = _squared(angles, play, rules["support"] * rules["extent"] ** 2, neighbours)
    is_askew = np.abs(_off_square(angles)) * rules["extent"] / 2 > 0.15 * rules["band"]
    angles -= _off_square(angles) * (np.bincount(families, is_askew)[families] == 0)
    normals = np.exp(1j * angles)

    def is_collinear(i: int, others: Array) -> Array:
        apart = np.abs(((middles[i] - middles[others]) / normals[others]).real)
        allowed = np.minimum(3 * np.hypot(errors[i], errors[others]) + 0.1, ONE_EDGE)
        return np.asarray((np.abs((normals[others] / normals[i]).imag) < 1e-9) & (apart < allowed))

    same = _leaders(neighbours, is_collinear)
    offsets = _pooled(((middles - middles[same]) / normals[same]).real, rules["support"], same)
    middles, zeros = middles[same] + offsets * normals[same], np.zeros(len(rules))
    believed = rules["sure"].copy()
    for i in np.flatnonzero(~believed):
        kin = neighbours[i][families[neighbours[i]] == families[i]]
        kin = kin[(same[kin] == same[i]) | shapely.dwithin(segments[kin], segments[i], BESIDE * rules["band"][i])]
        kin = kin[rules["sure"][kin] | (rules["support"][kin] + rules["support"][i] > max(70, 40 * rules["band"][i]))]
        believed[kin] = believed[i] = len(kin) > 0
    return np.c_[middles.real, middles.imag, zeros, normals.real, normals.imag, zeros], same, believed


def _common_centre(centre: complex, circles: list[Array], radii: Array | None = None) -> complex:
    """By Gauss-Newton steps, for the points of circles whose `radii` are given or free."""
    owners = np.repeat(np.arange(len(circles)), [len(own) for own in circles])
    points, ones = np.concatenate(circles), np.ones(len(owners))
    for _ in range(3):
        lengths = np.abs(points - centre) + 1e-9
        table = np.c_[(points - centre).real / lengths, (points - centre).imag / lengths, lengths]
        if radii is None:
            table -= np.transpose([_pooled(column, ones, owners) for column in table.T])
        else:
            table[:, 2] -= radii[owners]
        centre += complex(*np.linalg.lstsq(table[:, :2], table[:, 2])[0])
    return centre


def _equal_radii(rules: Array, radii: Array, families: Array) -> Array:
    """A motif that is repeated was drawn with one setting of the compass. It takes three to show that."""
    errors, radii, is_open = _place_error(rules), radii.copy(), np.ones(len(rules), bool)
    motifs = 2 * rules["kind"] + (rules["curve"][:, 2] > 0)
    order = np.argsort(radii)
    ordered = radii[order]
    for i in range(len(rules)):
        if not is_open[i]:
            continue
        near = order[slice(*np.searchsorted(ordered, radii[i] + rules["band"][i] * np.array([-1, 1])))]
        near, radius = near[is_open[near] & (motifs[near] == motifs[i])], radii[i]
        for _ in range(3):
            alike = near[np.abs(radii[near] - radius) <= 3.5 * errors[near]]
            radius = np.average(radii[alike], weights=rules["support"][alike]) if len(alike) else radius
        if len(set(families[alike])) >= 3:
            radii[alike], is_open[alike] = radius, False
    return radii


def _unsquashed(points: Array, centre: Array, squash: Array) -> Array:
    """The points of an oval as those of a circle. `squash` is the second harmonic of its radius, as a share of it."""
    rays = points - centre
    return np.asarray(centre + rays / (1 + (np.conj(squash) * np.exp(2j * np.angle(rays))).real))


def _related_circles(rules: Array, points: list[Array]) -> tuple[Array, Array, Array]:
    """Curves, the first of the rules that each is one with, and which are believed."""
    centres, senses = np.array([centre_of(curve) for curve in rules["curve"]]), np.sign(rules["curve"][:, 2])
    radii, squashes = 1 / np.abs(2 * rules["curve"][:, 2]), 2 * rules["curve"][:, 2] * rules["oval"]
    reaches = 2 * rules["band"] + np.where(rules["support"] < np.pi * radii, radii / 2, 0)
    neighbours = _neighbours(shapely.points(centres.real, centres.imag), reaches)

    def rounded(i: int, leaders: Array) -> Array:
        """A short arc does not show how its roundel is squashed, so it takes that from the leader."""
        if squashes[i]:
            leaders = np.full(len(leaders), i)
        return _unsquashed(points[i], centres[leaders, None], squashes[leaders, None])

    def is_concentric(i: int, others: Array) -> Array:
        added = np.abs(rounded(i, others) - centres[others, None]).var(1) - rules["rms"][i] ** 2
        return np.asarray(rules["sure"][others] & (added < (0.3 * rules["band"][i] + abs(rules["oval"][i]) / 3) ** 2))

    families = _leaders(neighbours, is_concentric)
    points = [rounded(i, families[i : i + 1])[0] for i in range(len(rules))]
    groups = np.split(np.argsort(families, kind="stable"), np.flatnonzero(np.diff(np.sort(families))) + 1)
    believed = rules["sure"][families]
    groups = [group for group in groups if believed[group[0]]]
    for group in groups:
        centres[group] = _common_centre(centres[group[0]], [points[i] for i in group])
    radii = np.array([np.abs(own - centre).mean() for own, centre in zip(points, centres, strict=True)])
    radii[believed] = _equal_radii(rules[believed], radii[believed], families[believed])
    same = np.arange(len(rules))
    for group in groups:
        for i in group:
            same[i] = same[group[np.abs(radii[group] - radii[i]) < ONE_EDGE * min(rules["band"][i] / 2, 1)][0]]
        centres[group] = _common_centre(centres[group[0]], [points[i] for i in group], radii[group])
    return np.array(list(map(circle, centres, _pooled(radii, rules["support"], same), senses))), same, believed


def relate(found: list[Rule], sure_count: int, edge_points: Array) -> tuple[Array, Array, Array]:
    """The adjusted curves of some rules; the rule that each is one with; and which are believed.

    The first `sure_count` are sure. Each of the others is believed if it is related to one of those.
    """
    rules = np.zeros(len(found), _RULE)
    for name in ("curve", "oval", "kind", "band", "support", "extent", "rms"):
        rules[name] = np.reshape([getattr(rule, name) for rule in found], rules[name].shape)
    rules["sure"][:sure_count] = True
    points = [edge_points["x"][one.members // 2] + 1j * edge_points["y"][one.members // 2] for one in found]
    curves, same, believed = rules["curve"].copy(), np.arange(len(rules)), np.zeros(len(rules), bool)
    order = np.lexsort((-rules["support"], ~rules["sure"]))
    is_bent = rules["curve"][order, 2] != 0
    for chosen, related in ((order[~is_bent], _related_lines), (order[is_bent], _related_circles)):
        if len(chosen):
            curves[chosen], firsts, believed[chosen] = related(rules[chosen], [points[i] for i in chosen])
            same[chosen] = chosen[firsts]
    return curves, same, believed

"""Stitching runs into whole boundaries, from junction to junction, so that the tiles leave no trace."""

import numpy as np

from ..kernel import Array, kernel
from .pixel_edges import RUN, STEP_X, STEP_Y, Boundaries, corner_after


def _partners(runs: Array, edges: Array, shape: tuple[int, int], horizon: int, junctions: Array) -> Array:
    """For each end (2i is the head of run i, 2i + 1 its tail), the only other end at that node, or -1."""
    nodes = np.c_[runs["head"], runs["tail"]].ravel()
    axes = np.c_[edges[runs["begin"]], edges[runs["begin"] + runs["count"] - 1]].ravel() & 1
    order = np.argsort(nodes, kind="stable")
    starts = np.flatnonzero(np.diff(nodes[order], prepend=-1, append=-1))
    twos = starts[:-1][np.diff(starts) == 2]
    a, b = order[twos], order[twos + 1]
    # A boundary that turns on the raster's frame keeps a node there, so that the frame stays straight.
    framed = np.isin(nodes[a] >> 30, (0, shape[0])) | np.isin(nodes[a] >> 2 & (1 << 28) - 1, (0, shape[1]))
    through = (~framed | (axes[a] == axes[b])) & (nodes[a] >> 30 < horizon) & ~np.isin(nodes[a], junctions)
    partners = np.full(len(nodes), -1)
    partners[a[through]], partners[b[through]] = b[through], a[through]
    return partners


@kernel
def turn_loop(loop: np.void, edges: Array, by: int) -> None:
    """Move the start of a closed run `by` edges on."""
    own = edges[loop["begin"] : loop["begin"] + loop["count"]]
    loop["x"], loop["y"] = corner_after(own[:by], loop["x"], loop["y"])
    own[:] = np.concatenate((own[by:], own[:by]))


@kernel
def _stitch(runs: Array, edges: Array, partners: Array) -> tuple[Array, Array]:
    whole, joined = np.empty(len(runs), RUN), np.empty_like(edges)
    used = np.zeros(len(runs), np.bool_)
    made = filled = 0
    for loops in (False, True):
        for i, first in enumerate(runs):
            end = 2 * i + (first.left > first.right)
            if used[i] or not (loops or partners[end] < 0):
                continue
            run = whole[made]
            run.begin, run.left, run.right = filled, min(first.left, first.right), max(first.left, first.right)
            run.head = first.tail if end % 2 else first.head
            run.x, run.y = run.head >> 2 & (1 << 28) - 1, run.head >> 30
            while end >= 0 and not used[end // 2]:
                part = runs[end // 2]
                for step in range(part.count):
                    edge = edges[part.begin + (part.count - 1 - step if end % 2 else step)]
                    joined[filled + step] = edge ^ 2 if end % 2 else edge
                used[end // 2], filled, run.tail = True, filled + part.count, part.head if end % 2 else part.tail
                end = partners[end ^ 1]
            run.count, made = filled - run.begin, made + 1
            if loops:
                x, y, highest = run.x, run.y, (np.int64(run.y), np.int64(run.x), 0)
                for step, edge in enumerate(joined[run.begin : filled]):
                    x, y = x + STEP_X[edge & 3], y + STEP_Y[edge & 3]
                    highest = (y, x, step + 1) if (y, x, step + 1) < highest else highest
                turn_loop(run, joined, highest[2])
                run.head = run.tail = (np.int64(run.y) << 28 | run.x) << 2 | 3
    return whole[:made].copy(), joined[:filled]


def stitch(boundaries: Boundaries, shape: tuple[int, int], horizon: int, junctions: Array) -> Boundaries:
    """Whole boundaries, in an order that owes nothing to the tiles.

    Nothing is joined from the row `horizon` on, or at the `junctions`, since some runs are missing there.
    """
    runs, edges, classes = boundaries
    runs, edges = _stitch(runs, edges, _partners(runs, edges, shape, horizon, junctions))
    return Boundaries(runs[np.lexsort((edges[runs["begin"]] & 3, runs["head"]))], edges, classes)


def are_loops(runs: Array) -> Array:
    """Which stitched runs are closed, and meet no other."""
    return np.asarray(runs["head"] & 3 == 3)

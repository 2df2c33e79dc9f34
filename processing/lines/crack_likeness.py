"""What the pretrained network says of where cracks are, in the tiles of a picture that are wanted."""

from collections.abc import Hashable
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import numpy as np

from ...algorithms.features.tokens import TOKEN, Extractor, Tokens
from ...algorithms.kernel import Array
from ...algorithms.lines.crack_likeness import Patch, Probe, learn_probe
from ...algorithms.lines.ridges import filled
from ..classify.describing import network
from ..framework.kept import Kept
from ..framework.weights import DINOV2, lacking
from .canvas import Canvas
from .crack_context import Context

_TILE = 16
"""About so many tokens are seen at once, along a side."""
_WIDEST_TOKEN = 32
"""Pixels. A picture that is too small for a tile of these has narrower ones."""
_SMALLEST, _MARGIN = 100, 128
"""Pixels: the side of the smallest picture that is looked at, and how far past an extent."""
_FEWEST_PROBED, _MOST_PROBED = 2, 6

_probes = Kept[Probe](8)
_scores = Kept[Array](4000)


class _Tiling(NamedTuple):
    """A canvas of a `shape`, as equal tiles. Each pair is of rows and columns."""

    shape: Array
    counts: Array
    tokens: Array
    """Of a tile."""

    @classmethod
    def of(cls, canvas: Canvas) -> "_Tiling":
        shape = np.ceil(np.divide(canvas.picture.raster.grid.shape, canvas.reduction)).astype(int)
        side = np.clip(shape.prod() ** 0.5 / _TILE, TOKEN, _WIDEST_TOKEN)
        counts = (shape / side / _TILE).round().clip(1).astype(int)
        return cls(shape, counts, (shape / counts / side).round().astype(int))

    def at(self, places: Array) -> Array:
        """The tiles that hold rows and columns (..., 2)."""
        return np.asarray((places * self.counts // self.shape).astype(int).clip(0, self.counts - 1))

    def patch(self, canvas: Canvas, tile: tuple[int, ...]) -> tuple[Patch, float]:
        """A tile's pixels, and the share of them that is valid."""
        (top, left), (bottom, right) = (np.add(tile, [[0], [1]]) * self.shape // self.counts).tolist()
        view = canvas.look(left, top, right, bottom)
        rgb = np.ascontiguousarray(np.moveaxis(filled(view.rgb, view.valid), 0, -1))
        return Patch(rgb, (int(self.tokens[0]), int(self.tokens[1]))), float(view.valid.mean())


def _probe(canvas: Canvas, tiling: _Tiling, extract: Extractor) -> Probe:
    """From a few tiles that are spread over the whole picture, of those that have most data."""
    windows = canvas.picture.survey(4 * _MOST_PROBED)[2]
    places = np.array([(window.row_off, window.col_off) for window in windows]) / canvas.reduction
    tiles = np.random.default_rng(0).permutation(np.unique(tiling.at(places), axis=0))
    patches = sorted((tiling.patch(canvas, tuple(tile)) for tile in tiles), key=lambda pair: -round(pair[1], 1))
    count = int(np.clip(tiling.counts.prod() // 4, _FEWEST_PROBED, _MOST_PROBED))
    chosen = [patch for patch, _ in (patches * count)[:count]]
    return learn_probe(chosen, extract, canvas.picture.raster.workspace.each)


def crack_likeness(canvas: Canvas) -> tuple[Context | None, Hashable]:
    """What the network adds to the score of a crack, around the canvas's extent; and a key to that.

    There is nothing without the network, or in a very small picture.
    """
    if lacking(DINOV2) or min(canvas.picture.raster.grid.shape) < _SMALLEST * canvas.reduction:
        return None, None
    workspace, identity, tiling = canvas.picture.raster.workspace, canvas.identity, _Tiling.of(canvas)
    loaded = cache(network)  # After a correction everything has been kept, and the network is not needed.
    probe = _probes.get(identity, lambda: _probe(canvas, tiling, loaded()))

    def scored(tile: tuple[int, ...]) -> Array:
        patch, share = tiling.patch(canvas, tile)
        return probe.scores(patch.features(loaded())) if share else np.zeros(patch.tokens, np.float32)

    first, last = tiling.at(np.reshape(canvas.frame.bounds, (2, 2))[:, ::-1] + [[-_MARGIN], [_MARGIN]]).tolist()
    tiles = list(product(*map(range, first, np.add(last, 1))))
    scores = np.zeros((tiling.counts[0], tiling.tokens[0], tiling.counts[1], tiling.tokens[1]), np.float32)
    found = workspace.each(lambda tile: _scores.get((identity, tile), partial(scored, tile)), tiles)
    for done, ((row, column), own) in enumerate(zip(tiles, found, strict=True), 1):
        scores[row, :, column] = own
        workspace.progress.advance(done / len(tiles))
    tokens = Tokens([scores.reshape(*tiling.counts * tiling.tokens, 1)], (int(tiling.shape[0]), int(tiling.shape[1])))
    return Context(tokens, 1), (*first, *last)

"""The tokens of a photograph's file: by the pretrained network or, failing that, by a filter bank."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from threading import Lock

import numpy as np
from PIL import Image

from ...algorithms.classification.protocol import Described
from ...algorithms.features.filter_bank import filter_bank
from ...algorithms.features.tokens import (
    FILTER_BANK,
    MOST_TOKENS,
    NETWORK,
    SMALLEST_SIDE,
    TOKEN,
    Extractor,
    Tile,
    Tokens,
    find_tokens,
    token_sides,
)
from ...algorithms.kernel import Array
from ...algorithms.segmentation.white_balance import NO_GAINS, balanced
from ..framework.messages import UserError, tr
from ..framework.weights import DINOV2, find_weights, lacking
from ..images.picture import Picture

SURVEY_PATCHES, SURVEY_STEP = 256, 16
"""The classes' shares are judged from so many patches of the photographs, at points that are so many pixels apart."""
MOST_KEPT = 350e6
"""Bytes of tokens that are kept for the next run in this process. The panel trains again at every click."""
Pixel = tuple[float, str]
"""The side of a photograph's pixels, and its unit."""

_kept: dict[str, Tokens] = {}
_keeping = Lock()


def pixel_of(picture: Picture) -> Pixel:
    """A photograph with no true scale has pixels of 1 px."""
    grid = picture.raster.grid
    return float(grid.pixel_area**0.5), grid.scale.unit


def sides_on(picture: Picture, sides: Array, pixel: Pixel | None) -> Array:
    """Tokens of these `sides`, in such a `pixel`, as near to their true size as this photograph's pixels allow."""
    own, unit = pixel_of(picture)
    if unit == "unit" and own > 1 and pixel == (1, "px"):  # A reduced view of a photograph with no scale.
        unit = "px"
    finest = sides[0] * (pixel[0] / own if pixel and pixel[1] == unit else 1)
    grid = picture.raster.grid
    least = max(SMALLEST_SIDE, (grid.width * grid.height / (1.5 * MOST_TOKENS)) ** 0.5)
    return np.asarray(sides * (max(finest, least) / sides[0]))


@cache
def _network(weights: Path) -> Extractor:
    from safetensors.numpy import load_file

    from ...algorithms.networks.dinov2 import Dinov2

    return Dinov2(load_file(weights))


def _extractor(name: str) -> Extractor:
    if name == FILTER_BANK:
        return filter_bank
    weights = None if (missing := lacking(DINOV2)) else find_weights(DINOV2)
    if not weights:
        raise UserError("This model was trained with the pretrained network. {missing}", missing=missing)
    return _network(weights)


def _small(picture: Picture, side: float, gains: Array) -> tuple[Image.Image, int]:
    """The whole photograph, whatever its extent and mask, with about `TOKEN` pixels to a `side`; and the reduction."""
    raster = picture.raster
    whole = replace(picture, raster=replace(raster, area=raster.grid.whole, stencil=None))
    small, factor = whole.reduced(-(-max(raster.grid.shape) // max(round(side / TOKEN), 1)))
    rgb = balanced(np.moveaxis(np.asarray(small.convert("RGB")), -1, 0), gains)
    return Image.fromarray(np.moveaxis(rgb, 0, -1)), factor


def _keep(key: str, tokens: Tokens) -> None:
    with _keeping:
        _kept.pop(key, None)
        _kept[key] = tokens
        while len(_kept) > 2 or sum(level.nbytes for one in _kept.values() for level in one.levels) > MOST_KEPT:
            del _kept[next(iter(_kept))]


def tokens_of(picture: Picture, extractor: str, sides: Array, gains: Array = NO_GAINS) -> Tokens:
    """Of the whole photograph without its `gains`, so that no extent, mask or chunk changes them."""
    workspace, shape = picture.raster.workspace, picture.raster.grid.shape
    extract = _extractor(extractor)
    small, factor = _small(picture, sides[0], gains)
    key = repr((extractor, sides.tolist(), shape, hashlib.sha256(small.tobytes()).digest()))

    def each(function: Callable[[Tile], Array], tiles: list[Tile]) -> Iterator[Array]:
        for done, features in enumerate(workspace.each(function, tiles), 1):
            workspace.progress.advance(done / len(tiles), tr("Looking at texture and context"))
            yield features

    tokens = _kept.get(key) or find_tokens(small, factor, shape, sides, extract, each)
    _keep(key, tokens)
    return tokens


def _survey_points(picture: Picture, patches: int) -> tuple[Array, Array, Array]:
    """The rows, columns and colours (n, 3) of points all over a photograph."""
    values, valid, windows = picture.survey(patches, wanted=False)
    lattice = np.zeros_like(valid)
    lattice[:, SURVEY_STEP // 2 :: SURVEY_STEP, SURVEY_STEP // 2 :: SURVEY_STEP] = True
    patch, rows, columns = np.nonzero(valid & lattice if (valid & lattice).sum() >= 100 else valid)
    tops, lefts = np.array([(window.row_off, window.col_off) for window in windows])[patch].T
    return tops + rows, lefts + columns, values[:, patch, rows, columns].T


def best_extractor(picture: Picture) -> str:
    """The network if this computer has it. If not, the user is told."""
    if missing := lacking(DINOV2):
        picture.raster.workspace.progress.note(
            "Colour alone does not tell these classes apart, so texture filters were used too. The pretrained network "
            "would do better. {missing}",
            missing=missing,
        )
    return FILTER_BANK if missing else NETWORK


def describe(
    pictures: Sequence[Picture],
    located: tuple[Array, Array, Array],
    pixel: Pixel | None,
    like: tuple[str, Array] | None = None,
    gains: Array = NO_GAINS,
) -> Described:
    """At samples, which are `located` by their photograph, row and column, and all over.

    The extractor and the tokens' sides, in such a `pixel`, are those that suit the first photograph, unless they are
    to be `like` a model's.
    """
    extractor, sides = like or (best_extractor(pictures[0]), token_sides(pictures[0].raster.grid.shape))
    owners, rows, columns = located
    parts = []
    for index, picture in enumerate(pictures):
        tokens = tokens_of(picture, extractor, sides_on(picture, sides, pixel), gains)
        *points, colours = _survey_points(picture, max(SURVEY_PATCHES // len(pictures), 8))
        own = owners == index
        parts.append((tokens.at(rows[own], columns[own]), tokens.at(*points), balanced(colours.T, gains).T))
    samples, survey, colours = map(np.concatenate, zip(*parts, strict=True))
    order = np.argsort(np.argsort(owners, kind="stable"))
    return Described(extractor, sides, samples[order], survey, colours.astype(np.float32))

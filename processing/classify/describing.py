"""The tokens of a photograph's file: by the pretrained network or, failing that, by a filter bank."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
from PIL import Image
from safetensors.numpy import load_file, save_file

from ...algorithms.classification.protocol import Described, required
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
from ..framework.kept import Kept, replacing
from ..framework.memory import release_freed_memory
from ..framework.messages import tr
from ..framework.weights import DINOV2, LackingNetworkError, find_weights, lacking
from ..images.picture import Picture

SURVEY_PATCHES, SURVEY_STEP = 256, 16
"""The classes' shares are judged from so many patches of the photographs, at points that are so many pixels apart."""
MOST_KEPT = 350e6
"""Bytes of tokens that are kept for the next run in this process. The workbench trains again at every click."""
Pixel = tuple[float, str]
"""The side of a photograph's pixels, and its unit."""

_names = Kept[str](16)
_tokens = Kept[Tokens](MOST_KEPT, lambda tokens: max(sum(level.nbytes for level in tokens.levels), MOST_KEPT / 2))
_surveys = Kept[tuple[Array, Array]](1)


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


def network() -> Extractor:
    """The pretrained one. Loading it is quick, so it is not kept in memory while a map is made."""
    from ...algorithms.networks.dinov2 import Dinov2

    return Dinov2(load_file(required(find_weights(DINOV2))))


def _small(picture: Picture, side: float, gains: Array) -> tuple[Image.Image, int]:
    """The whole photograph, whatever its extent and mask, with about `TOKEN` pixels to a `side`; and the reduction."""
    raster = picture.raster
    whole = replace(picture, raster=replace(raster, area=raster.grid.whole, stencil=None))
    small, factor = whole.reduced(-(-max(raster.grid.shape) // max(round(side / TOKEN), 1)))
    rgb = balanced(np.moveaxis(np.asarray(small.convert("RGB")), -1, 0), gains)
    return Image.fromarray(np.moveaxis(rgb, 0, -1)), factor


class Source:
    """The tokens that an `extractor` finds in a whole photograph without its `gains`, wherever they are by now.

    Their name follows from the pixels, so no extent, mask or chunk changes them.
    """

    def __init__(self, picture: Picture, extractor: str, sides: Array, gains: Array = NO_GAINS) -> None:
        if extractor == NETWORK and (missing := lacking(DINOV2)):
            raise LackingNetworkError("This model was trained with the pretrained network. {missing}", missing=missing)
        self._picture, self._extractor, self._sides = picture, extractor, sides
        self._small = cache(partial(_small, picture, sides[0], gains))
        settings = repr((extractor, sides.tolist(), picture.raster.grid.shape)).encode()
        self.name = _names.get(
            (picture.identity, settings, gains.tobytes()),
            lambda: hashlib.sha256(settings + self._small()[0].tobytes()).hexdigest(),
        )

    def tokens(self, folder: Path | None = None) -> Tokens:
        """A `folder` passes them on from one process to another."""
        if folder and self.is_in(folder):
            return _tokens.get(self.name, partial(self._read, folder))
        tokens = _tokens.get(self.name, self._found)
        if folder:
            with replacing(folder / self.name) as unfinished:
                save_file({str(index): level for index, level in enumerate(tokens.levels)}, unfinished)
        return tokens

    def is_in(self, folder: Path | None) -> bool:
        """Whether a folder holds them."""
        return folder is not None and (folder / self.name).exists()

    def _read(self, folder: Path) -> Tokens:
        return Tokens(
            [level for _, level in sorted(load_file(folder / self.name).items())], self._picture.raster.grid.shape
        )

    def _found(self) -> Tokens:
        raster = self._picture.raster
        extract = filter_bank if self._extractor == FILTER_BANK else network()

        def each(function: Callable[[Tile], Array], tiles: list[Tile]) -> Iterator[Array]:
            for done, features in enumerate(raster.workspace.each(function, tiles), 1):
                raster.workspace.progress.advance(done / len(tiles), tr("Looking at texture and context"))
                yield features

        tokens = find_tokens(*self._small(), raster.grid.shape, self._sides, extract, each)
        del extract
        release_freed_memory()
        return tokens


def tokens_of(picture: Picture, extractor: str, sides: Array, gains: Array = NO_GAINS) -> Tokens:
    """Those of a `Source`."""
    return Source(picture, extractor, sides, gains).tokens()


def _survey(picture: Picture, tokens: Tokens, patches: int) -> tuple[Array, Array]:
    """The features and colours (n, 3) of points all over a photograph."""
    values, valid, windows = picture.survey(patches, wanted=False)
    lattice = np.zeros_like(valid)
    lattice[:, SURVEY_STEP // 2 :: SURVEY_STEP, SURVEY_STEP // 2 :: SURVEY_STEP] = True
    patch, rows, columns = np.nonzero(valid & lattice if (valid & lattice).sum() >= 100 else valid)
    tops, lefts = np.array([(window.row_off, window.col_off) for window in windows])[patch].T
    return tokens.at(tops + rows, lefts + columns), values[:, patch, rows, columns].T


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
        source = Source(picture, extractor, sides_on(picture, sides, pixel), gains)
        tokens, patches = source.tokens(), max(SURVEY_PATCHES // len(pictures), 8)
        key = source.name, picture.identity, patches
        survey, colours = _surveys.get(key, partial(_survey, picture, tokens, patches))
        own = owners == index
        parts.append((tokens.at(rows[own], columns[own]), survey, balanced(colours.T, gains).T))
    samples, survey, colours = map(np.concatenate, zip(*parts, strict=True)) if parts[1:] else parts[0]
    order = np.argsort(np.argsort(owners, kind="stable"))
    return Described(extractor, sides, samples[order], survey, colours.astype(np.float32))

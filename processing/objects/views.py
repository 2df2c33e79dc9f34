"""The parts of a photograph that the network has looked at. A warm worker keeps the last few."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import shapely
from PIL import Image
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ...algorithms.segmentation.object_edges import bilinear
from ...algorithms.segmentation.prompting import Mask, Prompt, meant_parts, next_mask
from ..framework.kept import Kept
from ..framework.messages import UserError
from ..georeferencing.grid import overlap
from ..images.picture import Picture
from ..raster.raster import Raster

if TYPE_CHECKING:
    from ...algorithms.networks.sam2 import Embedding, Sam2

SIDE, SMALL_VIEW = 1024, 128
"""The network's picture, in pixels. A small view gets half that side, which takes a fifth of the time."""
_LONGEST, _TILE = 2048, 256


@dataclass(frozen=True)
class View:
    """A `window` as an RGBA `image` that is reduced by a `factor`, and as the network sees it."""

    window: Window
    image: Image.Image
    factor: int
    embedding: Embedding


_views: Kept[View] = Kept(6)
_masks: Kept[Mask] = Kept(128)
_tiles: Kept[Array] = Kept(400)


@cache
def load_network(weights: Path) -> Sam2:
    """Once in a process."""
    from safetensors.numpy import load_file

    from ...algorithms.networks.sam2 import Sam2

    return Sam2(load_file(weights))


@dataclass(frozen=True)
class Viewer:
    """A network at a picture, whatever its extent and mask."""

    network: Sam2
    picture: Picture

    def _look(self, window: Window) -> View:
        workspace = self.picture.raster.workspace
        part = replace(self.picture, raster=replace(self.picture.raster, area=window, stencil=None))
        image, factor = part.reduced(_LONGEST)
        side = SIDE // 2 if max(window.width, window.height) <= SMALL_VIEW else SIDE
        box = (0, 0, window.width / factor, window.height / factor)
        square = image.convert("RGB").resize((side, side), Image.Resampling.BICUBIC, box)
        embedding = self.network.encode(np.asarray(square), workspace.threads, workspace.progress.pulse)
        return View(window, image, factor, embedding)

    def view(self, window: Window) -> View:
        """Of a window inside the picture. This takes seconds, unless it has been kept."""
        return _views.get((self.picture.identity, window), lambda: self._look(window))

    def mask(self, view: View, prompt: Prompt) -> Mask:
        """Of an object, as a square over the view. Each stage is kept, so one more click costs only one."""
        workspace = self.picture.raster.workspace

        def decode(places: Array, roles: Array, earlier: Array | None) -> tuple[Array, Array]:
            workspace.progress.pulse()
            return self.network.decode(view.embedding, places, roles, earlier, workspace.threads)

        def after(earlier: Mask | None, stage: Prompt) -> Mask:
            return _masks.get((self.picture.identity, view.window, stage), lambda: next_mask(decode, stage, earlier))

        placed = prompt.within(*view.window.flatten())
        first, *later = placed.stages
        mask = after(None, first)
        for stage in later:
            mask = after(mask, stage)
        return mask._replace(logits=meant_parts(mask.logits, placed))

    def _tile(self, across: int, down: int) -> Array:
        """With the next row and column, so that no interpolation needs two tiles."""
        window = overlap(Window(across * _TILE, down * _TILE, _TILE + 1, _TILE + 1), self.picture.raster.grid.whole)
        return _tiles.get(
            (self.picture.identity, across, down), lambda: np.ascontiguousarray(self.picture.read(window)[0])
        )

    def colours(self, xy: Array) -> Array:
        """sRGB (..., 3) at x and y (..., 2), between the full picture's pixels. Only the tiles under them are read."""
        grid = self.picture.raster.grid
        places = (xy.reshape(-1, 2) - 0.5).clip(0, (grid.width - 1, grid.height - 1))
        tiles = places.astype(int) // _TILE
        numbers = tiles[:, 1] * grid.width + tiles[:, 0]
        order = np.argsort(numbers, kind="stable")
        colours = np.empty((len(places), 3), np.float32)

        def fill(members: Array) -> None:
            tile = tiles[members[0]]
            colours[members] = bilinear(self._tile(*tile.tolist()), places[members] - tile * _TILE)

        list(self.picture.raster.workspace.each(fill, np.split(order, 1 + np.flatnonzero(np.diff(numbers[order])))))
        return colours.reshape(*xy.shape[:-1], 3)


def window_of(extent: tuple[float, float, float, float], raster: Raster) -> Window:
    """The pixels within west, east, south and north."""
    west, east, south, north = extent
    if window := raster.grid.window_of(np.array([shapely.box(west, south, east, north)])):
        return window
    raise UserError("The view shows nothing of {path}. Move it onto the picture, or leave it out.", path=raster.name)

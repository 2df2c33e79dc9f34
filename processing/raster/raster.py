"""An open raster: lazy pixels, their mask, their place, and the part that the user asked for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import product
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import rasterio
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioIOError
from rasterio.windows import Window

from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.workspace import Workspace
from ..georeferencing.grid import Grid, grown, overlap, spanning, within
from ..vector.legend import TAG
from ..vector.rasterize import Rasterizer
from .chunks import Chunk, Chunking, Read, chunk_side
from .encoding import Encoding
from .header import Header
from .pixels import Pixels

if TYPE_CHECKING:
    import xarray as xr

RGB = (ColorInterp.red, ColorInterp.green, ColorInterp.blue)
USUAL_NODATA = -9999
"""Among several bands it is no-data even where the file does not say so."""
T = TypeVar("T")


@dataclass(frozen=True)
class Raster:
    """An open raster. Windows count from the file's first pixel; `area` and `stencil` are the extent and the mask."""

    name: str
    file: str
    pixels: Pixels
    """All the stored bands, as the format's reader gives them. `data_array` is what they mean, in chunks."""
    grid: Grid
    bands: tuple[int, ...]
    roles: tuple[ColorInterp, ...]
    colour_table: dict[int, tuple[int, ...]]
    tags: dict[str, str]
    nodata: tuple[float, ...]
    alpha: int | None
    masked: bool
    area: Window
    header: Header
    stencil: Rasterizer | None = None
    encoding: Encoding = field(default_factory=Encoding)
    workspace: Workspace = field(default_factory=Workspace, compare=False, repr=False)

    @classmethod
    def of(cls, name: str, pixels: Pixels, grid: Grid, header: Header, **others: Any) -> "Raster":
        """All of a raster, with the bands of its `header`. Unless the `others` say so, it has no colours or gaps."""
        bands = tuple(range(len(header.good)))
        roles = (ColorInterp.undefined,) * len(bands)
        plain = cls(name, name, pixels, grid, bands, roles, {}, {}, (), None, False, grid.whole, header)
        return replace(plain, **others)

    @property
    def dtype(self) -> np.dtype[np.generic]:
        """The type of the values."""
        return self.pixels.dtype

    @cached_property
    def area_grid(self) -> Grid:
        """The grid of the outputs."""
        return self.grid.part(self.area)

    def read(self, window: Window) -> tuple[Array, Array]:
        """Values (bands, rows, columns), 0 where they are not valid, and validity. The window may reach outside."""
        try:
            if (inside := overlap(window, self.grid.whole)) == window:
                return self._read(window)
            values = np.zeros((len(self.bands), window.height, window.width), self.dtype)
            valid = np.zeros(values.shape[1:], bool)
            if inside:
                rows, columns = within(inside, window).toslices()
                values[:, rows, columns], valid[rows, columns] = self._read(inside)
            return values, valid
        except RasterioIOError as error:
            raise damaged(self.name, error) from None

    def _read(self, window: Window) -> tuple[Array, Array]:
        every = self.pixels.read(*window.toslices())
        values = every if self.bands == tuple(range(len(every))) else every[list(self.bands)]
        valid = np.ones(every.shape[1:], bool)
        if self.dtype.kind == "f":
            # Some programs write a huge number for no-data, and do not declare it.
            valid &= np.einsum("ijk,ijk->jk", values, values) < 1e36
        if self.dtype.kind != "u" and len(values) > 1:
            valid &= values.min(0) != USUAL_NODATA
        for nodata in self.nodata:
            # One band may really have a no-data value such as 0 or -1, but never one such as -9999.
            valid &= (values != nodata).all(0) if nodata < -100 else (values != nodata).any(0)
        if self.alpha is not None:
            valid &= every[self.alpha] > 0
        if self.masked:
            with rasterio.open(self.file) as source:
                valid &= source.read_masks(1, window=window) > 0
        return np.ascontiguousarray(values if valid.all() else np.where(valid, values, 0), self.dtype), valid

    def wanted(self, window: Window) -> Array:
        """Which pixels of a window are inside the extent and the mask."""
        inside = np.zeros((window.height, window.width), bool)
        if part := overlap(window, self.area):
            inside[within(part, window).toslices()] = True
        return inside & (self.stencil.rasterize(window) >= 0) if self.stencil else inside

    def read_wanted(self, window: Window) -> tuple[Array, Array]:
        """As `read`, with what is outside the extent and the mask not valid."""
        values, valid = self.read(window)
        return values, valid & self.wanted(window)

    def _chunks(
        self, side: int, read: Read | None = None, halo: int = 0, beyond: int | None = None, whole_blocks: bool = False
    ) -> Chunking:
        """The chunks that `data_array` shows and `map_chunks` works over."""
        bounds = grown(self.grid.whole, halo if beyond is None else beyond)
        return Chunking(self.area, side, read or self.read, self.wanted, halo, bounds, whole_blocks)

    @property
    def data_array(self) -> "xr.DataArray":
        """The true values (band, y, x) of the area, backed by Dask, with rioxarray's CRS and transform.

        They are the stored ones or, if the file states a scale, scaled floats. The coordinate `valid` is False for
        no-data and outside the mask, and `wavelength` is in nanometres, if it is known.
        """
        import xarray as xr
        from rioxarray.rioxarray import affine_to_coords

        chunks = self._chunks(chunk_side(self.workspace.tile_size, len(self.pixels))).as_dask()
        bands, grid = list(self.bands), self.area_grid
        sizes, meta = (len(bands), *chunks.chunks), np.empty((0, 0, 0), self.dtype)
        values = chunks.map_blocks(lambda chunk: chunk.values, new_axis=0, chunks=sizes, meta=meta)
        valid = chunks.map_blocks(lambda chunk: chunk.valid & chunk.wanted, meta=np.empty((0, 0), bool))
        factors, offsets = np.array([self.header.factors, self.header.offsets], np.float32)[:, bands, None, None]
        if (factors != 1).any() or offsets.any():
            values = values.astype(np.float32) * factors + offsets
        coordinates = {"band": np.add(bands, 1), "valid": (("y", "x"), valid)}
        if self.header.wavelengths is not None:
            coordinates["wavelength"] = "band", self.header.wavelengths[bands]
        if not (grid.transform.b or grid.transform.d):
            coordinates |= affine_to_coords(grid.transform, grid.width, grid.height)
        tags = grid.scale_tags() | ({TAG: self.tags[TAG]} if TAG in self.tags else {})
        array = xr.DataArray(values, coordinates, ("band", "y", "x"), "pixels", tags)
        array = array.rio.write_transform(grid.transform)
        return array.rio.write_crs(grid.crs) if grid.crs else array

    def map_chunks(
        self,
        function: Callable[[Chunk], T],
        read: Read | None = None,
        halo: int = 0,
        beyond: int | None = None,
        block: int | None = None,
        bands: int = 0,
    ) -> Iterator[tuple[Window, T]]:
        """Apply a function to each chunk of the area, in reading order. The windows given back are the outputs'.

        A chunk holds what `read` gives, by default the raster's own values, with a `halo` that reaches at most `beyond`
        pixels past the raster's edge. Chunks follow `tile_size`, and are smaller if the raster has many bands or the
        function makes many `bands`. A function whose result depends on where its borders are, if only in its rounding,
        gives the side of its `block`. It then sees whole blocks of the fixed grid, whatever the extent and tile size.
        """
        side = block or chunk_side(self.workspace.tile_size, max(len(self.pixels), bands))
        chunks = self._chunks(side, read, halo, beyond, bool(block))
        area = self.area
        return chunks.map(lambda chunk: (within(chunk.window, area), function(chunk)), self.workspace)

    def survey(self, side: int, count: int, area: Window | None = None) -> list[Window]:
        """About `count` squares spread evenly over an area (by default the whole raster), or all if it is small."""
        area = area or self.grid.whole
        down, across = -(-area.height // side), -(-area.width // side)
        rows = min(down, max(round((count * down / across) ** 0.5), 1), count)
        columns = min(across, max(count // rows, 1))
        picks = (
            ((np.arange(taken) + 0.5) * total / taken).astype(int) * side
            for taken, total in ((rows, down), (columns, across))
        )
        return [Window(area.col_off + int(x), area.row_off + int(y), side, side) for y, x in product(*picks)]

    def around(self, rows: Array, columns: Array, side: int) -> tuple[Array, Array]:
        """The `squares` whose middle pixels these are."""
        corners = zip((columns - side // 2).tolist(), (rows - side // 2).tolist(), strict=True)
        return self.squares([Window(x, y, side, side) for x, y in corners])

    def squares(self, windows: list[Window]) -> tuple[Array, Array]:
        """Values (bands, n, side, side) and validity (n, side, side) of many small windows, read in few pieces."""
        # A thread takes the windows of one of the file's likely blocks. Of a cube, it reads little between them.
        block, reach = (512, 512) if len(self.bands) <= 32 else (128, 16)
        groups: dict[tuple[int, int], dict[tuple[int, int], list[int]]] = {}
        for i, window in enumerate(windows):
            pieces = groups.setdefault((window.row_off // block, window.col_off // block), {})
            pieces.setdefault((window.row_off // reach, window.col_off // reach), []).append(i)
        side = windows[0].width if windows else 1
        values = np.empty((len(self.bands), len(windows), side, side), self.dtype)
        valid = np.empty((len(windows), side, side), bool)

        def fill(members: list[int]) -> None:
            corners = np.array([(windows[i].row_off, windows[i].col_off) for i in members])
            outer = spanning(*corners.min(0), *corners.max(0) + side)
            piece, piece_valid = self.read(outer)
            for i in members:
                rows, columns = within(windows[i], outer).toslices()
                values[:, i], valid[i] = piece[:, rows, columns], piece_valid[rows, columns]

        list(self.workspace.each(lambda key: list(map(fill, groups[key].values())), sorted(groups)))
        return values, valid


def damaged(name: str, error: Exception) -> UserError:
    """The error for a file that GDAL gives up on."""
    return UserError(
        "{path} cannot be read as a raster. It may be damaged or incomplete: {cause}",
        path=name,
        cause=error.__cause__ or error,
    )

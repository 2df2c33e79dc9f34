"""Any raster as spectra: its good bands, scaled, in the order of their wavelengths."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from PIL import Image
from rasterio.windows import Window

from ...algorithms.colour.colorimetry import missing_ranges, mixed, xyz_weights
from ...algorithms.kernel import Array
from ..framework.messages import UserError
from ..framework.options import RasterOptions
from ..framework.punctuation import half_width, typed_numbers
from ..framework.workspace import Workspace
from ..raster.chunks import Read
from ..raster.dead_bands import dead_bands
from ..raster.header import RED_GREEN_BLUE, plausible
from ..raster.palette import in_colours
from ..raster.purpose import Purpose
from ..raster.raster import Raster
from ..raster.surveying import reduced, survey
from .finished_maps import unless_class_map
from .opening import open_raster
from .picture import is_picture


@dataclass(frozen=True)
class Cube:
    """A raster whose `bands` are the good ones, sorted."""

    raster: Raster
    _surveys: dict[bool, tuple[Array, Array]] = field(default_factory=dict, init=False, compare=False, repr=False)

    def __reduce__(self) -> tuple[type, tuple[Raster]]:
        return Cube, (self.raster,)  # A cluster's workers need no survey.

    @property
    def wavelengths(self) -> Array | None:
        """In nanometres, if known."""
        known = self.raster.header.wavelengths
        return None if known is None else known[list(self.raster.bands)]

    @property
    def count(self) -> int:
        """Of bands."""
        return len(self.raster.bands)

    @property
    def bands(self) -> Array | int:
        """The wavelengths or, failing those, the count: what a copy must know."""
        return self.count if self.wavelengths is None else self.wavelengths

    @property
    def side(self) -> int:
        """Of the largest windows that hold at most about 40 MB."""
        return next((side for side in (512, 256, 128) if side * side * len(self.raster.pixels) <= 10**7), 64)

    @property
    def wide_side(self) -> int:
        """Of blocks that are read with a halo and give only labels, and so are worth making larger."""
        return next((side for side in (512, 256, 128) if side * side * len(self.raster.pixels) <= 2e7), 64)

    def scaled(self, values: Array, valid: Array) -> tuple[Array, Array]:
        """True values from stored ones, 0 where they are not valid; and validity."""
        header = self.raster.header
        factors, offsets = (
            part[list(self.raster.bands)].astype(np.float32) for part in (header.factors, header.offsets)
        )
        along = (slice(None), *[None] * valid.ndim)
        if (factors != 1).any():
            values = np.multiply(values, factors[along], dtype=np.float32, casting="unsafe")
        values = values.astype(np.float32, copy=False)
        return ((values + offsets[along]) * valid if offsets.any() else values), valid

    def read(self, window: Window) -> tuple[Array, Array]:
        """Values (bands, rows, columns) and validity."""
        return self.scaled(*self.raster.read(window))

    def through(self, function: Callable[[Array], Array]) -> Read:
        """Reads a pixelwise function of the values."""

        def read(window: Window) -> tuple[Array, Array]:
            values, valid = self.read(window)
            return function(values), valid

        return read

    def survey(self, wanted: bool = True) -> tuple[Array, Array]:
        """Patches (bands, n, 24, 24) from all over, and their validity."""
        wanted &= self.raster.stencil is not None or self.raster.area != self.raster.grid.whole
        if wanted not in self._surveys:
            count = min(144, max(12_000 // self.count, 12))
            self._surveys[wanted] = self.scaled(*survey(self.raster, count, 24, wanted)[:2])
        return self._surveys[wanted]

    def level(self) -> float:
        """The value that 99% of the raster is below."""
        values, valid = self.survey(wanted=False)
        some = np.flatnonzero(valid)[:: values.size // 300_000 + 1]
        return float(np.quantile(values.reshape(len(values), -1).take(some, 1), 0.99))

    def is_reflectance(self, level: float) -> bool:
        """Whether values that reach this `level` are on a scale of 0 to 1. Unscaled whole numbers never are."""
        return level <= 2 and (self.raster.dtype.kind == "f" or bool((self.raster.header.factors != 1).all()))

    def known_wavelengths(self) -> Array:
        """For a tool that cannot do without them."""
        if self.wavelengths is None and is_picture(self.raster):
            raise UserError(
                "{path} seems to be a colour photograph, and this tool needs a spectral image. Use 'Segment a "
                "painting' to map a photograph's paints, or 'Reconstruct reflectance' if it shows a colour chart. If "
                "it does hold spectral bands, give their 'wavelengths'.",
                path=self.raster.name,
            )
        if self.wavelengths is None:
            raise UserError(
                "{path} does not state the wavelengths of its bands, and this tool needs them. Give 'wavelengths'.",
                path=self.raster.name,
            )
        return self.wavelengths

    def check_reflectance(self) -> None:
        """Refuse raw counts."""
        if not self.is_reflectance(level := self.level()):
            raise UserError(
                "{path} has values up to about {level:.4g}, so it holds raw counts and not reflectance from 0 to 1. "
                "Run 'Calibrate reflectance' first. If it is reflectance in percent or times 10000, give that as "
                "'reflectance_scale'.",
                path=self.raster.name,
                level=level,
            )

    def colour_weights(self, illuminant: str = "D65", observer: str = "2") -> Array:
        """The matrix to XYZ, for a cube from which colour can truly be had."""
        name, wavelengths = self.raster.name, self.known_wavelengths()
        if missing := missing_ranges(wavelengths):
            ranges = ", ".join(f"{low:.0f}-{high:.0f} nm" for low, high in missing)
            raise UserError(
                "{path} has no bands in {ranges}, so its colour cannot be known. 'Reconstruct reflectance' can "
                "estimate it from a chart.",
                path=name,
                ranges=ranges,
            )
        self.check_reflectance()
        return xyz_weights(wavelengths, illuminant, observer)

    def reduced(self, longest: int) -> tuple[Image.Image, int]:
        """A picture to recognise the place by: three bands, stretched. It is not true colour."""
        wavelengths = np.linspace(400, 700, self.count) if self.wavelengths is None else self.wavelengths
        picks = np.eye(self.count)[[np.abs(wavelengths - centre).argmin() for centre in RED_GREEN_BLUE]]
        values, valid = self.survey()
        picks /= max(np.quantile(picks @ values[:, valid], 0.995), 1e-30)
        read = self.through(lambda values: (255 * np.sqrt(mixed(picks, values).clip(0, 1))).astype(np.uint8))
        return reduced(self.raster, read, longest, self.side)


def _parsed_wavelengths(text: str, count: int) -> Array:
    text = re.sub("nm|纳米", " ", half_width(text).lower())
    ends = re.fullmatch(r"([\d.]+)\s*(?:-|~|to|至|到|\.\.|:)\s*([\d.]+)\s*", text)
    try:
        values = np.linspace(float(ends[1]), float(ends[2]), count) if ends else np.array(typed_numbers(text))
    except ValueError:
        values = np.empty(0)
    if len(values) != count or (found := plausible(values)) is None:
        raise UserError(
            "'wavelengths' must give each of the {count} bands its nanometres, as 400,420,440 or as an even range "
            "400-700.",
            count=count,
        )
    return found


def as_cube(raster: Raster, options: RasterOptions | None = None, keeps_zeros: bool = False) -> Cube:
    """An open raster as spectra. The `wavelengths` and `reflectance_scale` of any `options` overrule the file's.

    Dead bands are left out. One that is zero throughout counts as dead, unless the caller `keeps_zeros`.
    """
    raster = in_colours(raster)
    header, bands = raster.header, np.array(raster.bands)
    if options and options.wavelengths:
        wavelengths = np.full(len(header.good), np.nan)
        wavelengths[bands] = _parsed_wavelengths(options.wavelengths, len(bands))
        header = header._replace(wavelengths=wavelengths)
    if options and options.reflectance_scale:
        factors = np.full(len(header.good), 1 / options.reflectance_scale)
        header = header._replace(factors=factors, offsets=0 * header.offsets)
    bands = bands[header.good[bands]]
    if (is_dead := dead_bands(raster, bands, not keeps_zeros)).any():
        raster.workspace.progress.note(
            "These bands of {path} hold no values, and were left out: {numbers}.",
            path=raster.name,
            numbers=", ".join(map(str, bands[is_dead] + 1)),
        )
        bands = bands[~is_dead]
    if not len(bands):
        raise UserError(
            "The header of {path} marks all its bands as bad, so none can be used. Correct its list of bad bands.",
            path=raster.name,
        )
    if header.wavelengths is not None:
        bands = bands[np.argsort(header.wavelengths[bands], kind="stable")]
    return Cube(replace(raster, bands=tuple(bands.tolist()), header=header))


def open_cube(
    options: RasterOptions, workspace: Workspace, purpose: Purpose = Purpose.SCENE, keeps_zeros: bool = False
) -> Cube:
    """A tool's `input` as spectra."""
    return as_cube(unless_class_map(open_raster(options, workspace, purpose)), options, keeps_zeros)


def saturation_of(raster: Raster, saturation: float | None) -> Callable[[Array], Array]:
    """A test for the pixels of which some stored band reaches `saturation` or, without one, the sensor's ceiling."""
    if saturation:
        return lambda values: np.asarray((values >= saturation).any(0))
    # Reflectance is stored times a power of ten. Any other factor stands for a sensor's range or its gain.
    exponents = np.log10(np.abs(raster.header.factors).clip(1e-30))
    if raster.dtype.kind == "f" or (exponents.all() and np.allclose(exponents, exponents.round())):
        return lambda values: np.zeros(values.shape[1:], bool)
    values, valid, _ = survey(raster, 32, 24, wanted=False)
    ceilings = np.array([255, 1023, 4095, 16383, 32767, 65472, 65520, 65535])  # Also 10 and 12 bits shifted into 16.
    stated = ceilings[np.isclose(ceilings * raster.header.factors[0], 1)]
    ceilings = ceilings[ceilings >= max([values[:, valid].max(), *stated])]
    return lambda values: np.isin(values.max(0), ceilings)


def unsaturated(cube: Cube, saturation: float | None) -> Read:
    """Reads a cube with its saturated pixels not valid."""
    saturated = saturation_of(cube.raster, saturation)

    def read(window: Window) -> tuple[Array, Array]:
        values, valid = cube.raster.read(window)
        return cube.scaled(values, valid & ~saturated(values))

    return read

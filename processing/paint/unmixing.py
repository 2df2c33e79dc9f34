"""Unmixing a cube."""

import numpy as np

from ...algorithms.colour.colorimetry import averaging, mixed
from ...algorithms.filters.mnf import mnf_axes
from ...algorithms.kernel import Array
from ...algorithms.mixing.acceptance import Limits
from ...algorithms.mixing.paint_box import PaintBox
from ...algorithms.mixing.palettes import MOST, palette, pure_palette
from ...algorithms.spectral.library_rejection import FLOOR
from ..framework.declaration import Results
from ..framework.messages import tr
from ..framework.options import ShareMapOptions
from ..framework.output import Output
from ..framework.progress import Progress
from ..images.cube import Cube
from ..images.smoothed_cube import NOISE_LEFT, band_noise, bilateral_filtered, filtered_sample, in_bands, with_contrast
from ..spectra.pigment_names import shown_legend
from ..spectra.recipes import views_of
from ..vector.legend import Legend, told_apart, with_unknown
from .ladders import MOST_BANDS
from .paint_box import NamedBox, PaintLibrary
from .references import coloured, with_chinese_names
from .shares import SHARE_RAMP, Measure, map_shares


def _palette(box: PaintBox, views: Array, patches: Array, valid: Array, seed: int, progress: Progress) -> Array:
    """The indices of pigments to mix, or of pure paints if those explain a survey's `patches` better."""
    unmixer, count = box.unmixer(views), len(box.paints.absorption)
    chosen = palette(unmixer, patches[:, valid], seed)
    if count <= MOST:
        return chosen
    if len(box.shades):
        sample = filtered_sample(patches, valid, *mnf_axes(patches, valid, box.shades.T, 32))
        pure = pure_palette(box.shades, box.owners, unmixer.among(chosen), sample)
        chosen = chosen if pure is None else pure
    progress.note(
        "Of the library's {count} pigments {chosen} were picked, and others of the same hues may fit as well. Use "
        "'Match a library' to find the likely ones, and name them in 'pigments'.",
        count=count,
        chosen=len(chosen),
    )
    return chosen


def _legend(named: NamedBox, codes: Array) -> Legend:
    """In the colours of the pure, opaque paints."""
    pure = named.box.paints.reflectance(np.eye(len(codes)), named.box.grounds[:0])
    entries = coloured(named.names, named.wavelengths, pure)
    legend = [entry._replace(code=code) for entry, code in zip(entries, codes.tolist(), strict=True)]
    return with_unknown(shown_legend(told_apart(legend)))


def unmix_cube(
    output: Output,
    residual: Output | None,
    library: PaintLibrary,
    cube: Cube,
    ground: str,
    limits: Limits,
    seed: int,
    options: ShareMapOptions,
) -> Results:
    """The class map is of the pigment with the largest share, and unknown where there is no match and no share."""
    progress = cube.raster.workspace.progress
    given = cube.known_wavelengths()
    cube.check_reflectance()
    wanted = given if len(given) <= MOST_BANDS else np.linspace(given[0], given[-1], MOST_BANDS)
    named = library.fitted(wanted, progress)
    matrix = averaging(given, wanted)[named.bands].astype(np.float32)

    progress.stage("Choosing the pigments", 0.15)
    patches, valid = cube.survey(wanted=False)
    patches = mixed(matrix, patches)
    chosen = _palette(named.box, views_of(ground), patches, valid, seed, progress)
    named, count = named.among(chosen), len(chosen)
    unmixer = named.box.unmixer(views_of(ground))
    acceptance = named.box.acceptance(unmixer, limits)

    read, noise = in_bands(cube, matrix), band_noise(patches, valid)
    if noise > FLOOR:  # So much noise in one pixel would hide the difference between two pigments.
        read, noise = bilateral_filtered(cube, matrix / noise, noise * np.eye(len(matrix))), noise * NOISE_LEFT

    def solve(values: Array) -> Array:
        spectra, contrast = values[:-1], values[-1]
        found = unmixer(spectra, wall=True)
        found[:count], found[count] = acceptance.judge(spectra, found, np.maximum(contrast, noise))
        return found

    def classify(values: Array) -> tuple[Array, Array]:
        shares = values[:count]
        return np.where(np.isnan(shares[0]), count, np.nan_to_num(shares).argmax(0)), shares.max(0)

    ramp = {0: "#ffffff", limits.residual / 2: "#9ecae1", limits.residual: "#08306b"}
    measures = [
        Measure(output, named.names, slice(0, count), SHARE_RAMP),
        Measure(residual, ["residual"], slice(count, count + 1), ramp),
    ]
    how = tr(
        "Without a ladder of mixed swatches, the shares cannot be checked. They are shares of the library's paints. "
        "If the library has only pure swatches, they measure tinting strength and not weight."
    )
    legend = _legend(named, chosen + 1)
    results = map_shares(cube, with_contrast(read), solve, measures, classify, legend, how, options)
    return {**with_chinese_names(results), "method_used": named.box.theory.name}

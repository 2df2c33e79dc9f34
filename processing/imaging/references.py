"""Making a white or dark reference comparable with its scene, by what their headers state."""

import re
from dataclasses import replace

import numpy as np

from ..framework.messages import UserError
from ..images.cube import Cube
from ..raster.purpose import Purpose
from ..raster.raster import Raster
from ..raster_formats.envi_cube import EXPOSURE_KEYS, GAIN_KEY, SCALE_KEY


def _is_scaled(cube: Cube) -> bool:
    header = cube.raster.header
    return bool((header.factors != 1).any() or header.offsets.any())


def _with_scale_of(scene: Cube, frame: Cube) -> Cube:
    own, wanted = frame.raster.header, scene.raster.header
    factors, offsets = own.factors.astype(float), own.offsets.astype(float)
    factors[list(frame.raster.bands)] = wanted.factors[list(scene.raster.bands)]
    offsets[list(frame.raster.bands)] = wanted.offsets[list(scene.raster.bands)]
    return Cube(replace(frame.raster, header=own._replace(factors=factors, offsets=offsets)))


def in_units_of(scene: Cube, frame: Cube, purpose: Purpose) -> Cube:
    """The `frame` on the scene's scale. If only one of them states a scale, their stored counts are what compare."""
    stated = _settings(SCALE_KEY, scene.raster, frame.raster)
    if purpose is Purpose.DARK and stated and stated[0] == stated[1] and scene.raster.dtype == frame.raster.dtype:
        return _with_scale_of(scene, frame)  # Only the scene's values can show whether that factor is still to apply.
    if _is_scaled(scene) == _is_scaled(frame):
        return frame
    plain = frame if _is_scaled(scene) else scene
    if plain.raster.dtype.kind == "f" and plain.is_reflectance(plain.level()):  # It was saved with the scale applied.
        return frame
    if (scene.raster.dtype.kind == "f") != (frame.raster.dtype.kind == "f"):
        raise UserError(
            "Only one of {path} and the input states a scale factor or gains, and they are stored differently. State "
            "the scale in both headers, or in neither.",
            path=frame.raster.name,
        )
    return _with_scale_of(scene, frame)


def _settings(key: str, scene: Raster, frame: Raster) -> list[float]:
    """The scene's and the frame's, or none unless both state one number, in the same unit."""
    found = [
        re.fullmatch(r"(-?\d+\.?\d*(?:e[-+]?\d+)?) *(\w*)", one.tags.get(key, "").lower()) for one in (scene, frame)
    ]
    first, second = found
    return [float(first[1]), float(second[1])] if first and second and first[2] == second[2] else []


def exposure_ratio(scene: Raster, frame: Raster) -> float:
    """How many times as long as the `frame` the scene was exposed, which is 1 unless both say.

    Refuses another gain, since some cameras state that as a factor and some in decibels.
    """
    gains = _settings(GAIN_KEY, scene, frame)
    if gains and not np.isclose(gains[0], gains[1]):
        raise UserError(
            "{path} was taken with a gain of {own:g}, and the input with {gain:g}. Take it again with the same gain.",
            path=frame.name,
            own=gains[1],
            gain=gains[0],
        )
    for key in EXPOSURE_KEYS:
        times = _settings(key, scene, frame)
        if times and min(times) > 0:
            return times[0] / times[1]
    return 1.0

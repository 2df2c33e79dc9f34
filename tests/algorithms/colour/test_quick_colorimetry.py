"""What stands in for colour-science and scikit-image, where those are too slow, gives their figures."""

import numpy as np
import pytest
from danqing.algorithms.colour.colorimetry import OBSERVERS, resampling, science, srgb_to_xyz, xyz_weights
from danqing.algorithms.colour.spaces import lab, lab_planes


@pytest.mark.parametrize(
    ("wavelengths", "curve"),
    [
        (np.linspace(410, 940, 120), "SpragueInterpolator"),
        (np.linspace(400, 700, 6), "SpragueInterpolator"),
        (np.array([400.0, 440, 470, 520, 560, 610, 650, 700]), "CubicSplineInterpolator"),
    ],
)
def test_the_weights_are_those_of_colour_science(wavelengths, curve):
    colour, spectrum = science(), np.random.default_rng(0).random(len(wavelengths))
    seen = np.arange(360, 781)
    eye = colour.MSDS_CMFS[OBSERVERS["2"]][seen] * colour.SDS_ILLUMINANTS["D65"][seen][:, None]
    fine, inside = resampling(wavelengths, seen) @ spectrum, (seen > wavelengths[0]) & (seen < wavelengths[-1])
    fine[inside] = getattr(colour, curve)(wavelengths, spectrum)(seen[inside])
    assert xyz_weights(wavelengths) @ spectrum == pytest.approx(fine @ eye / eye[:, 1].sum(), rel=1e-7)
    assert np.array_equal(srgb_to_xyz(), colour.RGB_COLOURSPACES["sRGB"].matrix_RGB_to_XYZ)


def test_lab_of_bytes_is_that_of_scikit_image():
    rgb = np.random.default_rng(0).integers(0, 256, (3, 100, 256), np.uint8)
    rgb[:, 0] = np.arange(256)
    assert np.abs(lab_planes(rgb) - np.moveaxis(lab(np.moveaxis(rgb, 0, -1)), -1, 0)).max() < 3e-4

import numpy as np
import pytest
from cubes import CHART, NM, colour
from danqing.algorithms.colour.colorimetry import lab_of, missing_ranges, xyz_weights
from danqing.algorithms.colour.difference import delta_e
from hypothesis import given, settings
from hypothesis import strategies as st

LAB = st.tuples(st.floats(0, 100), *[st.floats(-128, 128).map(lambda value: round(value, 3))] * 2)


@settings(max_examples=600)
@given(LAB, LAB, st.sampled_from(["2000", "94", "76"]))
def test_delta_e_is_that_of_colour_science(first, second, formula):
    if first[1] * second[2] == first[2] * second[1]:  # Exactly opposite hues are decided by rounding there.
        second = (second[0], second[1] + 0.01, second[2] + 0.003)
    expected = colour.delta_E(first, second, f"CIE {formula if formula == '2000' else '19' + formula}")
    assert delta_e(np.array(first), np.array(second)[:, None], formula)[0] == pytest.approx(expected, abs=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("step", [2, 10, 20, 33])
@pytest.mark.parametrize(("illuminant", "observer"), [("D65", "2"), ("D50", "10")])
def test_lab_from_spectra_is_that_of_colour_science(step, illuminant, observer):
    wavelengths = np.arange(400, 731, step)
    eye = colour.MSDS_CMFS[f"CIE {1931 if observer == '2' else 1964} {observer} Degree Standard Observer"]
    fine, light = colour.SpectralShape(360, 780, 1), colour.SDS_ILLUMINANTS[illuminant]
    spectra = np.stack([np.ones(len(wavelengths)), *(np.interp(wavelengths, NM, patch) for patch in CHART)])
    xyz = np.stack(
        [colour.sd_to_XYZ(colour.SpectralDistribution(s, wavelengths).align(fine), eye, light) for s in spectra]
    )
    expected = colour.XYZ_to_Lab(xyz / 100, colour.XYZ_to_xy(xyz[0]))
    assert (
        np.linalg.norm(lab_of(xyz_weights(wavelengths, illuminant, observer), spectra.T).T - expected, axis=1).max()
        < 0.1
    )


def test_what_is_missing_of_the_visible_range():
    assert missing_ranges(np.arange(410, 940, 35)) == []
    assert missing_ranges(np.array([450, 500, 600, 650])) == [(420, 450), (500, 600), (650, 680)]
    assert missing_ranges(np.arange(900, 1700, 5)) == [(420, 680)]

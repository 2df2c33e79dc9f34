"""Weathering, ΔE and reconstruction beside their peers. Needs GNU time, and 5 GB of disk for the large cube."""

import json
import sys
import timeit
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import rasterio
from bench import DANQING, DATA, WORK, YARDSTICK, heading, row, score, spectral_scene, timed
from danqing.algorithms.colour.colorimetry import lab_of, science, xyz_weights
from danqing.algorithms.colour.difference import delta_e
from danqing.algorithms.spectral.reflectance import SETTINGS, cross_validated, fit_reconstruction, rmse
from danqing.processing.spectra.tables import read_spectra

OUT = WORK / "spectral.tif"


def grotto(seed: int) -> Path:
    """The yardstick's grotto, at the paper's size."""
    return spectral_scene("grotto", seed, width=1276, height=1028)


def weathering(cube: Path, samples: Path, *options: str) -> tuple[object, ...]:
    """Our command."""
    return *DANQING, "map-weathering", f"--input={cube}", f"--samples={samples}", f"--output={OUT}", *options


def compare_weathering() -> None:
    """Accuracy on several seeds, and the median time."""
    seeds = (1, 11, 12, 13)
    heading("Grotto", *(f"Seed {seed}" for seed in seeds), "Seconds", "GB")
    for method in ("auto", "delta_e_pca_rf", "spectrum_rf", "rf", "svm", "lda", "sam"):
        accuracies, costs, ours = [], [], method == "auto" or "_" in method
        for folder in map(grotto, seeds):
            files = folder / "cube.tif", folder / "samples.gpkg"
            peer = (sys.executable, YARDSTICK / "spectral_peers.py", method, *files, OUT)
            costs.append(timed(*(weathering(*files, f"--method={method}") if ours else peer)))
            accuracies.append(f"{score.accuracy(OUT, folder / 'truth.tif'):.2f}")
        row([f"`{method}`" if ours else f"Script, {method}", *accuracies, *np.median(costs, 0).round(2)])


def large_cube() -> None:
    """The grotto, 7 by 7 times, as ENVI BIL."""
    with rasterio.open(grotto(1) / "cube.tif") as source, (WORK / "large.raw").open("wb") as file:
        lines = np.tile(source.read().transpose(1, 0, 2), 7)
        for _ in range(7):
            lines.tofile(file)
    wavelengths = ",".join(map(str, np.linspace(400, 940, 16)))
    (WORK / "large.hdr").write_text(
        f"ENVI\nsamples={7 * 1276}\nlines={7 * 1028}\nbands=16\ndata "
        f"type=4\ninterleave=bil\nwavelength={{{wavelengths}}}"
    )
    spots = gpd.read_file(grotto(1) / "samples.gpkg")
    spots.set_geometry(spots.translate(-573200, -2781900).scale(1000, 1000, origin=(0, 0))).to_file(WORK / "large.gpkg")
    heading("4.1 GB cube", "Seconds", "GB")
    difference = (
        *DANQING,
        "colour-difference",
        f"--input={WORK / 'large.raw'}",
        "--reference-lab=60,5,15",
        f"--output={OUT}",
    )
    for name, command in (
        ("`map_weathering`", weathering(WORK / "large.raw", WORK / "large.gpkg")),
        ("`colour_difference`", difference),
    ):
        row([name, *np.round(timed(*command), 2)])
    (WORK / "large.raw").unlink()


def compare_delta_e() -> None:
    """From spectra to ΔE 2000, on an array in memory and one thread."""
    pairs, colour = np.loadtxt(DATA / "ciede2000_test_data.txt").T, science()
    with rasterio.open(grotto(1) / "cube.tif") as source:
        bands, shape, reference = source.read(), colour.SpectralShape(400, 940, 36), np.array([60.0, 5, 15])
    pixels, weights = np.ascontiguousarray(np.moveaxis(bands, 0, -1)), xyz_weights(shape.wavelengths)

    def theirs() -> np.ndarray:
        """Given our weights, since its own integration would sample the eye's curves only every 36 nm."""
        return colour.delta_E(reference, colour.XYZ_to_Lab(pixels @ weights.T, colour.XYZ_to_xy(weights.sum(1))))

    def ours() -> np.ndarray:
        return delta_e(reference, lab_of(weights, bands))

    fine = colour.SpectralShape(360, 780, 1)
    spectra = [
        colour.SpectralDistribution(spectrum, shape.wavelengths).align(fine)
        for spectrum in pixels[::100, ::100].reshape(-1, 16)
    ]
    exact = colour.delta_E(
        reference,
        colour.XYZ_to_Lab([colour.sd_to_XYZ(s, illuminant=colour.SDS_ILLUMINANTS["D65"]) / 100 for s in spectra]),
    )
    heading("ΔE 2000", "Figure")
    row(["Worst of the 34 published pairs", f"{np.abs(delta_e(pairs[2:5], pairs[17:20]) - pairs[15]).max():.1e}"])
    row(
        [
            "Worst difference from colour-science, from spectra",
            f"{np.abs(ours()[::100, ::100].ravel() - exact).max():.3f}",
        ]
    )
    for name, run in (("Danqing", ours), ("colour-science", theirs)):
        row([f"{name} on 1.3 MP, seconds", f"{min(timeit.repeat(run, number=1, repeat=5)):.3f}"])


def compare_reconstruction() -> None:
    """A Nikon D850 in D65 with 1% noise, trained on one set of real spectra and tested on others."""
    curves, patches = (
        json.loads((DATA / "cameras" / name).read_text())["spectral_data"]["data"]["main"]
        for name in ("Nikon_D850_380_780_5.json", "training_spectral.json")
    )
    wavelengths, rng = np.arange(400, 701, 10), np.random.default_rng(0)
    camera, spectra = (np.array([table[str(nm)] for nm in wavelengths]) for table in (curves, patches))
    camera *= science().SDS_ILLUMINANTS["D65"][wavelengths][:, None]
    chart = read_spectra(str(DATA / "cameras" / "CC_Avg30_spectrum_CGATS.txt"))
    cases = {
        "ColorChecker": (chart.values[:, np.isin(chart.wavelengths, wavelengths)], spectra.T),
        "95 patches": (spectra.T[::2], spectra.T[1::2]),
    }
    heading("Trained on", "Method", "Validation RMSE", "Test RMSE", "Test ΔE 2000")
    for name, (known, unseen) in cases.items():
        seen, asked = (
            part @ camera / camera.sum(0) * rng.normal(1, 0.01, (len(part), 3)) + rng.normal(0, 0.001, (len(part), 3))
            for part in (known, unseen)
        )
        errors = {
            method: rmse(cross_validated(partial(fit_reconstruction, method=method), seen, known, 8), known)
            for method in SETTINGS
        }
        for method, error in errors.items():
            found, weights = fit_reconstruction(seen, known, method)(asked), xyz_weights(wavelengths)
            colour = delta_e(lab_of(weights, unseen.T), lab_of(weights, found.T)).mean()
            row(
                [
                    name,
                    f"`{method}`" + " (`auto`)" * (error == min(errors.values())),
                    f"{error:.4f}",
                    f"{rmse(found, unseen):.4f}",
                    f"{colour:.2f}",
                ]
            )


if __name__ == "__main__":
    for comparison in (compare_reconstruction, compare_delta_e, compare_weathering, large_cube):
        comparison()

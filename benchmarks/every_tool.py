"""Every tool, through Python, the command and QGIS, beside the time to read its input and write its output.

QGIS is timed if `qgis_process`, with the plugin enabled, is on the path or is started by the command `DANQING_QGIS`.
Name tools to time only those.
"""

import os
import shlex
import shutil
import sys
import time
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import rasterio
import shapely
from bench import DATA, WORK, heading, ours, row, scene, spectral_scene, timed
from concentration import ladder
from danqing.algorithms.colour.colorimetry import science

QGIS = shlex.split(os.environ.get("DANQING_QGIS") or shutil.which("qgis_process") or "")
LIBRARY, HERE = DATA / "pigment_library" / "__speclib_averages.hdr", WORK / "every"
Runs = dict[str, dict[str, object]]


def _layer(path: Path, like: Path, box: tuple[int, ...]) -> Path:
    with rasterio.open(like) as source:
        shape = gpd.GeoSeries([shapely.box(*box)], crs=source.crs).affine_transform(source.transform.to_shapely())
    shape.to_file(path)
    return path


def _chart(wavelengths: np.ndarray) -> np.ndarray:
    patches = science().SDS_COLOURCHECKERS["BabelColor Average"].values()
    spectra = np.stack([np.interp(wavelengths, patch.wavelengths, patch.values) for patch in patches], 1)
    return spectra.reshape(-1, 4, 6).repeat(20, 1).repeat(20, 2)


def picture_runs(width: int, height: int) -> Runs:
    """On a beam in compressed strips, with a colour chart in its corner."""
    beam, photo = scene(51, width, height, "faded"), HERE / "photo.tif"
    with rasterio.open(beam / "ortho.tif") as source:
        rgb, profile, (west, south, east, north) = source.read(), source.profile, source.bounds
    rgb[:, :80, :120] = 255 * _chart(np.array([610, 545, 460])) ** (1 / 2.2)
    with rasterio.open(
        photo, "w", **profile | {"tiled": False, "blockysize": 1, "compress": "lzw", "photometric": "rgb"}
    ) as target:
        target.write(rgb)
    known, chart = (
        {"input": photo, "samples": beam / "samples.gpkg"},
        _layer(HERE / "chart.gpkg", photo, (0, 0, 120, 80)),
    )
    corners = f"{west},{north} {east},{north - 0.02} {east - 0.03},{south} {west},{south}"
    return {
        "segment_painting": {**known, "output": "classes.tif", "polygons": "polygons.gpkg", "model": "beam.danqing"},
        "apply_model": {"input": photo, "model": "beam.danqing", "output": "o.tif"},
        "suggest_samples": {"input": photo, "output": "o.gpkg"},
        "superpixels": {"input": photo, "output": "o.tif"},
        "denoise": {"input": photo, "output": "o.tif"},
        "rectify": {
            "input": photo,
            "corners": corners,
            "width": width / 1000,
            "height": height / 1000,
            "output": "o.tif",
        },
        "calibrate_colour": {"input": photo, "samples": chart, "output": "o.tif"},
        "colour_difference": {"input": photo, "reference_lab": "50,0,0", "output": "o.tif"},
        "assess_accuracy": {"input": "classes.tif", "samples": beam / "truth.gpkg", "class_field": "class"},
        "vectorise": {"input": "classes.tif", "output": "o.gpkg"},
        "export_cad": {"input": "polygons.gpkg", "output": "o.dxf"},
    }


def cube_runs(width: int, height: int, bands: int) -> Runs:
    """On a mural as ENVI BIL of whole numbers, with a colour chart in its corner."""
    mural, cube, wavelengths = (
        spectral_scene("mural", 52, bands=bands, width=width, height=height),
        HERE / "cube.bil",
        np.linspace(410, 940, bands),
    )
    with rasterio.open(mural / "cube.tif") as source:
        values, profile = source.read(), source.profile
    values[:, :80, :120] = _chart(wavelengths)
    with rasterio.open(
        cube, "w", "ENVI", width, height, bands, profile["crs"], profile["transform"], "int16", interleave="bil"
    ) as target:
        target.write((10_000 * values).astype("int16"))
    with cube.with_suffix(".hdr").open("a") as header:
        header.write(f"reflectance scale factor = 10000\nwavelength = {{{', '.join(map(str, wavelengths))}}}\n")
    given, known = {"input": cube, "output": "o.tif"}, {"input": cube, "samples": mural / "samples.gpkg"}
    chart, panel = (
        _layer(HERE / "chart.gpkg", cube, (0, 0, 120, 80)),
        _layer(HERE / "panel.gpkg", cube, (4, 64, 16, 76)),
    )
    steps = (table := ladder(52) / "train.csv").read_text().splitlines()
    table.write_text("\n".join(",".join([cells[0], *cells[2:]]) for cells in (line.split(",") for line in steps)))
    return {
        "describe_raster": {"input": cube},
        "stack_bands": given,
        "calibrate_reflectance": {**given, "panel": panel},
        "reconstruct_reflectance": {**given, "samples": chart},
        "true_colour": given,
        "principal_components": given,
        "map_weathering": {**known, "output": "o.tif"},
        "classify_pigments": {**known, "output": "o.tif"},
        "compare_methods": {**known, "report": "o.html"},
        "match_library": {**given, "library": LIBRARY},
        "unmix_pigments": {**given, "library": LIBRARY},
        "build_library": {**known, "output": "library.gpkg"},
        "search_library": {**known, "library": LIBRARY},
        "train_concentration": {"input": table, "model": "ladder.danqing"},
        "map_concentration": {**given, "model": "ladder.danqing"},
    }


def floor(values: dict[str, object]) -> str:
    """Seconds for GDAL, on one core, to read the input and write the output's pixels in the output's format."""
    if not str(values["input"]).endswith((".tif", ".bil")):
        return ""
    written = str(values.get("output")).endswith(".tif")
    if written:
        with rasterio.open(values["output"]) as output:
            pixels, profile = output.read(), output.profile
    start = time.perf_counter()
    with rasterio.open(values["input"]) as source:
        source.read()
    if written:
        with rasterio.open("floor.tif", "w", **profile, zlevel=1) as target:
            target.write(pixels)
    return f"{time.perf_counter() - start:.2f}"


def measure(title: str, runs: Runs) -> None:
    """Python's time is of a second call, as in a script or an open QGIS."""
    heading(title, "Read and write", "Python", "Command", "`qgis_process`", "GB")
    for tool, values in runs.items():
        if sys.argv[1:] and tool not in sys.argv[1:] and "model" not in values:
            continue
        seconds, memory = timed(*ours(tool, **values))
        for _ in range(1 + (seconds < 3)):
            start = time.perf_counter()
            getattr(danqing, tool)(**values)
        python, pairs = time.perf_counter() - start, (f"{name.upper()}={value}" for name, value in values.items())
        qgis = f"{timed(*QGIS, 'run', f'danqing:{tool}', '--', *pairs)[0]:.1f}" if QGIS else ""
        row([f"`{tool}`", floor(values), f"{python:.2f}", f"{seconds:.1f}", qgis, f"{memory:.2f}"])


if __name__ == "__main__":
    shutil.rmtree(HERE, ignore_errors=True)
    HERE.mkdir(parents=True)
    os.chdir(HERE)
    measure("Photograph, 1 MP", picture_runs(1200, 800))
    measure("Photograph, 35 MP", picture_runs(7000, 5000))
    measure("Cube, 0.5 MP of 24 bands", cube_runs(1000, 500, 24))
    measure("Cube, 3 MP of 120 bands", cube_runs(2000, 1500, 120))

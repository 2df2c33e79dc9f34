"""Time every tool, beside the time to read its input and write its output, and print the tables of docs/speed.md.

It needs only this repository and GNU time. To time `qgis_process` too, set DANQING_QGIS to the command that starts it.
"""

import argparse
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager
from pathlib import Path

import danqing
import rasterio
from bench import heading, ours, row, timed
from timing_scenes import PLACE, write_cube, write_photograph

QGIS = shlex.split(os.environ.get("DANQING_QGIS", ""))
COLUMNS = ("Read and write", "Python", "Command", *["`qgis_process`"] * bool(QGIS), "GB")
Runs = dict[str, dict[str, object]]
"""Each tool's values, under its name and perhaps a word more."""


def picture_runs(width: int, height: int) -> Runs:
    """On the files of `write_photograph`."""
    (west, north), (east, south) = PLACE @ (0, 0), PLACE @ (width, height)
    corners = f"{west},{north} {east},{north - 0.02} {east - 0.03},{south} {west},{south}"
    photo, layer = {"input": "photo.tif", "output": "o.tif"}, {"input": "photo.tif", "output": "o.gpkg"}
    kept = {"output": "classes.tif", "polygons": "polygons.gpkg", "model": "beam.danqing"}
    return {
        "segment_painting": {**photo, "samples": "samples.gpkg", **kept},
        "apply_model": {**photo, "model": "beam.danqing"},
        "suggest_samples": layer,
        "vectorise": {"input": "classes.tif", "output": "o.gpkg"},
        "export_cad DXF": {"input": "polygons.gpkg", "output": "o.dxf"},
        "export_cad PDF": {"input": "polygons.gpkg", "output": "o.pdf"},
        "assess_accuracy": {"input": "classes.tif", "samples": "polygons.gpkg"},
        "trace_lines": layer,
        "map_cracks": layer,
        "map_damage": {**photo, "samples": "damage.gpkg", "polygons": "losses.gpkg"},
        "measure_condition": {"input": "losses.gpkg", "output": "o.csv"},
        "outline_object": {**layer, "samples": "click.gpkg"},
        "map_change": {**photo, "input": "later.tif", "reference": "photo.tif"},
        "superpixels": photo,
        "denoise": photo,
        "rectify": {**photo, "corners": corners, "width": width / 1000, "height": height / 1000},
        "calibrate_colour": {**photo, "samples": "chart.gpkg"},
        "colour_difference": {**photo, "reference_lab": "50,0,0"},
    }


def cube_runs(library: Path) -> Runs:
    """On the files of `write_cube`."""
    cube, known = {"input": "cube.bil", "output": "o.tif"}, {"input": "cube.bil", "samples": "samples.gpkg"}
    return {
        "describe_raster": {"input": "cube.bil"},
        "stack_bands": cube,
        "calibrate_reflectance": {**cube, "panel": "panel.gpkg"},
        "reconstruct_reflectance": {**cube, "samples": "chart.gpkg"},
        "true_colour": cube,
        "principal_components": cube,
        "map_weathering": cube | known,
        "classify_pigments": cube | known,
        "compare_methods": {**known, "report": "o.html"},
        "match_library": {**cube, "library": library},
        "unmix_pigments": {**cube, "library": library},
        "build_library": {**known, "output": "library.gpkg"},
        "search_library": {**known, "library": library},
        "train_concentration": {"input": "ladder.csv", "model": "ladder.danqing"},
        "map_concentration": {**cube, "model": "ladder.danqing"},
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


def in_python(tool: str, values: dict[str, object]) -> float:
    """The seconds of one call."""
    start = time.perf_counter()
    getattr(danqing, tool)(**values)
    return time.perf_counter() - start


def figures(tool: str, values: dict[str, object]) -> list[str]:
    """One for each of the `COLUMNS`. A quick tool is called twice, so that its imports do not count."""
    try:
        command, memory = timed(*ours(tool, **values))
    except subprocess.CalledProcessError as error:  # Such as a tool that needs the networks, where they are lacking.
        print(f"{tool}: {error.stderr}", file=sys.stderr)
        return ["failed"] * len(COLUMNS)
    python = in_python(tool, values)
    python = in_python(tool, values) if python < 1.5 else python
    pairs = (f"{name.upper()}={value}" for name, value in values.items())
    qgis = [f"{timed(*QGIS, 'run', f'danqing:{tool}', '--', *pairs)[0]:.1f}"] if QGIS else []
    return [floor(values), f"{python:.2f}", f"{command:.1f}", *qgis, f"{memory:.2f}"]


def measured(runs: Runs, tools: list[str]) -> dict[str, list[str]]:
    """The figures of these `tools`, or of all, by row. Others are run only if a chosen tool reads their files."""
    chosen = [name for name in runs if name.split()[0] in tools or not tools]
    read = {runs[name].get(parameter) for name in chosen for parameter in ("input", "samples", "model")} - {None}
    found = {}
    for name, values in runs.items():
        tool, *detail = name.split()
        if name in chosen:
            found[" to ".join([f"`{tool}`", *detail])] = figures(tool, values)
        elif any(file in read and not Path(str(file)).exists() for file in values.values()):
            in_python(tool, values)
    return found


@contextmanager
def _new_folder() -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="danqing-speed-") as folder, chdir(folder):
        yield


def _sides(megapixels: float) -> tuple[int, int]:
    height = max(round((megapixels * 1e6 / 1.5) ** 0.5), 400)
    return round(1.5 * height), height


def main() -> None:
    """Photographs first, and then a cube."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tools", nargs="*", help="only these tools, such as trace_lines")
    parser.add_argument("--photo", type=lambda text: Path(text).resolve(), help="a photograph to time beside the demo")
    parser.add_argument("--megapixels", type=float, default=1, help="the size that photographs are mirrored or cut to")
    parser.add_argument("--cube-megapixels", type=float, default=0.5)
    parser.add_argument("--bands", type=int, default=24)
    parser.add_argument("--library", type=lambda text: Path(text).resolve(), help="by default a ColorChecker's spectra")
    given = parser.parse_args()
    size, tools = _sides(given.megapixels), given.tools
    pictures, of_cubes = picture_runs(*size), cube_runs(Path()).keys()
    if unknown := set(tools) - {name.split()[0] for name in pictures} - of_cubes:
        parser.error(f"these tools are not timed here: {', '.join(sorted(unknown))}")

    if not tools or set(tools) - of_cubes:
        scenes = {}
        for title, photograph in ({"Demo": None} | ({"Real": given.photo} if given.photo else {})).items():
            with _new_folder():
                write_photograph(photograph, *size)
                scenes[title] = measured(pictures, tools)
        heading(f"Photograph, {given.megapixels:g} MP", *(f"{title}: {name}" for title in scenes for name in COLUMNS))
        for name in scenes["Demo"]:
            row([name, *(cell for scene in scenes.values() for cell in scene[name])])
    if not tools or of_cubes & set(tools):
        with _new_folder():
            found = measured(cube_runs(write_cube(given.library, *_sides(given.cube_megapixels), given.bands)), tools)
        heading(f"Cube, {given.cube_megapixels:g} MP of {given.bands} bands", *COLUMNS)
        for name, cells in found.items():
            row([name, *cells])


if __name__ == "__main__":
    main()

"""From a real photograph, mirrored to any size, to polygons and DXF. Needs GNU time.

python dev.py run benchmarks/busy_paint.py [MEGAPIXELS ...] [--photo NAME] [--orfeo]

Each megapixel takes about 40 MB of disk while it runs. `--orfeo` needs Debian's otb-bin, gdal-bin and python3-gdal.
"""

import argparse
import shutil
import sys
from pathlib import Path

import pyogrio
from bench import DATA, WORK, YARDSTICK, heading, ours, row, timed


def report(label: str, steps: list[tuple[float, float]], folder: Path) -> None:
    """One row, from the seconds and gigabytes of each step."""
    seconds, memory = zip(*steps, strict=True)
    count = pyogrio.read_info(folder / "polygons.gpkg")["features"]
    size = (folder / "drawing.dxf").stat().st_size / 1e6
    row((label, f"{sum(seconds):.1f}", f"{max(memory):.2f}", count, f"{size:.0f}"))


def danqing(folder: Path) -> list[tuple[float, float]]:
    """With every setting at its default."""
    inputs = {"input": folder / "ortho.tif", "samples": folder / "samples.gpkg"}
    outputs = {"output": folder / "classes.tif", "polygons": folder / "polygons.gpkg", "dxf": folder / "drawing.dxf"}
    return [timed(*ours("segment_painting", **inputs, **outputs))]


def orfeo(folder: Path) -> list[tuple[float, float]]:
    """Its SVM and majority filter, GDAL's polygonize, and ogr2ogr."""
    made = folder / "orfeo"
    return [
        timed("bash", YARDSTICK / "beam_otb.sh", folder, made),
        timed("ogr2ogr", "-f", "DXF", made / "drawing.dxf", made / "polygons.gpkg"),
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("megapixels", nargs="*", type=float, default=[8])
    parser.add_argument("--photo", default="kunning", help="How its name begins: baohedian, kunning or feilaifeng.")
    parser.add_argument("--orfeo", action="store_true")
    arguments = parser.parse_args()
    photo = min((DATA / "photos").glob(f"{arguments.photo}*"))
    heading(photo.stem, "Seconds", "GB", "Polygons", "MB of DXF")
    for megapixels in arguments.megapixels:
        width = max(round((2e6 * megapixels) ** 0.5), 1000)
        height = max(width // 2, 800)
        folder = WORK / f"busy-{photo.stem}-{width}"
        timed(sys.executable, "-B", YARDSTICK / "busy.py", photo, folder, width, height)
        report(f"Danqing, {width * height / 1e6:.3g} MP", danqing(folder), folder)
        if arguments.orfeo:
            report("Orfeo and ogr2ogr", orfeo(folder), folder / "orfeo")
        shutil.rmtree(folder)

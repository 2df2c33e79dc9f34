"""The time that a PDF sheet takes, on real paint mirrored to 8 MP. Needs GNU time."""

import sys

import pyogrio
from bench import DATA, WORK, YARDSTICK, heading, ours, row, timed

FOLDER = WORK / "busy-4000x2000"

if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    photo = DATA / "photos" / "baohedian_ceiling1000.jpg"
    timed(sys.executable, "-B", YARDSTICK / "busy.py", photo, FOLDER, 4000, 2000)
    inputs = {"input": FOLDER / "ortho.tif", "samples": FOLDER / "samples.gpkg", "output": FOLDER / "classes.tif"}
    polygons, sheet = FOLDER / "polygons.gpkg", FOLDER / "sheet.pdf"
    timed(*ours("segment_painting", **inputs, polygons=polygons))
    print(pyogrio.read_info(polygons)["features"], "polygons")
    heading("Photograph to", "Seconds", "GB", "MB of PDF")
    for style in ("coloured", "lines", "photograph"):
        seconds, memory = timed(*ours("segment_painting", **inputs, sheet=sheet, style=style))
        row((f"a sheet, {style}", f"{seconds:.1f}", f"{memory:.2f}", f"{sheet.stat().st_size / 1e6:.1f}"))
    seconds, memory = timed(*ours("segment_painting", **inputs, polygons=polygons))
    row(("polygons alone", f"{seconds:.1f}", f"{memory:.2f}", ""))

"""Jobs at full size on the yardstick's scenes, and a network on a busy machine. Name parts to run only those."""

import subprocess
import sys
from contextlib import ExitStack

import numpy as np
import rasterio
from bench import DATA, WORK, YARDSTICK, heading, ours, row, run_chosen, scene, spectral_scene, timed
from timing_scenes import write_envi

OUT = WORK / "heavy.tif"


def commands() -> None:
    """Whole processes. Each input is read once beforehand, so that the disk's speed does not count."""
    small, large, cube = scene(51, 1200, 800, "faded"), scene(51, 7000, 5000, "faded"), WORK / "heavy.bil"
    if not cube.exists():
        with rasterio.open(spectral_scene("mural", 52, bands=120, width=2000, height=1500) / "cube.tif") as source:
            write_envi(str(cube), source.read(), np.linspace(410, 940, 120))
    fine = spectral_scene("mural", 14, bands=300, width=1000, height=840)
    known = {"input": fine / "cube.tif", "samples": fine / "samples.gpkg", "output": OUT}
    drawn = {"input": small / "ortho.tif", "samples": small / "samples.gpkg", "dxf": WORK / "heavy.dxf"}
    library = DATA / "pigment_library" / "__speclib_averages.hdr"
    assessed = {"input": large / "truth.tif", "samples": large / "truth.gpkg", "class_field": "class"}
    real, photograph = WORK / "heavy-real", DATA / "photos" / "baohedian_ceiling1000.jpg"
    timed(sys.executable, YARDSTICK / "busy.py", photograph, real, 1200, 1000)
    of_real = drawn | {"input": real / "ortho.tif", "samples": real / "samples.gpkg"}
    jobs = {
        "A beam of 1 MP to DXF": (ours("segment_painting", **drawn, output=OUT), 5),
        "A real ceiling of 1.2 MP to DXF": (ours("segment_painting", **of_real, output=OUT), 1),
        "`superpixels`, 35 MP": (ours("superpixels", input=large / "ortho.tif", output=OUT), 1),
        "`assess_accuracy`, 35 MP": (ours("assess_accuracy", **assessed), 1),
        "`match_library`, 3 MP of 120 bands": (ours("match_library", input=cube, library=library, output=OUT), 1),
        "`sam`, 1 GB of 300 bands": (ours("classify_pigments", **known, method="sam"), 3),
        "Spectral Python, the same": ((sys.executable, YARDSTICK / "spectral_peers.py", "sam", *known.values()), 1),
    }
    for file in (cube, known["input"]):
        file.read_bytes()
    heading("Command", "Seconds", "GB")
    for name, (command, repeats) in jobs.items():
        row([name, *np.round(timed(*command, repeats=repeats), 2)])


def busy_machine() -> None:
    """Training SSJF for a few epochs and mapping a small part: alone, and beside two processes that never rest."""
    mural, seconds = spectral_scene("mural", 1), []
    known = {"input": mural / "cube.tif", "samples": mural / "samples.gpkg", "output": OUT}
    command = ours("classify_ssjf", **known, epochs=8, extent="573200,573200.2,2781899.8,2781900")
    for others in (0, 2):
        with ExitStack() as stack:
            for _ in range(others):
                stack.callback(stack.enter_context(subprocess.Popen([sys.executable, "-c", "while True: pass"])).kill)
            seconds.append(timed(*command)[0])
    heading("Network", "Alone", "Beside two busy processes", "Ratio")
    row(["SSJF", *np.round([*seconds, seconds[1] / seconds[0]], 1)])


if __name__ == "__main__":
    run_chosen(commands, busy_machine)

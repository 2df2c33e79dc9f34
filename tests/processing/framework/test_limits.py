"""Refusals past the limits, which must come before the work."""

import subprocess
import sys
from pathlib import Path

import danqing
import numpy as np
import pytest
from scenes import on_map, refused, write_layer, write_raster

resource = pytest.importorskip("resource")


def test_past_each_limit_the_refusal_is_quick_under_a_cap_on_memory(small):
    def vrt(name, side, bands):
        layers = "".join(f'<VRTRasterBand dataType="Byte" band="{i + 1}"/>' for i in range(bands))
        Path(name).write_text(f'<VRTDataset rasterXSize="{side}" rasterYSize="{side}">{layers}</VRTDataset>')

    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))

    vrt("wide.vrt", 200_000, 3)
    vrt("deep.vrt", 1000, 5000)
    write_layer("many.gpkg", [small.clicks[0]] * 1001, name=[f"paint {i}" for i in range(1001)])
    write_raster("noise.tif", np.random.default_rng(0).integers(4, size=(6000, 6000), dtype="uint8"), tiled=True)
    for name, size in (("huge.danqing", 2**31), ("huge.csv", 2**28)):
        with Path(name).open("wb") as file:
            file.truncate(size)
    for command, cause in {
        "segment-painting --input wide.vrt --output o.tif": "20 gigapixels",
        "true-colour --input deep.vrt --output o.tif": "4,096 bands",
        f"segment-painting --input {small.photo} --samples many.gpkg --output o.tif": "more than 1000",
        "vectorise --input noise.tif --output o.gpkg": "too many to draw",
        f"apply-model --input {small.photo} --model huge.danqing --output o.tif": "over 1 GB",
        "build-library --input huge.csv --output o.gpkg": "over 200 MB",
    }.items():
        arguments = [sys.executable, "-m", "danqing", *command.split(), "--workers=2"]
        done = subprocess.run(arguments, capture_output=True, text=True, preexec_fn=cap)
        assert (done.returncode, cause in done.stderr) == (2, True), (command, done.stderr[-500:])


def test_an_svm_is_refused_for_very_many_classes(small):
    values = {"input": small.photo, "samples": write_layer("s.gpkg", on_map(small.clicks[:65]), name=range(65))}
    refused(danqing.segment_painting, "at most 64", **values, method="missa_svm", output="o.tif")
    refused(danqing.classify_pigments, "at most 64", **values, method="svm", output="o.tif")
    refused(danqing.compare_methods, "at most 64", **values, report="r.html")

"""Times from an open QGIS. Run it in QGIS's Python console, with a 2 MP scene's folder in `BEAM`, or as

BEAM=folder qgis --code in_qgis.py
"""

import os
import threading
import time
from contextlib import suppress

from qgis import utils
from qgis.core import QgsProcessingException, QgsProcessingFeedback

import processing

beam = os.environ["BEAM"]
job = {"INPUT": f"{beam}/ortho.tif", "SAMPLES": f"{beam}/samples.gpkg", "OUTPUT": "TEMPORARY_OUTPUT"}
for name, outputs in (
    ("First run", ["POLYGONS"]),
    ("Second run", ["POLYGONS"]),
    ("Then with DXF and report", ["POLYGONS", "DXF", "REPORT"]),
    ("And again", ["POLYGONS", "DXF", "REPORT"]),
):
    start = time.perf_counter()
    processing.run("danqing:segment_painting", job | dict.fromkeys(outputs, "TEMPORARY_OUTPUT"))
    print(f"{name}: {time.perf_counter() - start:.2f} s", flush=True)
feedback, start = QgsProcessingFeedback(), time.perf_counter()
threading.Timer(1, feedback.cancel).start()
with suppress(QgsProcessingException):
    processing.run("danqing:segment_painting", job | {"METHOD": "pso_rf"}, feedback=feedback)
print(f"From cancel to stop: {time.perf_counter() - start - 1:.2f} s", flush=True)
utils.unloadPlugin("danqing")
start = time.perf_counter()
utils.loadPlugin("danqing"), utils.startPlugin("danqing")
print(f"Loading and starting the plugin: {time.perf_counter() - start:.3f} s", flush=True)

"""How soon the workbench answers the mouse. It runs in the QGIS desktop, on a folder that the yardstick's busy.py made:

FOLDER=folder BENCHMARKS=benchmarks qgis --code benchmarks/workbench.py
"""

import os
import sys
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from qgis import core
from qgis.PyQt.QtCore import QTimer
from qgis.PyQt.QtTest import QTest

sys.path.append(str(Path(os.environ["BENCHMARKS"]).absolute().parent / "tests" / "qgis_plugin"))
import workbench_in_desktop as desk

PLACES = [(300 + 70 * step, 250 + 37 * step) for step in range(7)]
"""Columns and rows."""
beats: list[float] = []


def wait(is_done: Callable[[], object]) -> None:
    """While the window goes on working."""
    while not is_done():
        QTest.qWait(2)


def rest() -> None:
    """Until everything has been worked out and drawn."""
    dock = desk.panel()
    QTest.qWait(600)
    wait(lambda: not (dock.previewer.is_busy or dock.bench.pointing.is_busy or desk.canvas.isDrawing()))


def seconds(act: Callable[[], None], signal: Any, answers: int = 1) -> float:
    """From the mouse until the map has been drawn after so many of a signal."""
    heard, drawn, start = [], [], time.perf_counter()
    hearing = signal.connect(lambda *_: heard.append(time.perf_counter()))
    drawing = desk.canvas.mapCanvasRefreshed.connect(lambda: drawn.append(time.perf_counter()))
    act()
    wait(lambda: len(heard) >= answers and drawn and drawn[-1] > heard[answers - 1])
    signal.disconnect(hearing)
    desk.canvas.mapCanvasRefreshed.disconnect(drawing)
    return drawn[-1] - start


def report(label: str, times: list[float]) -> None:
    """One row of the manual's table."""
    print(f"| {label} | {median(times):.2f} | {max(times):.2f} |", file=sys.__stdout__, flush=True)


def each(
    act: Callable[[int, int], None], signal: Any, answers: int = 1, pause: Callable[[], None] = rest
) -> list[float]:
    """The times at all the places but the first, which warms the worker."""
    times = []
    for column, row in PLACES:
        times.append(seconds(lambda column=column, row=row: act(column, row), signal, answers))
        pause()
    return times[1:]


def main() -> None:
    """Teach, outline and trace."""
    image, shown = desk.begin("ortho.tif"), desk.panel().previewer.shown
    dock, near = desk.panel(), core.QgsRectangle(desk.place(0, 0), desk.place(1100, 900))
    samples = core.QgsVectorLayer(str(desk.FOLDER / "samples.gpkg")).getFeatures()
    marks = [desk.work().mark("clicks", sample.geometry(), f"paint {sample['class']}") for sample in samples]
    heart = QTimer()
    heart.timeout.connect(lambda: beats.append(time.perf_counter()))
    heart.start(5)
    report("First draft of the whole picture", [seconds(lambda: desk.work().change("", marks), shown)])
    report("First full map, with the network", [seconds(lambda: None, shown)])
    rest()
    report("Draft after a click, whole picture in view", each(desk.click, shown, pause=lambda: QTest.qWait(300)))
    desk.canvas.setExtent(near)
    rest()
    report("Draft after a click, 1 MP in view", each(desk.click, shown))
    report("The same, while a full map is under way", each(desk.click, shown, pause=lambda: QTest.qWait(1500)))
    rest()
    report("Full map after a click, 1 MP in view", each(desk.click, shown, 2))
    dock.steps.setCurrentIndex(2)
    report("Region", each(desk.click, shown))
    desk.press(dock.correcting.buttons["object"])
    rest()
    report("Outline", each(desk.click, dock.bench.changed))
    dock.subjects.setCurrentIndex(1)
    rest()

    def trace(column: int, row: int) -> None:
        desk.click(column, row)
        desk.click(column + 200, row + 20)

    report("Traced line", each(trace, dock.bench.changed))
    report("Longest pause of the window", [max(later - earlier for earlier, later in pairwise(beats))])
    report(f"Megapixels of {image.name()}", [image.width() * image.height() / 1e6])
    os._exit(0)


QTimer.singleShot(0, main)

"""Steps for `in_desktop.py`: the workbench, driven by mouse events. Each goes on from the one before."""

import json
import os
import shutil
import time
from pathlib import Path

from qgis import core
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication
from qgis.utils import iface, plugins, reloadPlugin

project, canvas, FOLDER = core.QgsProject.instance(), iface.mapCanvas(), Path(os.environ["FOLDER"])
LEFT, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.RightButton


def panel():
    return plugins["danqing"].panel


def work():
    return panel().bench.work()


def rest():
    deadline = time.monotonic() + 90
    QTest.qWait(20)
    while panel().previewer.is_busy or panel().bench.pointing.is_busy:
        assert time.monotonic() < deadline, panel().status.text()
        QTest.qWait(20)


def begin(name, subject=0, step=1):
    project.clear()
    image = project.addMapLayer(core.QgsRasterLayer(str(FOLDER / name), Path(name).stem))
    project.setCrs(image.crs() if image.crs().isValid() else core.QgsCoordinateReferenceSystem("EPSG:4326"))
    iface.mainWindow().resize(1500, 900)
    plugins["danqing"].show_panel()
    panel().subjects.setCurrentIndex(subject)
    panel().steps.setCurrentIndex(step)
    QTest.qWait(50)
    canvas.setExtent(image.extent().buffered(image.extent().width() / 20))
    return image


def place(column, row):
    image = panel().bench.image
    side, extent = image.rasterUnitsPerPixelX(), image.extent()
    return core.QgsPointXY(extent.xMinimum() + column * side, extent.yMaximum() - row * side)


def on_screen(point):
    seen = canvas.getCoordinateTransform().transform(point)
    return QPoint(round(seen.x()), round(seen.y()))


def click(column, row, button=LEFT):
    QTest.mouseClick(canvas.viewport(), button, pos=on_screen(place(column, row)))


def drag(*pixels):
    points = [on_screen(place(*pixel)) for pixel in pixels]
    QTest.mousePress(canvas.viewport(), LEFT, pos=points[0])
    for point in points[1:]:
        kind, none = QEvent.Type.MouseMove, Qt.MouseButton.NoButton
        QApplication.sendEvent(
            canvas.viewport(), QMouseEvent(kind, QPointF(point), none, LEFT, Qt.KeyboardModifier.NoModifier)
        )
    QTest.mouseRelease(canvas.viewport(), LEFT, pos=points[-1])


def press(widget):
    QTest.mouseClick(widget, LEFT)


def add_class(name):
    QTest.keyClicks(panel().classes.name.lineEdit(), name)
    press(panel().classes.add_button)


def edit_menu(name):
    iface.mainWindow().findChild(QAction, f"mAction{name}").trigger()
    QTest.qWait(5)


def keep_preview(name):
    (layer,) = project.mapLayersByName("Preview")
    shutil.copy(layer.source(), FOLDER / name)
    return layer


def marks():
    return [(mark.name, mark.feature.geometry().asWkt()) for mark in work().marks()]


def rectifying():
    begin("plain.png", step=0)
    for corner in ((10, 10), (400, 20), (300, 150), (20, 230)):
        click(*corner)
    click(390, 220)  # Moves the third.
    panel().rectifying.true_width.setValue(2)
    panel().rectifying.true_height.setValue(1)
    press(panel().rectifying.run_button)
    rest()
    QTest.qWait(200)
    extent = panel().bench.image.extent()
    return {
        "image": panel().bench.image.name(),
        "step": panel().steps.currentIndex(),
        "in_view": canvas.extent().contains(extent) and canvas.extent().width() < 3 * extent.width(),
        "errors": [one.text() for one in iface.messageBar().items() if "transform" in one.text()],
        "size": [round(extent.width(), 1), round(extent.height(), 1)],
    }


def teaching():
    begin("photo.tif")
    samples = list(core.QgsVectorLayer(str(FOLDER / "samples.gpkg")).getFeatures())
    for name in dict.fromkeys(sample["name"] for sample in samples):
        add_class(name)
        own = (sample.geometry() for sample in samples if sample["name"] == name)
        work().change("", [work().mark("clicks", shape, name) for shape in own])
    rest()
    found = {"opacity": keep_preview("taught.tif").opacity(), "counts": [0]}
    panel().classes.save(str(FOLDER / "legend.json"))
    wrong = on_screen(samples[0].geometry().asPoint()) + QPoint(2, 2)
    for act in (
        lambda: QTest.mouseClick(canvas.viewport(), LEFT, pos=wrong),
        lambda: drag((200, 5), (220, 5), (240, 5)),
        lambda: edit_menu("Undo"),
        lambda: edit_menu("Redo"),
        lambda: click(220, 5, RIGHT),
    ):
        act()
        found["counts"].append(len(marks()) - len(samples))
    shown = []
    panel().previewer.shown.connect(shown.append)
    while not panel().bench.drafting.worker.is_busy:
        QTest.qWait(1)
    panel().bench.drafting.worker.child.process.kill()
    rest()
    layer = work().layers["clicks"]
    found |= {"after_a_crash": [one["exact"] for one in shown] == [False, True], "unsaved": layer.isModified()}
    found["ringed"] = panel().previewer.odd.numberOfVertices()
    layer.deleteFeature(work().marks()[5].feature.id())
    layer.rollBack()
    found["after_discarding"] = len(marks()) - len(samples)
    QTest.mouseClick(canvas.viewport(), RIGHT, pos=wrong)
    return found


def merging():
    before, (first, second, *_) = marks(), work().legend()
    counts, sizes = work().counts("samples"), [len(work().legend())]
    panel().classes.choose(0)
    panel().classes.rename(second.name.upper())
    moved = work().counts("samples")[second.name] == counts[first.name] + counts[second.name]
    sizes.append(len(work().legend()))
    press(panel().undo)
    return {"classes": [*sizes, len(work().legend())], "same_samples": marks() == before, "moved": moved}


def correcting():
    dock = panel()
    dock.steps.setCurrentIndex(2)
    QTest.keyClick(canvas, Qt.Key.Key_3)
    click(210, 120)
    rest()
    press(dock.correcting.buttons["lasso"])
    drag((295, 95), (345, 95), (345, 145), (295, 145))
    press(dock.correcting.buttons["brush"])
    drag((45, 30), (100, 30), (155, 30))
    press(dock.correcting.buttons["object"])
    rest()
    found = {"offered": dock.offer.isVisible(), "corrections": len(work().marks("corrections"))}
    press(dock.correcting.buttons["region"])
    keep_preview("corrected.tif")
    project.write(str(FOLDER / "project.qgz"))
    project.clear()
    project.read(str(FOLDER / "project.qgz"))
    found["reopened"] = [len(dock.classes.legend), len(work().marks("corrections")), dock.steps.currentIndex()]
    sources = [Path(layer.source().split("|")[0]) for layer in project.mapLayers().values() if layer.isValid()]
    return found | {"valid": len(sources) == 5 and {source.parent for source in sources} == {FOLDER}}


def handing_over():
    step = panel().handing_over
    panel().steps.setCurrentIndex(3)
    step.title.setText("Beam [% 1 %]")
    for _ in range(2):
        press(step.run_button)
        rest()
    press(step.layout_button)
    (layout,) = project.layoutManager().layouts()
    (title,) = (item for item in layout.items() if isinstance(item, core.QgsLayoutItemLabel))
    found = {"layout": [title.currentText(), round(layout.referenceMap().scale(), 6)]}
    for designer in iface.openLayoutDesigners():
        designer.close()
    step.title.clear()
    return found | {"folders": sum(path.is_dir() for path in FOLDER.glob("photo_paints*"))}


def carrying_on():
    """On the next beam, in a project that was never saved, and in one of the release that had only clicks."""
    before = marks(), [paint[:2] for paint in work().legend()]
    begin("bare.tif")
    panel().classes.load(str(FOLDER / "legend.json"))
    found = {"classes": len(panel().classes.legend)}
    begin("photo.tif")
    for _ in range(2):
        panel().classes.load_work(str(FOLDER / "photo_paints" / "photo_paints_work.gpkg"))
    found["marks"] = (marks(), [paint[:2] for paint in work().legend()]) == before
    image = begin("bare.tif", step=0)
    old = core.QgsVectorLayer("Point?field=name:string&field=class:integer&field=colour:string", "old", "memory")
    (feature := core.QgsFeature(old.fields())).setAttributes(["red", 4, "#aa0000"])
    feature.setGeometry(core.QgsGeometry.fromPointXY(place(5, 5)))
    old.dataProvider().addFeature(feature)
    old.setCustomProperty("danqing/image", image.id())
    old.setCustomProperty("danqing/legend", json.dumps([[4, "red", "#aa0000"]]))
    project.addMapLayer(old)
    panel().steps.setCurrentIndex(1)
    return found | {"earlier": [work().legend()[0][1:3], len(marks()), bool(project.mapLayersByName("old"))]}


def mishaps():
    """Another picture is laid over it, a name is typed in two ways, edits are left unsaved, and the file is deleted."""
    image = begin("photo.tif")
    for name in ("01", "1"):
        add_class(name)
    cover = iface.addRasterLayer(str(FOLDER / "photo.tif"), "cover")
    QTest.qWait(20)
    node, counts = project.layerTreeRoot().findLayer(cover), []
    for _ in range(2):
        click(50, 50)
        counts.append(len(marks()))
    found = {"classes": len(work().legend()), "counts": counts, "cover": [node.isVisible(), node.depth()]}
    work().layers["clicks"].deleteFeature(work().marks()[0].feature.id())
    panel().steps.setCurrentIndex(3)
    press(panel().handing_over.run_button)
    found["saved"] = panel().bench.image is image and not marks()
    panel().steps.setCurrentIndex(1)
    work().file.unlink()
    click(50, 50)
    return found | {"told": "cannot be opened" in panel().status.text()}


def tracing():
    """Every line that was found is erased, and one is traced again."""
    begin("brush.tif", subject=1, step=2)
    press(panel().correcting.buttons["lasso"])
    panel().classes.choose(1)
    drag((-2, -2), (202, -2), (202, 162), (-2, 162))
    press(panel().correcting.buttons["trace"])
    click(47, 72)
    click(160, 50)
    rest()
    found = {"traced": sum(mark.role == "traced" for mark in work().marks())}
    panel().steps.setCurrentIndex(3)
    press(panel().handing_over.run_button)
    rest()
    return found


def spectrum():
    cube = begin("board.tif")
    spectra = panel().teaching.spectra
    spectra.library.setFilePath(str(FOLDER / "library.csv"))
    centre = core.QgsPointXY(cube.extent().xMinimum() + 0.05, cube.extent().center().y())
    QTest.mouseClick(canvas.viewport(), LEFT, pos=on_screen(centre))
    rest()
    spectra.plot.grab()
    panel().close()
    return spectra.plot.curves[1]["name"].split(",")[0]


def reloading():
    """The old panel must not answer the canvas any more."""
    reloadPlugin("danqing")
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    canvas.zoomIn()
    QTest.qWait(200)
    return plugins["danqing"].panel is None


STEPS = rectifying, teaching, merging, correcting, handing_over, carrying_on, mishaps, tracing, spectrum, reloading

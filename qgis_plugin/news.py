"""What the algorithms tell the desktop, from any thread."""

from qgis.PyQt.QtCore import QObject, pyqtSignal


class _News(QObject):
    wants_torch, is_set_up = pyqtSignal(), pyqtSignal()


NEWS = _News()

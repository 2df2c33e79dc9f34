"""What the algorithms tell the desktop, from any thread."""

from qgis.PyQt.QtCore import QObject, pyqtSignal


class _News(QObject):
    wants_torch, is_set_up = pyqtSignal(), pyqtSignal()
    is_rectified = pyqtSignal(object)
    """A layer in a wall's own coordinates has been made from one that was not."""


NEWS = _News()

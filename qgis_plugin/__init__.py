"""The QGIS side. It imports only QGIS, the standard library and the declarations, and keeps to Python 3.9."""

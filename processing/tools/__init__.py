"""One file for each tool: its declaration, and its steps.

QGIS imports these files, so they keep to the standard library and Python 3.9 until a tool is run.
"""

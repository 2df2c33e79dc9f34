"""Arrays and geometries in, arrays and geometries out: no files, no CRS, no QGIS."""

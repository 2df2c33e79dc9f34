"""The files and folders that hold rasters."""

"""Rasters, layers and tables as users bring them."""

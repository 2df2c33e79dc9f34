"""A raster as a photograph, a cube or a class map."""

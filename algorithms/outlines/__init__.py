"""From a class for each pixel to lines, arcs and polygons."""

"""An open raster, its chunks, and the GeoTIFFs that are written from them."""

"""The coordinate system and the true scale that a layer states."""

import geopandas as gpd


def as_stated(layer: gpd.GeoDataFrame, path: str, name: str) -> gpd.GeoDataFrame:
    """The layer `name` of the file at `path`, in the coordinate system that it means."""
    return layer

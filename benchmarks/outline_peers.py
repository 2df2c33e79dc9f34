"""GDAL's polygonize, then topojson or mapshaper. Usage: outline_peers.py topojson|mapshaper SETTING IN.tif OUT.gpkg"""

import subprocess
import sys
from pathlib import Path

import geopandas as gpd
import rasterio
import shapely
from rasterio import features

if __name__ == "__main__":
    peer, setting, source, target = sys.argv[1:]
    with rasterio.open(source) as raster:
        shapes, codes = zip(*features.shapes(raster.read(1)), strict=True)
    layer = gpd.GeoDataFrame({"class": codes}, geometry=list(map(shapely.geometry.shape, shapes)))
    if peer == "topojson":
        import topojson

        layer = topojson.Topology(layer, prequantize=False).toposimplify(float(setting)).to_gdf()
    else:
        between = Path(target).with_suffix(".shp")
        layer.to_file(between)
        # Cleaning gives mapshaper the vertices at T-junctions that polygonize leaves out.
        steps = [between, "-clean", "-smooth", setting, "-o", "force", between]
        subprocess.run(["npx", "--yes", "mapshaper", *steps], check=True)
        layer = gpd.read_file(between)
    layer.set_geometry(layer.affine_transform(raster.transform.to_shapely())).set_crs(
        raster.crs, allow_override=True
    ).to_file(target)

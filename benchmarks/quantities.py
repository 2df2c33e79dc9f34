"""Times `measure_condition` and a condition sheet on more and more patches: `python benchmarks/quantities.py`.

The patches have 16 sides, three kinds and three severities, and about half of them overlap another. One large, ragged
area of a fourth kind lies over half the wall, which has 100 zones.
"""

import sys
import tempfile
import time
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import shapely


def write_wall(folder: Path, count: int) -> None:
    """`damage.gpkg` and `zones.gpkg`, on a wall whose area grows with the count."""
    random, side = np.random.default_rng(1), 0.05 * count**0.5
    patches = shapely.buffer(
        shapely.points(random.uniform(0, side, (count, 2))), random.uniform(0.004, 0.02, count), quad_segs=4
    )
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    border = (0.4 * side + random.uniform(0, 0.002, count)) * np.exp(1j * angles) + side * (0.5 + 0.5j)
    fields = {
        "name": [*random.choice(["flaking", "paint loss", "powdering"], count), "detachment"],
        "severity": random.integers(1, 4, count + 1),
    }
    shapes = [*patches, shapely.Polygon(np.c_[border.real, border.imag])]
    gpd.GeoDataFrame(fields, geometry=shapes, crs=32650).to_file(folder / "damage.gpkg")
    x, y = np.mgrid[:10, :10].reshape(2, -1) * side / 10
    zones = shapely.box(x, y, x + side / 10, y + side / 10)
    gpd.GeoDataFrame({"name": range(100)}, geometry=zones, crs=32650).to_file(folder / "zones.gpkg")


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or (1_000, 10_000, 100_000)):
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_wall(folder, count)
            start = time.process_time()
            danqing.measure_condition(
                input=folder / "damage.gpkg", zones=folder / "zones.gpkg", output=folder / "a.xlsx"
            )
            measured = time.process_time()
            danqing.export_cad(input=folder / "damage.gpkg", legend="mural", output=folder / "a.pdf")
            print(
                f"{count} patches: table {measured - start:.1f} s, sheet {time.process_time() - measured:.1f} s of CPU"
            )

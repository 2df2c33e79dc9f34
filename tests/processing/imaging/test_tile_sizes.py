"""Tools that resample or read references give the same pixels in many small chunks as in one."""

import danqing
import numpy as np
import pytest
from cubes import read, waves, write_cube
from scipy import ndimage

WAVELENGTHS = np.arange(420, 681, 65)


@pytest.mark.parametrize(
    ("tool", "values"),
    [
        ("stack_bands", {"input": "apart.tif"}),
        ("colour_difference", {"input": "wall.tif", "reference": "earlier.tif"}),
        ("calibrate_reflectance", {"input": "wall.tif", "white": "lines.tif", "dark": "dark.tif"}),
    ],
)
def test_no_seam_between_chunks(tool, values):
    rng = np.random.default_rng(0)
    wall = np.stack([0.4 + 0.1 * waves(rng, (150, 200), 1.5)] * 5).astype(np.float32)
    write_cube("wall.tif", wall, WAVELENGTHS)
    write_cube("apart.tif", np.stack([ndimage.shift(wall[i], 0.7 * i, mode="mirror") for i in range(5)]), WAVELENGTHS)
    write_cube("earlier.tif", ndimage.shift(wall, (0, 2.4, -1.3), mode="mirror"), WAVELENGTHS)
    write_cube("lines.tif", rng.uniform(0.9, 1, (5, 3, 200)).astype(np.float32), WAVELENGTHS)
    write_cube("dark.tif", wall / 20, WAVELENGTHS)
    results = getattr(danqing, tool)(output="one.tif", **values)
    getattr(danqing, tool)(output="many.tif", tile_size=48, **values)
    assert results.get("largest_shift", 2) > 1
    np.testing.assert_allclose(read("many.tif"), read("one.tif"), atol=1e-3 if tool == "colour_difference" else 1e-6)

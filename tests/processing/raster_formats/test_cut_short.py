"""Pictures whose copying was broken off."""

from pathlib import Path

import danqing
import numpy as np
import pytest
from PIL import Image
from scenes import refused


@pytest.mark.parametrize("name", ["a.png", "a.jpg", "a.tif", "a.bmp", "a.gif", "a.webp"])
def test_a_picture_that_is_cut_short_is_refused(name):
    Image.fromarray(np.random.default_rng(0).integers(256, size=(300, 400, 3), dtype="u1")).save(name)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: len(whole) // 3])
    refused(danqing.map_cracks, "damaged or incomplete", input=name, output="o.gpkg")

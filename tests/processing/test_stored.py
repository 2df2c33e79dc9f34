"""Files that earlier releases wrote, beside the maps that they gave then. They must open in every later release."""

import danqing
import numpy as np
import pytest
from cubes import NM, write_cube
from scenes import ROOT, band, write_raster

STORED = ROOT / "tests" / "stored" / "format_1"


@pytest.mark.parametrize("model", sorted(STORED.glob("*.danqing")), ids=lambda path: path.stem)
def test_a_model_of_format_1_gives_its_map(model):
    with np.load(STORED / "maps.npz") as maps:
        photo = model.stem.startswith("photo")
        source = write_raster("i.tif", maps["photo"]) if photo else write_cube("i.tif", maps["cube"], NM[::3])
        danqing.apply_model(input=source, model=model, output="c.tif")
        assert (band("c.tif") == maps[model.stem]).mean() > 0.999

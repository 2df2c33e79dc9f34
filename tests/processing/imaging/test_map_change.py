"""Two photographs that differ in viewpoint, light and sharpness give the changes of the wall, and nothing else."""

from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import photographs as ph
import pytest
from rasterio import Affine
from scenes import band, refused, write_raster
from scipy import ndimage
from skimage import transform

SHAPE = 240, 320
ROWS, COLUMNS = np.indices(SHAPE)
LOST = (np.hypot(ROWS - 70, COLUMNS - 90) < 14) | (np.hypot(ROWS - 160, COLUMNS - 220) < 7)


def wall(seed=0):
    """Patches of paint with a grain, as (rows, columns, 3)."""
    rng = np.random.default_rng(seed)
    paints = np.array([(150, 60, 50), (50, 110, 90), (60, 70, 140), (200, 195, 185), (50, 45, 45)])
    labels = ndimage.gaussian_filter(rng.normal(size=(5, *SHAPE)), (0, 5, 5)).argmax(0)
    grain = 1 + 0.3 * ndimage.gaussian_filter(rng.normal(size=(*SHAPE, 1)), (1, 1, 0))
    return ndimage.gaussian_filter(paints[labels] * grain, (0.6, 0.6, 0))


def damaged(values):
    return np.where(LOST[..., None], (165, 140, 105), values)


def photographed(name, values, turn=0.05, zoom=1.0):
    """From elsewhere, on a bulging wall, with another white balance, a shadow and less sharpness."""
    shadow = 1 - 0.3 * ndimage.gaussian_filter(1.0 * (COLUMNS + ROWS > 330), 6)
    lit = ndimage.gaussian_filter(values * shadow[..., None] * (1.05, 0.95, 0.8), (0.7, 0.7, 0))
    shape = round(SHAPE[0] * zoom), round(SHAPE[1] * zoom)
    view = transform.SimilarityTransform(rotation=turn, scale=1 / zoom)
    x, y = (view(np.indices(shape)[::-1].reshape(2, -1).T - np.array(shape[::-1]) / 2) + np.array([163, 118])).T
    places = np.reshape([y + 2 * np.sin(x / 45), x + 2 * np.cos(y / 40)], (2, *shape))
    seen = np.stack([ndimage.map_coordinates(lit[..., i], places, mode="reflect") for i in range(3)], -1)
    return saved(name, seen + np.random.default_rng(1).normal(0, 2, seen.shape))


def saved(name, values):
    return ph.pillow(name, values.clip(0, 255).astype("u1"))


def overlap(path):
    found = band(path) == 1
    return (found & LOST).sum() / (found | LOST).sum()


def test_losses_are_found_with_their_polygons_and_a_page():
    values = {"input": photographed("b.png", damaged(wall())), "reference": saved("a.png", wall()), "pixel_size": 0.001}
    results = danqing.map_change(**values, output="c.tif", polygons="c.gpkg", report="c.html", dxf="c.dxf")
    assert overlap("c.tif") > 0.85
    polygons = gpd.read_file("c.gpkg")
    assert polygons["name"].tolist() == ["changed"] * 2
    assert polygons["area"].tolist() == pytest.approx(np.pi * np.array([0.014, 0.007]) ** 2, rel=0.15)
    assert results["changed_area"] == pytest.approx(polygons["area"].sum(), rel=0.02)
    assert 2 < results["least_difference"] <= 24
    page = Path("c.html").read_text("utf-8")
    assert page.count("<img") == 9
    assert "test spots 10 mm across" in page

    danqing.map_change(**values, output="part.tif", extent="50,250,-200,-40", tile_size=64, smallest=20)
    assert np.array_equal(band("part.tif") == 1, ((band("c.tif") == 1) & (ROWS < 100))[40:200, 50:250])


def test_light_and_viewpoint_alone_are_no_change():
    values = {"input": photographed("b.png", wall()), "reference": saved("a.png", wall())}
    results = danqing.map_change(**values, output="c.tif", polygons="c.gpkg", report="c.html", dxf="c.dxf")
    assert results["changed_share"] == results["polygon_count"] == len(gpd.read_file("c.gpkg")) == 0


def test_another_camera_held_aslant_is_aligned():
    later = photographed("b.png", damaged(wall()), turn=0.6, zoom=1.5)
    danqing.map_change(input=later, reference=saved("a.png", wall()), output="c.tif")
    assert band("c.tif").shape == SHAPE
    assert overlap("c.tif") > 0.85


def test_a_hard_shadow_is_no_change_but_a_crack_is():
    crack = (COLUMNS // 2 == 30 + ROWS // 20) & (ROWS > 40) & (ROWS < 200)
    later = np.where(crack[..., None], 10, wall()) * np.where(COLUMNS + ROWS > 330, 0.7, 1)[..., None]
    danqing.map_change(input=saved("b.png", later), reference=saved("a.png", wall()), output="c.tif")
    found = band("c.tif") == 1
    assert found[crack].mean() > 0.6
    assert not found[:, 100:].any()


def test_another_wall_is_refused():
    values = {"input": saved("b.png", wall(1)), "reference": saved("a.png", wall()), "output": "c.tif"}
    refused(danqing.map_change, "does not show the same detail", **values)


def test_cubes_are_compared():
    spectra = np.array([np.interp(np.arange(400, 701, 20), (450, 540, 620), one) for one in np.eye(3)[::-1]])
    for name, values in (("a.tif", wall()), ("b.tif", np.roll(damaged(wall()), 3, 1) * 0.9)):
        write_raster(name, np.moveaxis((values / 255) ** 2.2 @ spectra, -1, 0).astype("f4"))
    danqing.map_change(input="b.tif", reference="a.tif", wavelengths="400-700", output="c.tif")
    assert overlap("c.tif") > 0.85


def test_a_batch_pairs_images_by_name():
    for folder in ("old", "new"):
        Path(folder).mkdir()
    for seed, name in enumerate(("east", "west")):
        saved(f"old/{name}.png", wall(seed))
        saved(f"new/{name}.tif", damaged(wall(seed)) if seed else wall(seed))
    assert danqing.batch(tool="map_change", input="new", reference="old", output="maps")["done"] == 2
    assert not band("maps/east.tif").any()
    assert overlap("maps/west.tif") > 0.85


def test_colour_difference_follows_a_wall_that_is_not_flat():
    places = [ROWS + 2 * np.sin(COLUMNS / 45), COLUMNS + 2 * np.cos(ROWS / 40)]
    bent = np.stack([ndimage.map_coordinates(wall()[..., i], places, mode="nearest") for i in range(3)], -1)
    values = {"input": saved("b.png", bent), "reference": saved("a.png", wall()), "output": "d.tif"}
    assert danqing.colour_difference(**values)["mean_difference"] < 0.7
    assert danqing.colour_difference(**values, align=False)["mean_difference"] > 5


def test_bands_with_parallax_are_stacked():
    grey = wall().mean(-1)
    places = [ROWS + 1.5 * np.sin(COLUMNS / 60), COLUMNS + 1.5 * np.cos(ROWS / 50)]
    inverse = 255 - ndimage.map_coordinates(grey, places, mode="nearest")
    write_raster("bands.tif", (100 * np.stack([inverse, grey, grey, grey])).astype("u2"))
    danqing.stack_bands(input="bands.tif", output="c.tif")
    assert np.abs(255 - band("c.tif") / 100 - grey)[8:-8, 8:-8].mean() < 0.2 * np.abs(255 - inverse - grey).mean()


def test_only_one_date_is_georeferenced(small):
    later = small.rgb.copy()
    later[:, 100:130, 250:280] = np.array([215, 205, 185])[:, None, None]
    earlier = write_raster("e.tif", small.rgb, transform=Affine(0.001, 0, 0, 0, -0.001, 0.1))
    results = danqing.map_change(
        input=write_raster("l.png", later, None, None, "PNG"), reference=earlier, output="c.tif"
    )
    assert results["changed_area"] == pytest.approx(900e-6, rel=0.15)

"""A DataArray in place of a path gives what its file gives."""

import danqing
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import rioxarray
import shapely
from cubes import NM, chart_cube, read, write_cube
from scenes import on_map, refused, write_layer, write_raster


def in_memory(path, wavelengths=None):
    with rioxarray.open_rasterio(path) as opened:
        data = opened.load()
    return data if wavelengths is None else data.assign_coords(wavelength=("band", wavelengths))


def assert_same(first, second):
    with rasterio.open(first) as one, rasterio.open(second) as other:
        assert (one.crs, one.descriptions) == (other.crs, other.descriptions)
        assert one.transform.almost_equals(other.transform, 1e-9)
        np.testing.assert_array_equal(one.read(), other.read())
        np.testing.assert_array_equal(one.dataset_mask(), other.dataset_mask())


@pytest.fixture
def cube():
    values = chart_cube() + np.random.default_rng(0).normal(0, 0.004, (len(NM), 80, 120)).astype(np.float32)
    values[:, :3, :3] = np.nan
    return write_cube("cube.tif", values)


@pytest.mark.parametrize(
    ("tool", "values"),
    [
        ("true_colour", {}),
        ("principal_components", {"extent": "573200.02,573200.09,2781899.93,2781899.99"}),
        ("denoise", {"method": "mnf"}),
        ("stack_bands", {"register": False}),
        ("colour_difference", {"reference_lab": "50,0,0"}),
    ],
)
def test_a_cube_in_dask_chunks_with_its_bands_last(cube, tool, values):
    data = in_memory(cube, NM).transpose("y", "x", "band").chunk(x=50)
    getattr(danqing, tool)(input=cube, output="file.tif", **values)
    getattr(danqing, tool)(input=data, output="array.tif", **values)
    assert_same("file.tif", "array.tif")


@pytest.mark.parametrize("tool", ["denoise", "superpixels"])
def test_a_photograph_with_a_no_data_value_is_left_as_it_was(tool):
    rgb = np.random.default_rng(0).integers(1, 255, (3, 6, 9), np.uint8).repeat(8, 1).repeat(8, 2)
    rgb[:, :8] = 0
    data = in_memory(write_raster("p.tif", rgb, photometric="rgb"))
    getattr(danqing, tool)(input="p.tif", output="file.tif", nodata=0)
    getattr(danqing, tool)(input=data, output="array.tif", nodata=0)
    assert_same("file.tif", "array.tif")
    assert not read("array.tif")[:, :8].any()
    assert (data.values == rgb).all()


def test_references_are_arrays_too():
    scene, white, dark = (
        in_memory(write_cube(f"{name}.tif", values.astype(np.float32)), NM)
        for name, values in (
            ("scene", 100 + 3000 * chart_cube()),
            ("white", np.full((len(NM), 4, 120), 3100)),
            ("dark", np.full((len(NM), 80, 120), 100)),
        )
    )
    danqing.calibrate_reflectance(input=scene, white=white, dark=dark, output="r.tif")
    np.testing.assert_allclose(read("r.tif"), chart_cube(), atol=1e-6)


def test_a_colour_reference_is_told_as_an_image_or_a_layer(cube):
    data = in_memory(cube, NM)
    assert danqing.colour_difference(input=data, reference=data, output="d.tif")["mean_difference"] < 1e-4
    layer = write_layer("sound.gpkg", on_map([shapely.box(22, 22, 38, 38)]))
    from_files = danqing.colour_difference(input=cube, reference=layer, output="file.tif")
    from_memory = danqing.colour_difference(input=data, reference=gpd.read_file(layer), output="array.tif")
    assert from_memory["reference_lab"] == from_files["reference_lab"]
    assert_same("file.tif", "array.tif")


def test_what_an_array_lacks_is_said(cube):
    bare = in_memory(cube).drop_attrs()
    assert danqing.describe_raster(input=bare)["wavelengths"] is None
    assert danqing.describe_raster(input=bare, wavelengths="400-730")["wavelengths"] == NM.tolist()
    refused(danqing.true_colour, "DataArray does not state the wavelengths", input=bare, output="c.tif")

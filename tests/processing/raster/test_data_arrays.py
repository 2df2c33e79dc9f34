import danqing
import geopandas as gpd
import numpy as np
import pytest
import rasterio
import rioxarray
import xarray as xr
from cubes import NM, chart_cube, listed, read, write_cube, write_envi
from danqing.processing.framework.workspace import Workspace
from danqing.processing.images.opening import open_source
from danqing.processing.raster.data_array import from_data_array
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio import Affine
from scenes import CRS, PLACE, band, refused, write_raster

VALUES = np.random.default_rng(0).integers(1, 255, (6, 4, 5), dtype="u1")


def pixels(data):
    raster = from_data_array(data)
    return raster.read(raster.area)


def loaded(path, **options):
    with rioxarray.open_rasterio(path, **options) as data:
        return data.load()


@pytest.mark.parametrize("chunks", [None, 100])
def test_an_array_and_a_frame_give_what_their_files_give(small, chunks):
    with rioxarray.open_rasterio(small.photo, chunks=chunks) as photo:
        small.segment(input=photo.transpose("y", "x", "band"), samples=gpd.read_file(small.samples))
    with rasterio.open("classes.tif") as classes:
        assert (classes.crs, classes.transform) == (CRS, PLACE)
        assert (classes.read(1) == small.classes).all()


@settings(max_examples=20)
@given(
    st.sampled_from([("band", "y", "x"), ("wavelength", "lat", "lon"), ("C", "Row", "Column"), ("time", "y", "x")]),
    st.permutations(range(3)),
    st.booleans(),
)
def test_dimensions_are_known_by_their_names(dims, order, lazy):
    data = xr.DataArray(VALUES, dims=dims).transpose(*np.take(dims, order)).expand_dims("date")
    values, valid = pixels(data.chunk(2) if lazy else data)
    assert np.array_equal(values, VALUES) and valid.all()


def test_an_array_that_states_nothing_is_a_plain_picture(small):
    assert np.array_equal(pixels(xr.DataArray(np.moveaxis(small.rgb, 0, 2)))[0], small.rgb)
    assert np.array_equal(pixels(xr.DataArray(small.rgb))[0], small.rgb)
    assert np.array_equal(pixels(xr.DataArray(VALUES[0] > 99))[0], VALUES[:1] > 99)
    counted = xr.DataArray(VALUES[0], {"y": range(4), "x": range(5)})
    for data, corner in ((xr.DataArray(VALUES[0]), (0, 0)), (counted, (0, 0)), (counted[1:, 2:], (2, -1))):
        grid = from_data_array(data).grid
        assert grid.transform == Affine(1, 0, corner[0], 0, -1, corner[1]) and grid.scale.unit == "px"


def test_a_slice_lies_where_it_was_cut(small):
    photo = loaded(small.photo)
    assert from_data_array(photo[:, 10:, 30:]).grid.transform.almost_equals(PLACE @ Affine.translation(30, 10), 1e-8)
    thinned = PLACE @ Affine.translation(-0.5, -0.5) @ Affine.scale(2)
    assert from_data_array(photo[:, ::2, ::2]).grid.transform.almost_equals(thinned, 1e-8)
    turned = PLACE @ Affine.rotation(20)
    assert from_data_array(loaded(write_raster("t.tif", VALUES, transform=turned))).grid.transform == turned


@pytest.mark.parametrize("options", [{}, {"masked": True}, {"mask_and_scale": True}])
def test_no_data_scale_and_wavelengths_are_as_in_the_file(options):
    stored = (10_000 * chart_cube()).astype("i2")
    stored[:, :5] = -99
    with rasterio.open(write_cube("c.tif", stored, nodata=-99), "r+") as cube:
        cube.scales, cube.descriptions = [1e-4] * len(NM), [f"{nm} nm" for nm in NM]
    danqing.true_colour(input="c.tif", output="file.tif", lab="file-lab.tif")
    danqing.true_colour(input=loaded("c.tif", **options), output="array.tif", lab="array-lab.tif")
    assert np.isnan(read("array-lab.tif")[:, :5]).all()
    np.testing.assert_allclose(read("array-lab.tif"), read("file-lab.tif"), atol=1e-3)
    assert from_data_array(loaded("c.tif").sel(band=[9, 2])).header.wavelengths.tolist() == [480, 410]


def test_wavelengths_come_from_a_coordinate_and_never_from_band_numbers():
    data = xr.DataArray(VALUES[:3], dims=("band", "y", "x"))
    for name, stated in (("wavelength", [0.45, 0.55, 0.65]), ("band", [450, 550, 650]), ("wl", [450, 550, 650])):
        assert from_data_array(data.assign_coords({name: ("band", stated)})).header.wavelengths.tolist() == [
            450,
            550,
            650,
        ]
    for numbers in ([3, 2, 1], [101, 102, 150]):
        assert from_data_array(data.assign_coords(band=numbers)).header.wavelengths is None
    header = f"wavelength = {listed(NM)}\nreflectance scale factor = 10000"
    write_envi("e", 10_000 * chart_cube(), header, dtype="<i2")
    found = from_data_array(loaded("e.raw")).header
    assert np.array_equal(found.wavelengths, NM) and np.allclose(found.factors, 1e-4)


def test_a_clear_margin_is_no_data(small):
    alpha = np.full((1, *small.truth.shape), 255, "u1")
    alpha[..., :50] = 0
    values, valid = pixels(xr.DataArray(np.concatenate([small.rgb, alpha])))
    assert len(values) == 3 and np.array_equal(valid, alpha[0] > 0)


def test_a_class_raster_keeps_its_legend(small):
    danqing.vectorise(input=loaded(small.results["output"]), output="array.gpkg")
    danqing.vectorise(input=small.results["output"], output="file.gpkg")
    assert gpd.read_file("array.gpkg").equals(gpd.read_file("file.gpkg"))


def test_the_array_is_not_changed():
    data = xr.DataArray(VALUES.copy(), dims=("band", "y", "x"))
    pixels(data)[0][:] = 0
    assert np.array_equal(data, VALUES)


def test_a_raster_is_a_chunked_array_that_the_tools_take_back():
    stored = (10_000 * chart_cube()).astype("i2")
    stored[:, :5] = -99
    with rasterio.open(write_cube("c.tif", stored, nodata=-99), "r+") as cube:
        cube.scales = [1e-4] * len(NM)
    workspace = Workspace(tile_size=100)
    with workspace.stack:
        data = open_source("c.tif", workspace).data_array
        assert data.chunks == ((len(NM),), (50, 30), (50, 50, 20)) and data.rio.crs == CRS
        assert np.array_equal(data.wavelength, NM) and np.array_equal(data.valid, stored[0] != -99)
        np.testing.assert_allclose(data[:, 5:], stored[:, 5:] / 1e4, rtol=1e-6)
        danqing.colour_difference(input=data, reference="c.tif", output="d.tif")
    assert np.isnan(band("d.tif")[:5]).all() and band("d.tif")[5:].max() < 1e-3


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (xr.DataArray(np.ones(9)), "rows and columns"),
        (xr.DataArray(np.ones((2, 3, 4, 5))), "rows and columns"),
        (xr.DataArray(np.ones((0, 4))), "rows and columns"),
        (xr.DataArray(np.ones((4, 4), complex)), "real numbers"),
        (xr.DataArray(np.ones((3, 3)), {"y": [0, 1, 2], "x": [0, 1, 9]}), "evenly spaced"),
        (xr.DataArray(np.ones((3, 3)), {"y": list("abc"), "x": [0, 1, 2]}), "evenly spaced"),
        (xr.DataArray(np.full((9, 9), np.nan)), "only no-data"),
    ],
)
def test_what_is_no_raster_is_refused(data, message):
    refused(danqing.denoise, message, input=data, output="o.tif")

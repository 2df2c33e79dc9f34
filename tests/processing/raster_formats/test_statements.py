"""What a cube's file states of its place, wavelengths and scale goes to that cube, and is applied once."""

from itertools import permutations
from pathlib import Path

import danqing
import h5py
import numpy as np
import pyproj
import pytest
import rasterio.shutil
import rioxarray  # noqa: F401
import tifffile
import xarray as xr
from cubes import listed, seen, write_envi
from rasterio import Affine
from scenes import CRS, PLACE, refused, write_raster
from scipy.io import savemat

CUBE = np.random.default_rng(0).random((7, 10, 12), "f4")
LAST = CUBE.transpose(1, 2, 0)
NM = np.linspace(400, 700, 7)
AXES = ("wavelength", "y", "x")


def wavelengths(source, **values):
    return danqing.describe_raster(input=source, **values)["wavelengths"]


@pytest.mark.parametrize("order", list(permutations(AXES)))
@pytest.mark.parametrize("stated", ["nothing", "coordinates", "millimetres"])
def test_netcdf_is_the_same_in_any_order(order, stated):
    cube = xr.DataArray(CUBE, {"wavelength": NM}, AXES, "r")
    place = Affine(1, 0, 0, 0, -1, 0)
    if stated != "nothing":
        cube = cube.assign_coords(y=120 - np.arange(10) / 2, x=200 + np.arange(12) / 2)
        place = Affine(0.5, 0, 199.75, 0, -0.5, 120.25)
    for axis in "xy" if stated == "millimetres" else "":
        cube[axis].attrs = {"units": "mm", "axis": axis.upper(), "standard_name": f"projection_{axis}_coordinate"}
    cube.transpose(*order).to_netcdf("c.nc", engine="scipy")
    found, opened = seen("c.nc")
    assert (found == CUBE).all()
    assert opened.raster.grid.transform == place
    assert opened.raster.grid.pixel_area == pytest.approx({"nothing": 1, "coordinates": 0.25}.get(stated, 0.25e-6))
    notes = danqing.describe_raster(input="c.nc")["notes"]
    if stated == "nothing":
        assert any("QGIS shows" in note for note in notes) == (order == AXES)


def test_netcdf_in_kilometres():
    x = ("x", 573 + np.arange(12) / 1000, {"units": "km"})
    y = ("y", 2781 - np.arange(10) / 1000, {"units": "km"})
    cube = xr.Dataset({"r": (AXES, CUBE, {"grid_mapping": "crs"})}, {"y": y, "x": x})
    cube["crs"] = ((), 0, pyproj.CRS(CRS).to_cf())
    cube.to_netcdf("c.nc", engine="scipy")
    assert seen("c.nc")[1].raster.grid.transform.almost_equals(Affine(1, 0, 572_999.5, 0, -1, 2_781_000.5))


def test_a_turned_netcdf_lies_by_its_transform():
    turned = PLACE @ Affine.rotation(20)
    xr.DataArray(CUBE, dims=AXES, name="r").rio.write_crs(CRS).rio.write_transform(turned).to_netcdf(
        "c.nc", engine="scipy"
    )
    found, cube = seen("c.nc")
    assert (found == CUBE).all()
    assert cube.raster.grid.transform.almost_equals(turned, 1e-9)


def test_a_netcdf_from_gdal_is_upright():
    tifffile.imwrite("plain.tif", CUBE[0])
    for source in ("plain.tif", write_raster("placed.tif", CUBE[0])):
        rasterio.shutil.copy(source, "c.nc", driver="netCDF")
        assert (seen("c.nc")[0] == CUBE[0]).all()
        assert danqing.describe_raster(input="c.nc")["notes"] == []


@pytest.mark.parametrize(
    ("cube", "listing"),
    [("{}", "wl_{}"), ("{}Cube", "{}Wavelengths"), ("{}/data/cube", "{}/meta/wavelength"), ("{}/cube", "wl/{}_nm")],
)
def test_each_cube_has_its_own_wavelengths(cube, listing):
    cameras = {"swir": NM + 1000, "vnir": NM, "uv": None}
    with h5py.File("c.h5", "w") as file:
        for camera, values in cameras.items():
            file[cube.format(camera)] = LAST
            if values is not None:
                file[listing.format(camera)] = values
    for camera, values in cameras.items():
        found = wavelengths(f"c.h5|variable={cube.format(camera)}|axes=yxb")
        assert found == (None if values is None else values.tolist())


def test_wavelengths_along_a_dimension_or_in_an_attribute_are_the_cubes_own():
    cubes = {"a": (("wl", "y", "x"), CUBE), "b": (("lam", "y", "x"), CUBE)}
    cubes["c"] = (("band", "y", "x"), CUBE, {"wavelengths": NM + 5})
    xr.Dataset(cubes, {"wl": NM, "lam": NM + 1000}).to_netcdf("c.nc", engine="scipy")
    assert [wavelengths(f"c.nc|variable={name}")[0] for name in "abc"] == [400, 1400, 405]


def test_lists_in_doubt_are_not_guessed_between():
    savemat("c.mat", {"cube": LAST, "wl_a": NM, "wl_b": NM + 1000})
    refused(danqing.describe_raster, "which of these.*wl_a, wl_b", input="c.mat")
    assert wavelengths("c.mat", wavelengths="400-700") == NM.tolist()


@pytest.mark.parametrize("comma", [",", " ", "，", " nm; "])
def test_typed_wavelengths_tell_the_bands(comma):
    np.save("c.npy", LAST)
    assert (seen("c.npy", wavelengths=comma.join(map(str, NM)))[0] == CUBE).all()


def test_a_header_opens_only_its_own_data():
    write_envi("scan.raw", CUBE, data="")
    write_envi("scan", CUBE / 2, data=".dat")
    assert (seen("scan.hdr")[0] == CUBE / 2).all()
    assert (seen("scan.raw.hdr")[0] == CUBE).all()
    Path("scan.img").write_bytes(bytes(10 * CUBE.nbytes))
    assert (seen("scan.hdr")[0] == CUBE / 2).all()
    CUBE.tofile("scan.img")
    refused(danqing.describe_raster, "any of these: scan.dat, scan.img", input="scan.hdr")
    Path("scan.img").unlink()
    write_envi("scan", CUBE, "description = {another}", data=".dat")
    Path("scan.dat").unlink()
    refused(danqing.describe_raster, "only a header", input="scan.hdr")


@pytest.mark.parametrize(
    ("unit", "values"), [("Wavenumber", 1e7 / NM), ("Angstroms", NM * 10), ("Millimeters", NM / 1e6)]
)
def test_other_units_of_wavelength(unit, values):
    write_envi("c", CUBE, f"wavelength units = {unit}\nwavelength = {listed(values)}")
    xr.DataArray(CUBE, {"wavelength": ("wavelength", values, {"units": unit})}, AXES).to_netcdf("c.nc", engine="scipy")
    with rasterio.open(write_raster("c.tif", CUBE), "r+") as file:
        for band, value in enumerate(values, 1):
            file.update_tags(band, wavelength=value, wavelength_units=unit)
    for source in ("c.hdr", "c.nc", "c.tif"):
        assert wavelengths(source) == pytest.approx(NM, abs=0.01)


@pytest.mark.parametrize(
    ("stored", "dtype", "gain", "scale"),
    [
        (1, "<f4", 1, 10_000),
        (1, "<f4", 1, 100),
        (1e4, "<f4", 1, 10_000),
        (1e4, "<i2", 1e-4, 10_000),
        (1e4, "<i2", 0.01, 100),
    ],
)
def test_a_scale_is_applied_once(stored, dtype, gain, scale):
    header = f"reflectance scale factor = {scale}\ndata gain values = {listed([gain] * 7)}"
    write_envi("c", CUBE * stored, header, dtype=dtype)
    np.testing.assert_allclose(seen("c.hdr")[0], CUBE, atol=2e-4)


@pytest.mark.parametrize(
    ("name", "known"),
    [
        ("DSC_{frame:04d}", False),
        ("IMG_{frame:04d}_{nm}", True),
        ("band_{nm:04d}", True),
        ("wall_{nm}nm_fwhm10nm", True),
        ("FB{nm}-10nm", True),
        ("b_{low}-{high}nm", True),
        ("b_{low}nm_to_{high}nm", True),
        ("wall_365-{nm}nm", True),
    ],
)
def test_wavelengths_in_names(name, known):
    Path("bands").mkdir()
    for index, nm in enumerate(NM.astype(int)):
        stem = name.format(frame=412 + 7 * index, nm=nm, low=nm - 5, high=nm + 5)
        tifffile.imwrite(f"bands/{stem}.tif", CUBE[index])
    assert wavelengths("bands") == (NM.tolist() if known else None)

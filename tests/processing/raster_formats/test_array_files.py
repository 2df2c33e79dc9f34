"""Cubes and labels in HDF5, NetCDF, MATLAB and NumPy files."""

from itertools import permutations
from pathlib import Path

import cloudpickle
import danqing
import h5py
import numpy as np
import pyproj
import pytest
import xarray as xr
from cubes import seen
from hypothesis import given, settings
from hypothesis import strategies as st
from scenes import CRS, PLACE, refused
from scipy.io import savemat

CUBE = np.random.default_rng(0).random((12, 17, 21), "f4")
NM = np.linspace(400, 730, 12)
LAST = CUBE.transpose(1, 2, 0)
ORDERS = list(permutations(range(3)))


def assert_cube(source, expected=CUBE, wavelengths=NM, **values):
    found, cube = seen(source, **values)
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert cube.wavelengths == (None if wavelengths is None else pytest.approx(wavelengths))
    return cube


def save_matlab_73(path, variables):
    with h5py.File(path, "w", userblock_size=512) as file:
        for name, values in variables.items():
            stored = file.create_dataset(name, data=np.atleast_2d(values).T, compression="gzip")
            stored.attrs["MATLAB_class"] = np.bytes_("double")
    with Path(path).open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("rising", [False, True])
def test_netcdf_in_any_order_lies_in_its_place(order, rising):
    x = ("x", (PLACE @ (np.arange(21) + 0.5, 0))[0], {"standard_name": "projection_x_coordinate", "units": "m"})
    y = ("y", (PLACE @ (0, np.arange(17) + 0.5))[1], {"standard_name": "projection_y_coordinate", "units": "m"})
    names = ("wavelength", "y", "x")
    cube = xr.Dataset({"r": (names, CUBE, {"grid_mapping": "crs"})}, {"wavelength": NM / 1000, "y": y, "x": x})
    cube["crs"] = ((), 0, pyproj.CRS(CRS).to_cf())
    cube = cube.sortby("y") if rising else cube
    packing = {"r": {"dtype": "i2", "scale_factor": 1e-4, "add_offset": -0.5, "_FillValue": -9}}
    cube.transpose(*(names[axis] for axis in order)).to_netcdf("c.nc", engine="scipy", encoding=packing)
    grid = assert_cube("c.nc").raster.grid
    assert grid.transform.almost_equals(PLACE, 1e-6)
    assert grid.crs.to_epsg() == 4543
    assert_cube("c.nc", CUBE[:, 5:, 3:], extent="573200.003,573201,2781899,2781899.995")


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("ending", [".h5", ".nc"])
def test_hdf5_dimensions_name_the_axes_even_of_a_cube_with_equal_sides(order, ending):
    cube = CUBE[:, :12, :12]
    with h5py.File("c" + ending, "w") as file:
        stored = file.create_dataset("scan/cube", data=cube.transpose(order))
        scales = {"lambda": NM, "y": np.arange(12.0)[::-1], "x": np.arange(12.0)}
        for axis, (name, values) in enumerate(scales.items()):
            scale = file.create_dataset(f"scan/{name}", data=values)
            scale.make_scale(name)
            scale.attrs["axis"] = np.bytes_("ZYX"[axis])
            stored.dims[order.index(axis)].attach_scale(scale)
    assert_cube("c" + ending, cube)


@pytest.mark.parametrize("order", [(0, 1, 2), (1, 0, 2), (1, 2, 0)])
@pytest.mark.parametrize("kept", ["variable", "attribute", "text"])
def test_the_wavelengths_tell_the_bands_in_hdf5(order, kept):
    counts = (CUBE * 10_000).round().astype(">i2")
    counts[:, 2, 3] = -9999
    with h5py.File("c.h5", "w") as file:
        stored = file.create_dataset("site/Reflectance_Data", data=counts.transpose(order), compression="gzip")
        stored.attrs.update({"Scale_Factor": 10_000.0, "Data_Ignore_Value": -9999.0})
        file["site/preview"] = np.zeros((17, 21, 3), "u1")
        file["site/about/FWHM_wavelength"] = np.full(12, 5.0) + NM / 1000
        if kept == "variable":
            file["site/about/Wavelength"] = NM
        else:
            file.attrs["wavelengths"] = NM if kept == "attribute" else ", ".join(map(str, NM))
    cube = assert_cube("c.h5", np.where(counts < 0, np.nan, CUBE))
    sent = cloudpickle.loads(cloudpickle.dumps(cube.raster.pixels))  # As a cluster gets it.
    assert (sent.read(*cube.raster.grid.whole.toslices()) == counts).all()
    assert_cube('HDF5:"c.h5"://site/Reflectance_Data', np.where(counts < 0, np.nan, CUBE))


def test_hdf5_with_a_compressed_chunk_for_each_band():
    cube = np.tile(CUBE, 30)
    with h5py.File("c.hdf5", "w") as file:
        file.create_dataset("cube", data=cube[None], chunks=(1, 1, 17, 630), compression="gzip")
        file["wl"] = NM
    assert_cube("c.hdf5", cube)


@pytest.mark.parametrize("save", [savemat, save_matlab_73])
def test_matlab(save):
    labels = (CUBE[0] * 3).astype("u1")
    save("c.mat", {"cube": LAST, "wavelengths": NM, "gt": labels, "white_ref": LAST + 1})
    assert_cube("c.mat")
    assert_cube("c.mat|variable=white_ref", CUBE + 1)
    danqing.calibrate_reflectance(input="c.mat", white="c.mat", output="r.tif")
    assert_cube("r.tif", CUBE / (CUBE + 1))
    assert danqing.vectorise(input="c.mat", output="v.gpkg")["polygon_count"] > 3
    assert_cube("c.mat|variable=gt", labels[None], None)
    save("bare.mat", {"paviaU": LAST[:9]})
    assert_cube("bare.mat", CUBE[:, :9], None)
    save("first.mat", {"cube": CUBE, "bands": NM})
    assert_cube("first.mat")
    save("two.mat", {"before": LAST, "after": LAST})
    refused(danqing.describe_raster, r"two.mat\|variable=.*before \(17, 21, 12\)", input="two.mat")
    refused(danqing.describe_raster, "Say which variable", input="two.mat|variable=during")


def test_matlab_structs_and_unmixing_benchmarks():
    savemat("s.mat", {"scan": {"data": LAST, "lambda": NM, "note": "east wall"}}, do_compression=True)
    assert_cube("s.mat")
    savemat("u.mat", {"Y": CUBE.transpose(0, 2, 1).reshape(12, -1), "nRow": 17, "nCol": 21})
    assert_cube("u.mat", wavelengths=None)


def test_numpy_and_axes_in_doubt():
    np.savez_compressed("c.npz", cube=LAST, wavelengths=NM, notes=np.array([{}]))
    assert_cube("c.npz")
    np.save("c.npy", np.asfortranarray(LAST))
    refused(danqing.describe_raster, r"17 . 21 . 12.*axes=yxb", input="c.npy")
    refused(danqing.describe_raster, "axes=yxb", input="c.npy|axes=yy")
    assert_cube("c.npy|axes=yxb", wavelengths=None)
    assert_cube("c.npy|axes=bip", wavelengths=None)
    assert np.allclose(seen("c.npy", wavelengths=NM)[0], CUBE)
    np.save("few.npy", LAST[..., :6])
    assert "length 6 is taken as the bands" in danqing.describe_raster(input="few.npy")["notes"][0]
    np.savez("even.npz", cube=CUBE[:, :, :12], wavelengths=NM)
    refused(danqing.describe_raster, "which axis", input="even.npz")


@settings(max_examples=30, deadline=None, derandomize=True, database=None)
@given(st.sampled_from(["a.mat", "b.mat", "c.nc", "d.npz", "e.npy"]), st.floats(0, 0.99))
def test_a_file_that_is_cut_short_gets_a_message(name, share):
    savemat("a.mat", {"cube": LAST}, do_compression=True)
    save_matlab_73("b.mat", {"cube": LAST})
    xr.Dataset({"r": (("y", "x", "band"), LAST)}).to_netcdf("c.nc", engine="scipy")
    np.savez("d.npz", LAST)
    np.save("e.npy", LAST[..., :6])
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[: int(share * len(whole))])
    refused(danqing.describe_raster, "damaged|holds no picture", input=name)

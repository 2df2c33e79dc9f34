import os
import signal
import socket
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
import xarray as xr
from cubes import NM, grotto, listed, read, write_cube, write_envi
from distributed import Client, LocalCluster
from paints import VISIBLE, ladder, mixed, mural, spectra, table
from scenes import band, refused, write_raster


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """Real processes, which start in another folder than the tests'."""
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": str(tmp_path_factory.mktemp("dask"))}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        yield cluster


def test_every_kind_of_tool_gives_the_same_on_a_cluster(cluster, small):
    stone, _, spots = grotto(1, (80, 560))
    write_envi("stone", stone, f"wavelength = {listed(NM)}", interleave="bil")
    cube, _, samples = mural(1)
    library, photo = table("l.csv", spectra(VISIBLE)), write_raster("p.png", small.rgb, driver="PNG")
    danqing.train_concentration(input=ladder("ladder.csv", 5, 1, 1), model="m.danqing")
    paint = mixed(["malachite", "orpiment"], np.random.default_rng(0).dirichlet([1, 1], (20, 30)))
    runs = {
        "segment_painting": {"input": photo, "samples": small.samples},
        "superpixels": {"input": photo},
        "denoise": {"input": xr.DataArray(small.rgb).chunk(100)},
        "rectify": {"input": photo, "corners": "0,0 400,0 400,200 0,200", "width": 1, "height": 0.5},
        "colour_difference": {
            "input": "stone.hdr",
            "reference": write_cube("e.tif", 0.9 * stone, crs=None, transform=None),
        },
        "calibrate_reflectance": {"input": "stone.hdr", "white": write_cube("w.tif", 0 * stone + 2)},
        "true_colour": {"input": "stone.hdr"},
        "principal_components": {"input": "stone.hdr"},
        "map_weathering": {"input": write_cube("g.tif", stone), "samples": spots},
        "classify_pigments": {"input": cube, "samples": samples},
        "classify_ssjf": {"input": cube, "samples": samples, "epochs": 1},
        "match_library": {"input": cube, "library": library},
        "unmix_pigments": {"input": cube, "library": library},
        "map_concentration": {"input": write_cube("c.tif", paint.T.astype("f4"), VISIBLE), "model": "m.danqing"},
    }
    for tool, values in runs.items():
        getattr(danqing, tool)(**values, output="here.tif")
        getattr(danqing, tool)(**values, output="there.tif", tile_size=200, scheduler=cluster.scheduler_address)
        assert np.array_equal(read("here.tif"), read("there.tif"), equal_nan=True), tool
    assert not list(Path().glob(".danqing*"))


def test_a_worker_is_lost_mid_run(cluster, small):
    class Killing(danqing.Feedback):
        def progress(self, share, doing):
            if share > 0.2 and victims:
                os.kill(victims.pop(), signal.SIGKILL)

    values = {"input": write_raster("p.tif", np.tile(small.rgb, 30)), "samples": small.samples}
    with Client(cluster, set_as_default=False) as client:
        victims = list(client.run(os.getpid).values())[:1]
    danqing.segment_painting(**values, output="a.tif", polygons="a.gpkg")
    danqing.segment_painting(
        **values, output="b.tif", polygons="b.gpkg", scheduler=cluster.scheduler_address, feedback=Killing()
    )
    assert not victims and (band("a.tif") == band("b.tif")).all()
    assert gpd.read_file("a.gpkg").equals(gpd.read_file("b.gpkg"))


def test_no_cluster_there(small):
    values = {"input": small.photo, "output": "o.tif"}
    refused(danqing.denoise, "It takes: threads", **values, scheduler="thread")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        refused(danqing.denoise, "No Dask cluster", **values, scheduler=f"tcp://127.0.0.1:{closed.getsockname()[1]}")

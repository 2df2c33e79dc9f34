import threading
import time
from dataclasses import replace
from unittest import mock

import dask
import dask.threaded
import numpy as np
import pytest
import xarray as xr
from danqing.processing.framework.feedback import Feedback
from danqing.processing.framework.progress import Progress
from danqing.processing.framework.workspace import Workspace
from danqing.processing.raster.chunks import FEW, chunk_side, map_windows
from danqing.processing.raster.data_array import from_data_array
from hypothesis import given, settings
from hypothesis import strategies as st
from rasterio.windows import Window

VALUES = np.random.default_rng(0).integers(1, 255, (2, 150, 210), dtype="u1")


def opened(values=VALUES, **settings):
    return from_data_array(xr.DataArray(values, dims=("band", "y", "x")), workspace=Workspace(**settings))


@settings(max_examples=40)
@given(
    st.integers(1, 250),
    st.integers(0, 70),
    st.integers(0, 149),
    st.integers(0, 209),
    st.sampled_from(["threads", "synchronous"]),
    st.sampled_from([0, FEW]),
)
def test_chunks_cover_the_area_in_order_with_their_halos(tile_size, halo, top, left, scheduler, few):
    raster = replace(opened(tile_size=tile_size, scheduler=scheduler), area=Window(left, top, 210 - left, 150 - top))
    padded = np.pad(VALUES, ((0, 0), (halo, halo), (halo, halo)))
    found, corners = np.zeros_like(VALUES[:, top:, left:]), []
    with mock.patch("danqing.processing.raster.chunks.FEW", few):  # With none, Dask streams even a small job.
        chunks = list(raster.map_chunks(lambda chunk: chunk, halo=halo))
    for window, chunk in chunks:
        (y0, y1), (x0, x1) = chunk.window.toranges()
        assert np.array_equal(chunk.values, padded[:, y0 : y1 + 2 * halo, x0 : x1 + 2 * halo])
        assert np.array_equal(chunk.valid, chunk.values[0] > 0)
        found[:, *window.toslices()] += chunk.values[:, *chunk.core]
        corners.append((y0, x0))
    assert np.array_equal(found, VALUES[:, top:, left:]) and corners == sorted(corners)
    assert len(corners) == raster.data_array.data.npartitions


def test_tile_size_sets_the_chunks():
    assert opened(tile_size=100).data_array.chunks == ((2,), (100, 50), (100, 100, 10))
    assert opened(tile_size=1).data_array.data.chunksize == (2, 32, 32)
    assert [chunk_side(1024, bands) for bands in (3, 31, 120, 224, 2000)] == [1024, 512, 256, 128, 64]


def test_a_block_is_seen_whole_whatever_the_extent_and_the_tile_size():
    raster = replace(opened(tile_size=32), area=Window(120, 90, 20, 20))
    seen = [seen for _, seen in raster.map_chunks(lambda chunk: chunk.seen, halo=8, beyond=2, block=100)]
    assert seen == [Window(92, -2, 116, 110), Window(92, 92, 116, 60)]


def test_pixels_are_read_once_and_only_if_asked_for():
    raster, reads = opened(tile_size=128), []

    def read(window):
        reads.append(window)
        return raster.read(window)

    list(raster.map_chunks(lambda chunk: chunk.window.row_off and chunk.values[:, chunk.valid].sum(), read))
    assert sorted(window.flatten() for window in reads) == [(0, 128, 128, 22), (128, 128, 82, 22)]


def test_threads_read_at_the_same_time():
    raster, both = opened(tile_size=128, workers=2), threading.Barrier(2, timeout=20)

    def read(window):
        both.wait()
        return raster.read(window)

    assert sum(size for _, size in raster.map_chunks(lambda chunk: chunk.values.size, read)) == VALUES.size


@pytest.mark.parametrize("count", [2, FEW + 1])
def test_a_slow_chunk_does_not_hold_back_the_result_before_it(count):
    taken = threading.Event()
    results = map_windows(lambda number: not number or taken.wait(20), range(count), Workspace(workers=2))
    next(results)
    taken.set()
    assert next(results)


def test_dask_is_given_only_what_is_in_flight_and_works_while_the_caller_does(monkeypatch):
    graphs, started, get = [], [], dask.threaded.get

    def watched(graph, *others, **options):
        graphs.append(len(graph))
        return get(graph, *others, **options)

    monkeypatch.setattr(dask.threaded, "get", watched)
    raster = opened(np.broadcast_to(np.uint8(1), (1, 100_000, 100_000)), tile_size=64, workers=3)
    results = raster.map_chunks(lambda chunk: started.append(chunk.window))
    for taken in range(1, 11):
        next(results)
        deadline = time.monotonic() + 20
        while len(started) < taken + 3 and time.monotonic() < deadline:
            time.sleep(0.001)
        assert taken + 3 <= len(started) <= taken + 8
    raster.workspace.stop()
    assert set(graphs) == {3 + 2}  # One task for each thread, with the reader and the function that they share.


@pytest.mark.parametrize("scheduler", ["threads", "synchronous"])
@pytest.mark.parametrize("few", [0, 1000])
def test_a_cancel_or_an_error_stops_the_work_and_leaves_no_thread(scheduler, few, monkeypatch):
    monkeypatch.setattr("danqing.processing.raster.chunks.FEW", few)

    class Cancelling(Feedback):
        def progress(self, share, doing):
            if share >= 0.1:
                raise KeyboardInterrupt

    before, done = set(threading.enumerate()), []
    workspace = Workspace(Progress(Cancelling()), workers=2, scheduler=scheduler)
    workspace.progress.stage("Done", 1)
    with pytest.raises(ZeroDivisionError):
        list(map_windows(lambda number: 1 / number, range(-5, 200), workspace))
    with pytest.raises(KeyboardInterrupt):
        list(map_windows(done.append, range(200), workspace))
    workspace.stop()
    assert 20 <= len(done) <= 26 and set(threading.enumerate()) <= before


def test_no_windows_give_nothing():
    assert not list(map_windows(print, [], Workspace()))

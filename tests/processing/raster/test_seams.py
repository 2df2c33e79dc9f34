"""Chunks leave no trace in a result. Every test makes sure that its chunks or blocks really do differ."""

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from cubes import NM, chart_cube, grotto, read, write_cube
from danqing.processing.georeferencing.grid import BLOCK
from danqing.processing.raster.chunks import Chunking
from paints import BANDS, PIGMENTS, ladder, mural, spectra, table
from scenes import PLACE, band, on_map, write_layer, write_raster


@pytest.fixture
def chunk_counts(monkeypatch):
    """Of each array that is mapped over."""
    counts, as_dask = [], Chunking.as_dask

    def counting(chunking):
        array = as_dask(chunking)
        counts.append(array.npartitions)
        return array

    monkeypatch.setattr(Chunking, "as_dask", counting)
    return counts


def stone():
    cube, _, spots = grotto(1, (130, 170))
    cube[:, :80, :120] = 0.8 * chart_cube()
    cube[:, 90:97, 60:70] = np.nan
    return write_cube("stone.tif", cube), spots, write_layer("chart.gpkg", on_map([shapely.box(0, 0, 120, 80)]))


def inputs(tool, method, small):
    """What each tool needs beside its output."""
    if tool in ("classify_pigments", "classify_ssjf", "match_library", "unmix_pigments", "map_concentration"):
        cube, _, samples = mural(1)
        if tool == "map_concentration":
            danqing.train_concentration(input=ladder("ladder.csv", 5, 1, 1), model="m.danqing")
            return {"input": cube, "model": "m.danqing"}
        if tool in ("match_library", "unmix_pigments"):
            return {"input": cube, "library": table("l.csv", spectra(BANDS), BANDS, name=PIGMENTS)}
        training = {"method": method} if method else {"epochs": 1}
        getattr(danqing, tool)(input=cube, samples=samples, output="trained.tif", model="m.danqing", **training)
        return {"input": cube, "model": "m.danqing"}
    if tool == "map_weathering":
        cube, _, spots = grotto(1, (130, 330))
        return {"input": write_cube("g.tif", cube), "samples": spots, "method": method}
    cube, _, chart = stone()
    if tool == "calibrate_colour":
        danqing.true_colour(input=cube, output="photo.tif")
    return {
        "calibrate_colour": {"input": "photo.tif", "samples": chart},
        "calibrate_reflectance": {"input": cube, "white": write_cube("w.tif", np.full((len(NM), 1, 170), 2, "f4"))},
        "colour_difference": {"input": small.photo, "reference_lab": "50,10,0"},
        "denoise": {"input": cube, "method": method},
        "reconstruct_reflectance": {"input": cube, "samples": chart, "method": method},
    }.get(tool, {"input": cube})


@pytest.mark.parametrize(
    ("tool", "method"),
    [
        ("true_colour", None),
        ("principal_components", None),
        ("stack_bands", None),
        ("calibrate_colour", None),
        ("calibrate_reflectance", None),
        ("reconstruct_reflectance", "kernel_ridge"),
        ("colour_difference", None),
        ("denoise", "mnf"),
        ("denoise", "spectral"),
        ("match_library", None),
        ("unmix_pigments", None),
        ("map_concentration", None),
        ("map_weathering", "auto"),
        ("map_weathering", "delta_e_pca_rf"),
        ("classify_pigments", "auto"),
        ("classify_pigments", "sam"),
        ("classify_pigments", "svm"),
        ("classify_ssjf", None),
    ],
)
def test_tile_size_changes_the_chunks_and_no_result(tool, method, small, chunk_counts):
    values = inputs(tool, method, small)
    function = danqing.apply_model if tool.startswith("classify") else getattr(danqing, tool)
    traced = tool in ("match_library", "map_weathering", "classify_pigments")
    counts = []
    for name, tile_size, scheduler in (("whole", 1024, "synchronous"), ("cut", 106, "threads")):
        chunk_counts.clear()
        outputs = {"polygons": f"{name}.gpkg", "confidence": f"{name}-confidence.tif"} if traced else {}
        function(**values, **outputs, output=f"{name}.tif", tile_size=tile_size, scheduler=scheduler)
        counts.append(max(chunk_counts))
    assert counts[0] == 1 and counts[1] >= 4
    np.testing.assert_array_equal(read("cut.tif"), read("whole.tif"))
    if traced:
        np.testing.assert_array_equal(read("cut-confidence.tif"), read("whole-confidence.tif"))
        assert gpd.read_file("cut.gpkg").equals(gpd.read_file("whole.gpkg"))


@pytest.mark.parametrize("smoothing", [0, 1])
def test_polygons_do_not_depend_on_the_chunks(beam, smoothing, chunk_counts):
    classes, counts = beam.results["output"], []
    for tile_size in (2048, 75):
        chunk_counts.clear()
        danqing.vectorise(
            input=classes, output=f"{tile_size}.gpkg", tile_size=tile_size, smoothing=smoothing, min_area=0
        )
        counts.append(chunk_counts[-1])
    assert counts == [1, 96]
    assert gpd.read_file("75.gpkg").equals(gpd.read_file("2048.gpkg"))


def on_blocks(tool, beam):
    return (danqing.denoise, {}) if tool == "denoise" else (danqing.apply_model, {"model": beam.results["model"]})


@pytest.mark.parametrize("tool", ["denoise", "segment_painting"])
def test_no_seam_shows_where_two_blocks_meet(tool, beam, chunk_counts):
    """A strip of the beam is worked on twice: across the border of two blocks, and alone, inside one block."""
    function, values = on_blocks(tool, beam)
    left = BLOCK - 512
    strip = write_raster("strip.tif", beam.rgb[:, :, left:])
    chunk_counts.clear()
    function(**values, input=beam.photo, output="across.tif")
    function(**values, input=strip, output="inside.tif")
    assert chunk_counts == [2, 1]
    across, inside = read("across.tif")[..., BLOCK - 8 : BLOCK + 8], read("inside.tif")[..., 512 - 8 : 512 + 8]
    print(tool, (across != inside).any(0).sum())
    assert len(np.unique(inside)) > 2
    assert (across != inside).any(0).mean() <= 0.001


@pytest.mark.parametrize("tool", ["denoise", "segment_painting"])
def test_on_blocks_neither_extent_nor_scheduler_nor_tile_size_changes_a_pixel(tool, beam, chunk_counts):
    function, values = on_blocks(tool, beam)
    function(**values, input=beam.photo, output="whole.tif")
    for left, top, right, bottom, blocks in ((990, 37, 1061, 300, 2), (1025, 200, 1200, 400, 1)):
        (west, north), (east, south) = PLACE @ (left, top), PLACE @ (right, bottom)
        settings = {"extent": (west, east, south, north), "scheduler": "synchronous", "tile_size": 50}
        function(**values, **settings, input=beam.photo, output="part.tif")
        assert chunk_counts[-1] == blocks
        np.testing.assert_array_equal(read("part.tif"), read("whole.tif")[:, top:bottom, left:right])
    if tool == "segment_painting":
        np.testing.assert_array_equal(band("whole.tif"), beam.classes)

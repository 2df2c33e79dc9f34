"""Chunks leave no trace in a result. Every test makes sure that its chunks or blocks really do differ."""

from functools import partial

import danqing
import geopandas as gpd
import numpy as np
import pytest
import shapely
from cubes import NM, chart_cube, grotto, read, write_cube
from danqing.processing.georeferencing.grid import BLOCK
from danqing.processing.raster.chunks import Chunking
from paints import PIGMENTS, ladder, mural, spectra, table
from scenes import PLACE, on_map, write_layer, write_raster


@pytest.fixture
def chunk_counts(monkeypatch):
    """Of each array that is mapped over."""
    counts, mapped = [], Chunking.map

    def counting(chunking, *arguments):
        counts.append(np.prod(list(map(len, chunking.sizes))))
        return mapped(chunking, *arguments)

    monkeypatch.setattr(Chunking, "map", counting)
    return counts


def stone():
    cube, _, spots = grotto(1, (130, 170))
    cube[:, :80, :120] = 0.8 * chart_cube()
    cube[:, 90:97, 60:70] = np.nan
    return write_cube("stone.tif", cube), spots, write_layer("chart.gpkg", on_map([shapely.box(0, 0, 120, 80)]))


def inputs(tool, method, small):
    """What each tool needs beside its output."""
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
        ("map_weathering", "delta_e_pca_rf"),
        ("map_weathering", "delta_e_pca_bp"),
    ],
)
def test_tile_size_changes_the_chunks_and_no_result(tool, method, small, chunk_counts):
    values = inputs(tool, method, small)
    traced = tool == "map_weathering"
    counts = []
    for name, tile_size, scheduler in (("whole", 1024, "synchronous"), ("cut", 106, "threads")):
        chunk_counts.clear()
        outputs = {"polygons": f"{name}.gpkg", "confidence": f"{name}-confidence.tif"} if traced else {}
        getattr(danqing, tool)(**values, **outputs, output=f"{name}.tif", tile_size=tile_size, scheduler=scheduler)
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


class OnBlocks:
    """A method that always works on the fixed grid, and an image that spans two of its blocks."""

    def __init__(self, tool, method, beam):
        self.side, self.values, self.write = BLOCK, beam.rgb, write_raster
        self.function = danqing.denoise
        if tool == "segment_painting":
            self.function = partial(danqing.apply_model, model=beam.results["model"])
        elif tool != "denoise":
            self.side, self.write = BLOCK // 2, write_cube
            self.function = self._for_cubes(tool, method)

    def _for_cubes(self, tool, method):
        if method:
            self.values, _, spots = grotto(1, (160, 600))
            cube = write_cube("g.tif", self.values)
            getattr(danqing, tool)(input=cube, samples=spots, method=method, output="t.tif", model="m.danqing")
            return partial(danqing.apply_model, model="m.danqing")
        self.values = read(mural(1, NM, (160, 600))[0])
        if tool == "map_concentration":
            danqing.train_concentration(input=ladder("ladder.csv", 5, 1, 1), model="m.danqing")
            return partial(danqing.map_concentration, model="m.danqing")
        return partial(getattr(danqing, tool), library=table("l.csv", spectra(NM), NM, name=PIGMENTS))

    def result(self, columns=slice(None), **settings):
        self.function(input=self.write("in.tif", self.values[..., columns]), output="out.tif", **settings)
        return read("out.tif")


WITH_HALOS = [
    ("denoise", None),
    ("segment_painting", "auto"),
    ("map_weathering", "auto"),
    ("classify_pigments", "auto"),
]


@pytest.mark.parametrize(("tool", "method"), WITH_HALOS)
def test_no_seam_shows_where_two_blocks_meet(tool, method, beam, chunk_counts):
    """The pixels along the border are compared with the same pixels in the middle of one block.

    A few may differ, since these methods reach further than any halo. Far more must differ if the image is cut there.
    """
    on_blocks = OnBlocks(tool, method, beam)
    side = on_blocks.side
    chunk_counts.clear()
    across = on_blocks.result()
    inside = on_blocks.result(slice(side // 2, None))[..., side // 2 - 2 : side // 2 + 2]
    assert chunk_counts == [2, 1]
    cut = np.concatenate([on_blocks.result(slice(side)), on_blocks.result(slice(side, None))], 2)
    with_halo, without = ((found[..., side - 2 : side + 2] != inside).any(0).mean() for found in (across, cut))
    assert with_halo < min(0.01, without / 4)


@pytest.mark.parametrize(("tool", "method"), WITH_HALOS)
def test_on_blocks_neither_extent_nor_scheduler_nor_tile_size_changes_a_pixel(tool, method, beam, chunk_counts):
    on_blocks = OnBlocks(tool, method, beam)
    whole, side = on_blocks.result(), on_blocks.side
    for left, right, blocks in ((side - 34, side + 37, 2), (side + 1, side + 80, 1)):
        (west, north), (east, south) = PLACE @ (left, 37), PLACE @ (right, 150)
        part = on_blocks.result(extent=(west, east, south, north), scheduler="synchronous", tile_size=50)
        assert chunk_counts[-1] == blocks
        np.testing.assert_array_equal(part, whole[:, 37:150, left:right])


@pytest.mark.parametrize("tool", ["match_library", "unmix_pigments", "map_concentration"])
def test_tile_size_does_not_reach_the_rounding_of_the_paint_tools(tool, beam, chunk_counts):
    """They keep to blocks because BLAS rounds a pixel by its place in the array, which can tip a choice of paints."""
    on_blocks = OnBlocks(tool, None, beam)
    np.testing.assert_array_equal(on_blocks.result(tile_size=106, scheduler="synchronous"), on_blocks.result())
    assert chunk_counts[-2:] == [2, 2]

"""A tool that is given another tool's input names that tool."""

import danqing
import pytest
from danqing.processing.framework.catalogue import all_tools
from paints import BANDS, PIGMENTS, mural, spectra, table
from scenes import refused

PAIRS = [
    ("segment_painting", {"input": "cube"}, "classify_pigments"),
    ("segment_painting", {"input": "classes"}, "vectorise"),
    ("segment_painting", {"input": "drawing.dxf"}, "export_cad"),
    ("segment_painting", {"input": "beam.danqing"}, "apply_model"),
    ("trace_lines", {"input": "classes", "output": "o.gpkg"}, "vectorise"),
    ("classify_pigments", {"input": "classes", "samples": "samples"}, "vectorise"),
    ("map_weathering", {"input": "classes", "samples": "samples"}, "vectorise"),
    ("match_library", {"input": "photo", "library": "library.csv"}, "segment_painting"),
    ("match_library", {"input": "cube", "library": "cube"}, "build_library"),
    ("true_colour", {"input": "photo"}, "reconstruct_reflectance"),
    ("vectorise", {"input": "photo", "output": "o.gpkg"}, "segment_painting"),
    ("vectorise", {"input": "cube", "output": "o.gpkg"}, "classify_pigments"),
    ("vectorise", {"input": "polygons.shp", "output": "o.dxf"}, "export_cad"),
    ("export_cad", {"input": "classes", "output": "o.dxf"}, "vectorise"),
    ("measure_condition", {"input": "photo", "output": "o.csv"}, "map_damage"),
]


@pytest.mark.parametrize(("tool", "values", "right"), PAIRS)
def test_the_right_tool_is_named(small, tool, values, right):
    table("library.csv", spectra(BANDS), BANDS, name=PIGMENTS)
    files = {"photo": small.photo, "samples": small.samples, "classes": small.results["output"], "cube": mural(1)[0]}
    given = {name: files.get(value, value) for name, value in values.items()}
    refused(getattr(danqing, tool), f"'{all_tools()[right].label}'", **{"output": "o.tif"} | given)


def test_pigments_in_a_photograph_are_mapped_with_a_note(small):
    results = danqing.classify_pigments(input=small.photo, samples=small.samples, method="mdc", output="o.tif")
    assert any("'Segment a painting'" in note for note in results["notes"])

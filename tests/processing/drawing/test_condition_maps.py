"""Damage drawn with the symbols of a legend, in every format."""

import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pypdf
import pytest
import shapely
from danqing.processing.drawing import hatching
from danqing.processing.framework.command import main
from danqing.processing.vector.legend import Symbol
from danqing.processing.vector.patterns import PATTERNS
from ezdxf.render.hatching import hatch_entity
from pdfs import drawn_lines
from rasterio import Affine
from scenes import ROOT, write_raster
from shapely import LineString, Point, box

SVG = "{http://www.w3.org/2000/svg}"
WALL = [
    ("空鼓", None, box(0, 0, 1, 0.6)),
    ("flaking", "slight", box(0.2, 0.1, 0.5, 0.4)),
    ("起甲", "severe", box(0.8, 0.3, 1.2, 0.8)),
    ("plaster loss", None, box(1.3, 0, 1.8, 0.5)),
    ("crack", None, LineString([(0, 0.9), (1, 0.9)])),
    ("animal damage", None, Point(1.5, 0.8)),
    ("sound", None, box(0, 0, 2, 1)),
]


def layer(rows=WALL):
    return gpd.GeoDataFrame(rows, columns=["name", "severity", "geometry"], crs=32650)


def export(output, rows=WALL, **values):
    return danqing.export_cad(**{"input": layer(rows), "legend": "mural", "output": output, "scale": 10} | values)


def write_photograph(path):
    write_raster(path, np.full((3, 100, 200), 60, np.uint8), "EPSG:32650", Affine(0.01, 0, 0, 0, -0.01, 1))


def hatched(hatch):
    return shapely.multilinestrings([[start.vec2, end.vec2] for start, end in hatch_entity(hatch, jiggle_origin=False)])


@pytest.mark.parametrize("name", [name for name in PATTERNS if name not in ("none", "solid", "band")])
def test_a_cad_hatch_draws_the_strokes_of_the_pdf(name):
    Path("own.csv").write_text(f"name,pattern,spacing,size\nwax,{name},4,1.7\n")
    export("a.dxf", [("wax", None, box(0, 0, 0.131, 0.113))], legend="own.csv", units="mm", layouts=False)
    (hatch,) = ezdxf.readfile("a.dxf").query('HATCH[layer=="wax_HATCH"]')
    strokes = hatching.strokes(Symbol(pattern=name, spacing=4, size=1.7), np.array([0, 0, 13.1, 11.3]))
    wanted, inner = (
        shapely.multilinestrings([LineString(10 * np.c_[s.real, s.imag]) for s in strokes]),
        box(3, 3, 127, 109),
    )
    drawn = hatched(hatch)
    assert (drawn & inner).length > 30
    assert wanted.buffer(0.05).covers(drawn & inner) and drawn.buffer(0.05).covers(wanted & inner)


@pytest.mark.parametrize("scale", [5, 20])
def test_symbols_keep_their_size_on_paper(scale):
    export("a.pdf", WALL[:1], scale=scale)
    lines = drawn_lines(pypdf.PdfReader("a.pdf").pages[0])
    (pattern,) = [line for line in lines if line.weight == pytest.approx(0.25)]
    assert np.diff(pattern.points[::2, 1]) == pytest.approx(3, abs=0.011)
    assert len(pattern.points) / 2 == pytest.approx(600 / scale / 3, abs=1)


def test_a_dxf_has_a_layer_for_each_kind_and_severity():
    export("a.dxf", units="mm")
    document = ezdxf.readfile("a.dxf")
    assert not document.audit().errors and all(own.is_on() for own in document.layers)
    weights = [document.layers.get(f"flaking ({grade})_HATCH").dxf.lineweight for grade in ("slight", "severe")]
    assert weights == [15, 40] and "sound" not in document.layers
    space = document.modelspace()
    assert not [hatch for hatch in space.query("HATCH") if hatch.dxf.solid_fill], "nothing hides what is under it"
    ticks = space.query('LINE[layer=="crack_HATCH"]')
    assert [tick.dxf.start.distance(tick.dxf.end) for tick in ticks] == pytest.approx([20] * 20)
    (band,) = space.query('HATCH[layer=="plaster loss_HATCH"]')
    assert hatched(band).distance(Point(1550, 250)) == pytest.approx(220, abs=2)


def test_the_legend_of_a_sheet_counts_overlaps_once():
    export("a.pdf", [("soot", None, box(0, 0, 2, 1)), ("烟熏", None, box(1, 0, 3, 1))], scale=None)
    text = pypdf.PdfReader("a.pdf").pages[0].extract_text()
    assert "3 m²" in text and text.count("soot") == 1


def test_an_svg_has_the_patterns_and_a_legend():
    export("a.svg", [*WALL, ("<b>&", None, box(0, 0, 0.1, 0.1))])
    picture = ElementTree.parse("a.svg").getroot()
    tiles = {tile.get("id"): float(tile.get("width")) for tile in picture.iter(f"{SVG}pattern")}
    assert len(tiles) == 5 and {30, 45} < set(tiles.values())
    assert {group.get("fill")[5:-1] for group in picture.iter() if group.get("fill", "").startswith("url")} == set(
        tiles
    )
    assert {"空鼓", "flaking (severe)", "<b>&"} < {text.text for text in picture.iter(f"{SVG}text")}


def test_a_layer_keeps_its_features_and_its_symbols_for_the_next_drawing():
    export("a.gpkg", WALL[:4])
    layers = {own.get("class") for own in ElementTree.parse("a.qml").iter("layer")}
    assert {"LinePatternFill", "PointPatternFill", "GeometryGenerator"} < layers and "SimpleFill" not in layers
    written = gpd.read_file("a.gpkg")
    assert written.geom_equals(layer(WALL[:4])).all() and written["severity"][2] == "severe"
    assert danqing.export_cad(input="a.gpkg", output="a.dxf")["notes"] == []
    assert ezdxf.readfile("a.dxf").query('HATCH[layer=="空鼓_HATCH"]')[0].dxf.pattern_name == "DANQING_HORIZONTAL"


def test_overlapping_classes_get_patterns_without_a_legend():
    assert "Classes overlap" in export("a.dxf", WALL[:3], legend=None)["notes"][0]
    hatches = ezdxf.readfile("a.dxf").modelspace().query("HATCH")
    assert len({hatch.dxf.pattern_name for hatch in hatches} - {"SOLID"}) == 3


def test_added_cracks_get_their_symbol_and_painted_lines_do_not():
    lines = layer([("裂隙", "severe", WALL[4][2]), ("ink", None, LineString([(0, 0), (1, 0.6)]))])
    export("a.dxf", WALL[:3], lines=lines)
    assert {tick.dxf.layer for tick in ezdxf.readfile("a.dxf").modelspace().query("LINE")} - {"LEGEND"} == {
        "裂隙 (severe)_HATCH"
    }


def test_another_scale_of_severity_is_not_guessed_at():
    notes = export("a.dxf", [("soot", grade, box(grade, 0, grade + 1, 1)) for grade in (1, 3, 5)], scale=None)["notes"]
    assert "severities too: 5" in notes[0]
    layers = ezdxf.readfile("a.dxf").layers
    assert len({layers.get(f"soot ({grade})_HATCH").dxf.lineweight for grade in (1, 3, 5)}) == 1


@pytest.mark.parametrize(("whole", "width"), [(False, 90), (True, 200)])
def test_the_photograph_shows_between_the_patches(whole, width):
    write_photograph("photo.tif")
    rows = [("soot", None, box(0.1, 0.1, 0.2, 0.2)), ("soot", None, box(0.9, 0.7, 1, 0.8))]
    export("a.pdf", rows, underlay="photo.tif", whole_underlay=whole)
    (photo,) = pypdf.PdfReader("a.pdf").pages[0].images
    assert photo.image.width == pytest.approx(width, abs=2) and np.median(photo.image) < 70


@pytest.mark.parametrize("output", ["a.pdf", "a.dxf", "a.svg"])
def test_a_sound_wall_has_a_sheet_too(output):
    export(output, WALL[-1:])
    assert Path(output).stat().st_size > 300


@pytest.mark.parametrize("page", ["legends", "quantities"])
def test_the_commands_of_the_manual(page):
    write_photograph("wall.tif")
    Path("results").mkdir()
    files = {"damage": WALL[:4], "cracks": WALL[4:5], "bays": WALL[-1:], "results/east": WALL[:4]}
    for name, rows in files.items():
        layer(rows).to_file(f"{name}.gpkg")
    commands = re.findall(r"^danqing (.+)", (ROOT / "docs" / f"{page}.md").read_text("utf-8"), re.MULTILINE)
    assert commands and [main(shlex.split(command)) for command in commands] == [0] * len(commands)

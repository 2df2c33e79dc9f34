"""The sheet, as a PDF and as the layouts of a DXF."""

import io
from itertools import combinations
from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import pypdf
import pytest
import shapely
from danqing.processing.drawing import pdf_font
from danqing.processing.drawing.drawing import Drawing
from danqing.processing.drawing.dxf_sheet import remove_sheets
from danqing.processing.drawing.marks import Text, text_width
from danqing.processing.drawing.sheet import compose
from danqing.processing.framework.options import DrawingOptions
from danqing.processing.georeferencing.scale import Scale
from danqing.processing.vector.legend import Entry
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.t2CharStringPen import T2CharStringPen
from fontTools.ttLib import TTFont
from hypothesis import given, settings
from hypothesis import strategies as st
from pdfs import drawn_lines
from scenes import on_map, refused, write_layer


def beam(length=9.0, height=0.4):
    xs = np.linspace(573200, 573200 + length, 4)
    return write_layer("p.gpkg", shapely.box(xs[:-1], 2781900, xs[1:], 2781900 + height), name=["红", "green", "红"])


def sheet_texts(layout):
    return [text.dxf.text for text in layout.query("TEXT")]


def install_font(monkeypatch, letters, embedding=0):
    """The computer's only fonts are a broken one, and one with cubic outlines in which each letter is a leaf."""
    pen = T2CharStringPen(1000, None)
    pen.moveTo((100, 0))
    pen.curveTo((500, 0), (900, 400), (900, 800))
    pen.closePath()
    builder = FontBuilder(1000, isTTF=False)
    builder.setupGlyphOrder([".notdef", "leaf"])
    builder.setupCharacterMap(dict.fromkeys(map(ord, letters), "leaf"))
    builder.setupCFF("Leaf", {}, {name: pen.getCharString() for name in (".notdef", "leaf")}, {})
    builder.setupHorizontalMetrics(dict.fromkeys((".notdef", "leaf"), (1000, 100)))
    builder.setupHorizontalHeader()
    builder.setupOS2(fsType=embedding)
    builder.save("leaf.otf")
    Path("broken.ttf").write_text("no font")
    monkeypatch.setattr(pdf_font, "system_fonts", lambda: [Path("broken.ttf"), Path("leaf.otf")])


def test_the_chinese_font_is_embedded(monkeypatch):
    install_font(monkeypatch, "红彩画")
    results = danqing.export_cad(input=beam(1), output="d.pdf", title="彩画 A")
    (page,) = pypdf.PdfReader("d.pdf").pages
    (font,) = page["/Resources"]["/Font"].values()
    glyphs = TTFont(io.BytesIO(font["/FontDescriptor"]["/FontFile2"].get_data()))["glyf"]
    assert results["notes"] == [] and "彩画 A" in page.extract_text()
    drawn = [glyphs[name] for name in glyphs.glyphOrder if glyphs[name].numberOfContours]
    assert [(glyph.xMax, glyph.yMax) for glyph in drawn].count((900, 800)) == 3


def test_letters_that_no_font_may_give_are_told_of(monkeypatch):
    install_font(monkeypatch, "红", embedding=2)
    (note,) = danqing.export_cad(input=beam(1), output="d.pdf")["notes"]
    assert "has the letters 红" in note and "红" in pypdf.PdfReader("d.pdf").pages[0].extract_text()


@pytest.mark.parametrize("units", ["m", "mm"])
def test_a_long_beam_is_on_the_same_sheets_in_both_formats(units):
    for name in ("d.pdf", "d.dxf"):
        danqing.export_cad(input=beam(), output=name, units=units)
    pages, document = pypdf.PdfReader("d.pdf").pages, ezdxf.readfile("d.dxf")
    layouts = [document.layouts.get(f"Sheet {number}") for number in (1, 2, 3)]
    assert (len(pages), document.audit().errors) == (3, [])
    metre, spans = {"m": 1, "mm": 1000}[units], []
    for page, layout in zip(pages, layouts, strict=True):
        assert " ".join(sheet_texts(layout)).split() == page.extract_text().split()
        views = sorted({line.view for line in drawn_lines(page)}, key=lambda view: -view[1])
        for view, viewport in zip(views, layout.viewports()[1:], strict=True):
            assert np.ravel(
                [corner.vec2 for corner in map(ezdxf.math.Vec3, viewport.clipping_rect())]
            ) == pytest.approx(view, abs=0.01)
            assert viewport.dxf.view_height / metre / (viewport.dxf.height / 1000) == pytest.approx(5)
            west, south, east, north = np.array(viewport.get_modelspace_limits()) / metre
            assert (south + north) / 2 == pytest.approx(2781900.2, abs=1e-6)
            spans.append((west - 573200, east - 573200))
    assert np.ravel(spans).clip(0, 9) == pytest.approx(np.arange(0, 9.1, 1.8).repeat(2)[1:-1], abs=1e-6)
    assert {"Joins part 3, sheet 2", "Key: 9000 × 400 overall", "1 of 3", "1800", "400"} <= set(sheet_texts(layouts[0]))
    assert gpd.read_file("d.dxf", where="Layer = 'SHEET'").empty  # GIS sees only the model.
    remove_sheets(document)
    assert document.layouts.names() == ["Model", "Layout1"]
    danqing.export_cad(input="p.gpkg", output="d.dxf", layouts=False)
    assert ezdxf.readfile("d.dxf").layouts.names() == ["Model", "Layout1"]


def test_the_title_block_keeps_the_users_text(monkeypatch):
    monkeypatch.setenv("DANQING_LANGUAGE", "zh_CN")
    fields = {"project": "(a\\b) {c}", "drawing_number": "02.00", "drawn_by": "<b>x</b>\n y", "date": "二〇二七年"}
    for name in ("d.pdf", "d.dxf"):
        danqing.export_cad(input=beam(1), output=name, organisation="100%%d", **fields)
    texts, page = sheet_texts(ezdxf.readfile("d.dxf").layouts.get("第 1 张")), pypdf.PdfReader("d.pdf").pages[0]
    for text in ("(a\\b) {c}", "02.00", "<b>x</b> y", "二〇二七年", "图名", "比例", "审核", "第1张 共1张"):
        assert text in texts and text in page.extract_text()
    assert "100%%%%%%d" in texts and "100%%d" in page.extract_text()


def test_a_class_tool_draws_over_its_own_photograph(small):
    mask = write_layer("m.gpkg", on_map([shapely.Polygon([(0, 0), (420, 0), (0, 240)])]))
    values = {"model": small.results["model"], "input": small.photo, "output": "c.tif", "mask": mask}
    danqing.apply_model(**values, sheet="d.pdf", dxf="d.dxf", polygons="p.gpkg", style="photograph")
    (page,) = pypdf.PdfReader("d.pdf").pages
    (photo,) = (np.array(found.image) for found in page.images)
    assert np.abs(photo[:100, :200] - small.rgb[:, :100, :200].transpose(1, 2, 0).astype(int)).mean() < 6
    assert photo[160:, 260:].min() > 245
    assert Path("d_photo.jpg").exists() and not ezdxf.readfile("d.dxf").modelspace().query("HATCH")
    assert set(gpd.read_file("p.gpkg").geom_type) == {"Polygon"}
    refused(danqing.apply_model, "100 is the most", **values, sheet="e.pdf", scale=0.01, paper="a4")
    refused(danqing.export_cad, "Give it as 'underlay'", input="p.gpkg", output="e.pdf", style="photograph")
    danqing.export_cad(input="p.gpkg", output="e.pdf", underlay=small.photo)
    assert len(pypdf.PdfReader("e.pdf").pages[0].images) == 1


@settings(max_examples=25)
@given(
    st.floats(-2.5, 2),
    st.floats(-2.5, 2),
    st.sampled_from([1, 9, 40, 150]),
    st.sampled_from([None, "a4", "a3", "a1"]),
    st.sampled_from([None, 0.5, 2]),
    st.sampled_from(["m", "px"]),
)
def test_all_of_a_drawing_is_shown_once_and_inside_the_frame(x, y, classes, paper, paper_metres, unit):
    width, height = 10**x, 10**y
    xs = np.linspace(0, width, classes + 1)
    legend = [Entry(code, "名称" * (code % 12) + str(code), "#808080") for code in range(classes)]
    drawing = Drawing(shapely.box(xs[:-1], 0, xs[1:], height), np.arange(classes), legend, None, Scale(1, 1, unit))
    values = {parameter.name: parameter.default for parameter in DrawingOptions.declared()}
    scale = paper_metres and max(width, height) / min(paper_metres, 0.8 if paper == "a4" else 2)
    sheets = compose(drawing, DrawingOptions(**values | {"paper": paper, "scale": scale}), "a long title " * 9)
    frame = shapely.box(25, 5, sheets.size[0] - 5, sheets.size[1] - 5)
    whole, shown, said = shapely.box(0, 0, width * sheets.per_unit, height * sheets.per_unit), [], ""
    for sheet in sheets.sheets:
        texts = [mark for mark in sheet.marks if isinstance(mark, Text)]
        views = [shapely.box(*view.box) for view in sheet.views]
        assert not any(a.intersects(b) for a, b in combinations(views, 2))
        assert shapely.covers(frame, views).all()
        assert [text for text in texts if not frame.covers(lettered_area(text))] == []
        shown += [whole & shapely.box(*(np.array(view.box) - np.tile(view.origin, 2))) for view in sheet.views]
        said += "".join(text.text for text in texts)
    assert [shapely.area(shown).sum(), shapely.union_all(shown).area] == pytest.approx([whole.area] * 2)
    assert all(entry.name in said for entry in legend)


def lettered_area(text):
    length = text.size * text_width(text.text)
    start = -length * {"left": 0, "centre": 0.5, "right": 1}[text.anchor]
    box = (-text.size, start, 0, start + length) if text.upwards else (start, 0, start + length, 0.9 * text.size)
    return shapely.box(*np.add(box, (text.x, text.y) * 2))

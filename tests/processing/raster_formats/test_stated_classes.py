"""Names and colours that other programs give to classes."""

import os
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pandas as pd
import pyogrio
import pytest
import rasterio.shutil
from cubes import write_envi
from scenes import write_raster

CODES = np.arange(3, dtype="u1").repeat(10)[None].repeat(20, 0)
NAMES, COLOURS = ["地仗层", "朱砂", "石绿"], ["#000000", "#ff0000", "#00804d"]
RGB = np.array([list(bytes.fromhex(colour[1:])) for colour in COLOURS])


def classes_of(source):
    danqing.vectorise(input=source, output="v.gpkg")
    polygons = gpd.read_file("v.gpkg").sort_values("class")
    return polygons["name"].tolist(), polygons["colour"].tolist()


def write_beside(band, encoding="utf-8"):
    write_raster("c.tif", CODES)
    text = f'<PAMDataset><PAMRasterBand band="1">{band}</PAMRasterBand></PAMDataset>'
    Path("c.tif.aux.xml").write_text(text, encoding)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_envi_class_names_outlive_rectifying(encoding):
    header = f"file type = ENVI Classification\nclass names = {{\n{', '.join(NAMES)}}}\n"
    header += f"class lookup = {{{', '.join(map(str, RGB.ravel()))}}}"
    write_envi("c", CODES[None], header, dtype="<i2", encoding=encoding)
    assert classes_of("c.hdr") == (NAMES, COLOURS)
    danqing.rectify(input="c.raw", corners="0,0 30,0 30,20 0,20", width=3, height=2, output="r.tif")
    assert classes_of("r.tif") == (NAMES, COLOURS)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_gdal_category_names(encoding):
    write_beside(
        f"<CategoryNames>{''.join(f'<Category>{name}</Category>' for name in NAMES)}</CategoryNames>", encoding
    )
    assert classes_of("c.tif")[0] == NAMES


def test_an_attribute_table_beside_a_tiff_and_in_an_erdas_file():
    fields = [("Value", 0, 5), ("Class_Names", 2, 2), ("Red", 0, 6), ("Green", 0, 7), ("Blue", 0, 8)]
    table = "".join(
        f'<FieldDefn index="{i}"><Name>{name}</Name><Type>{kind}</Type><Usage>{usage}</Usage></FieldDefn>'
        for i, (name, kind, usage) in enumerate(fields)
    )
    for code, name in enumerate(NAMES):
        table += f'<Row index="{code}">{"".join(f"<F>{cell}</F>" for cell in (code, name, *RGB[code]))}</Row>'
    write_beside(f"<GDALRasterAttributeTable>{table}</GDALRasterAttributeTable>")
    rasterio.shutil.copy("c.tif", "c.img", driver="HFA")
    assert classes_of("c.tif") == classes_of("c.img") == (NAMES, COLOURS)


@pytest.mark.parametrize("encoding", ["utf-8", "gbk"])
def test_an_arcgis_table(encoding):
    write_raster("c.tif", CODES)
    table = pd.DataFrame({"Value": range(3), "Count": 200, "Class_name": NAMES})
    table[["Red", "Green", "Blue"]] = RGB
    pyogrio.write_dataframe(table[::-1], "c.tif.vat.dbf", encoding=encoding)
    assert classes_of("c.tif") == (NAMES, COLOURS)


def test_a_style_saved_in_qgis():
    entries = (f'<paletteEntry value="{i}" label="{NAMES[i]}" color="{COLOURS[i]}"/>' for i in range(3))
    style = f"<!DOCTYPE qgis PUBLIC 'http://mrcc.com/qgis.dtd' 'SYSTEM'><qgis>{''.join(entries)}</qgis>"
    write_raster("c.tif", CODES.astype("f4"))
    Path("c.qml").write_text(style, "utf-8")
    assert classes_of("c.tif") == (NAMES, COLOURS)
    danqing.rectify(input="c.tif", corners="0,0 30,0 30,20 0,20", width=3, height=2, output="r.tif")
    Path("r.qml").write_text(style.replace("朱砂", "银朱"), "utf-8")
    assert classes_of("r.tif")[0][1] == "银朱"
    os.utime("r.qml", (0, 0))  # Left over from an earlier map.
    assert classes_of("r.tif")[0] == NAMES

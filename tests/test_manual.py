"""The manual: its commands run as they are printed, its links lead somewhere, and its two languages agree."""

import re
import shlex
import shutil
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import pytest
from brushwork import files_of_the_manual, files_of_the_page_on_cracks
from cubes import NM, grotto, write_cube
from danqing.algorithms.demo_beam import PAINTS
from danqing.processing.framework.command import main
from paints import BANDS, PIGMENTS, board, ladder, mural, spectra, table
from PIL import Image
from scenes import ROOT, write_raster


def beams():
    danqing.demo_beam(output="beam.tif", samples="samples.gpkg", length=0.5)
    danqing.segment_painting(input="beam.tif", samples="samples.gpkg", output="classes.tif", polygons="polygons.gpkg")
    Path("photos").mkdir()
    shutil.copy("beam.tif", "photos")
    with Image.open("beam.tif") as beam:
        beam.resize((600, 400)).save("photo.jpg")
    Path("wall.points").write_text("mapX,mapY,sourceX,sourceY\n5,1,0,0\n6,1,0.5,0\n6,2,0.5,0.4\n5,2,0,0.4\n")


def clicked():
    danqing.demo_beam(output="beam.tif", samples="samples.gpkg", length=0.5)
    samples = gpd.read_file("samples.gpkg")
    for name in ("clicks.gpkg", "points.gpkg"):
        samples[samples["name"] == "paint loss"].head(1).to_file(name)


def stone():
    cube, _, spots = grotto(1, (160, 200))
    Path(spots).rename("spots.gpkg")
    for folder, values in (("bands", 3000 * cube.clip(0)), ("white", np.full_like(cube, 3000))):
        Path(folder).mkdir()
        for nm, band in zip(NM[::3], values[::3], strict=True):
            write_raster(f"{folder}/{nm}nm.tif", band.astype("uint16"))
    write_cube("2021.tif", cube)
    write_cube("2027.tif", 0.9 * cube)


def paint():
    cube, _, spots = mural(1)
    Path(cube).rename("mural.tif")
    Path(spots).rename("pigments.gpkg")
    board()
    ladder("ladder.csv", 11, 2, 1)
    table("library.csv", spectra(BANDS), BANDS, name=PIGMENTS)


PAGES = {
    "beams": beams,
    "workbench": clicked,
    "outlines": beams,
    "lines": files_of_the_manual,
    "damage": beams,
    "cracks": files_of_the_page_on_cracks,
    "rectify": beams,
    "sheets": beams,
    "surveys": beams,
    "weathering": stone,
    "change": stone,
    "pigments": paint,
    "concentration": paint,
}
DOCS = ROOT / "docs"
ENGLISH = {ROOT / "README.zh.md": ROOT / "README.md"} | {page: DOCS / page.name for page in DOCS.glob("zh/*.md")}
"""The English page of each Chinese one."""


def commands_of(page, programs="danqing"):
    return re.findall(rf"^(?:{programs}) (.+)", page.read_text("utf-8"), re.MULTILINE)


def run_commands_of(page):
    commands = commands_of(page)
    assert commands
    for command in commands:
        assert main(shlex.split(command)) == 0, command
        assert all(Path(name).exists() for name in re.findall(r"--output (\S+)", command)), command


def links_of(page):
    """The file and the anchor of each link and picture."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8"))
    return [((page.parent / name).resolve() if name else page, anchor) for name, anchor in found]


def files_linked_from(*pages):
    return {target for page in pages for target, _ in links_of(page)}


def anchors_of(page):
    headings = re.findall(r"^#+ (.+)", page.read_text("utf-8"), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page(page, no_weights):
    PAGES[page]()
    run_commands_of(DOCS / f"{page}.md")


def test_the_commands_of_the_page_that_needs_a_network():
    clicked()
    run_commands_of(DOCS / "objects.md")


def test_the_demo_makes_its_three_sheets_from_nothing(no_weights):
    run_commands_of(ROOT / "README.md")
    assert {sheet.stem for sheet in Path().glob("*.pdf")} == {"colour", "lines", "condition"}
    assert set(gpd.read_file("paints.gpkg")["name"]) >= set(PAINTS)
    assert gpd.read_file("ink.gpkg").length.sum() > 2  # In metres: the ink around the petals alone is longer.


def test_every_link_and_picture_leads_somewhere():
    pages = *ROOT.glob("*.md"), *DOCS.rglob("*.md")
    broken = [
        (str(page.relative_to(ROOT)), target.name, anchor)
        for page in pages
        for target, anchor in links_of(page)
        if not target.exists() or (anchor and anchor not in anchors_of(target))
    ]
    assert not broken


def test_every_page_is_in_its_readme_and_every_picture_on_a_page():
    assert not set(DOCS.glob("*.md")) - files_linked_from(ROOT / "README.md")
    assert not set(DOCS.glob("zh/*.md")) - files_linked_from(ROOT / "README.zh.md")
    assert not set(DOCS.rglob("*.png")) - files_linked_from(ROOT / "README.md", *DOCS.rglob("*.md"))


@pytest.mark.parametrize("chinese", sorted(ENGLISH), ids=lambda page: page.stem)
def test_a_chinese_page_has_the_english_commands_and_each_links_to_the_other(chinese):
    english, programs = ENGLISH[chinese], "danqing|qgis_process|pip"
    assert commands_of(chinese, programs) == commands_of(english, programs)
    assert english in files_linked_from(chinese)
    assert chinese in files_linked_from(english)

"""The manual's commands, run as they are printed, on files of the names that they use."""

import re
import shlex
import shutil
from pathlib import Path

import danqing
import numpy as np
import pytest
from brushwork import files_of_the_manual, files_of_the_page_on_cracks
from cubes import NM, grotto, write_cube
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


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_of_a_page(page, no_weights):
    PAGES[page]()
    commands = re.findall(r"^danqing (.+)", (ROOT / "docs" / f"{page}.md").read_text("utf-8"), re.MULTILINE)
    assert commands
    for command in commands:
        assert main(shlex.split(command)) == 0, command
        assert all(Path(name).exists() for name in re.findall(r"--output (\S+)", command)), command


def test_every_link_leads_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            headings = re.findall(r"^#+ (.+)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
            slugs = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
            assert not anchor or anchor in slugs, (page.name, anchor)

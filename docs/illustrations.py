"""Make the manual's pictures of the demo beam: `python dev.py run docs/illustrations.py`. It needs Poppler."""

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
from danqing.algorithms.demo_beam import PAINTS
from danqing.processing.framework.command import main
from PIL import Image, ImageChops, ImageDraw
from skimage.transform import estimate_transform, warp

DOCS = Path(__file__).resolve().parent
WIDTH, HEIGHT = 1200, 400
GAP = 12


def opened(name: str) -> Image.Image:
    """A picture or a class map, in RGB."""
    return Image.open(name).convert("RGB")


def printed(name: str, box: tuple[int, int, int, int] | None = None) -> Image.Image:
    """The first page of a PDF at 100 dots an inch, or the part of it in `box`, without its white margins."""
    subprocess.run(["pdftoppm", "-r", "100", "-png", "-singlefile", name, "page"], check=True)
    page = opened("page.png").crop(box)
    return page.crop(ImageChops.invert(page).getbbox())


def joined(parts: list[Image.Image], *, across: bool) -> Image.Image:
    """The parts side by side at one height, or one above another at one width."""
    if across:
        turned = [part.transpose(Image.Transpose.TRANSPOSE) for part in parts]
        return joined(turned, across=False).transpose(Image.Transpose.TRANSPOSE)
    rows = [np.asarray(narrowed(part, parts[0].width)) for part in parts]
    padded = [np.pad(row, ((0, GAP), (0, 0), (0, 0)), constant_values=255) for row in rows]
    return Image.fromarray(np.concatenate(padded)[:-GAP])


def narrowed(picture: Image.Image, width: int) -> Image.Image:
    """The picture at that width."""
    return picture.resize((width, round(picture.height * width / picture.width)), Image.Resampling.LANCZOS)


def save(name: str, picture: Image.Image, width: int = 900) -> None:
    """With few colours, to keep the repository small."""
    narrowed(picture, width).quantize(200, Image.Quantize.MAXCOVERAGE, kmeans=20).save(DOCS / name, optimize=True)


def marked(picture: Image.Image, places: np.ndarray, colours: list[str], radius: int = 6) -> Image.Image:
    """A copy with a dot at each of the `places` (n, 2), which are columns and rows."""
    copy = picture.copy()
    for place, colour in zip(places, colours, strict=True):
        ImageDraw.Draw(copy).circle(tuple(place), radius, colour, "white", 2)
    return copy


def seen_askew(picture: Image.Image, corners: np.ndarray, shape: tuple[int, int]) -> Image.Image:
    """A view of `shape` in which the picture's corners lie at `corners` (4, 2)."""
    square = np.array([(0, 0), (WIDTH, 0), (WIDTH, HEIGHT), (0, HEIGHT)])
    view = warp(np.asarray(picture), estimate_transform("projective", corners, square), output_shape=shape, cval=0.6)
    return Image.fromarray((255 * view).round().astype(np.uint8))


def demo() -> None:
    """Run the README's commands, and show the three sheets."""
    for command in re.findall(r"^danqing (.+)", (DOCS.parent / "README.md").read_text("utf-8"), re.MULTILINE):
        main(shlex.split(command))
    drawing = 160, 100, 1600, 690
    top = joined([opened("beam.tif"), printed("colour.pdf", drawing), printed("lines.pdf", drawing)], across=False)
    save("demo.png", joined([top, printed("condition.pdf")], across=True), 1300)


def samples_and_damage() -> None:
    """The demo's samples, and the condition map that they give."""
    samples = gpd.read_file("samples.gpkg")
    places = np.c_[1000 * samples.geometry.x, HEIGHT - 1000 * samples.geometry.y]
    beam = opened("beam.tif")
    save("samples.png", marked(beam, places, [f"rgb{PAINTS[name]}" for name in samples["name"]]))
    colours = ["yellow" if name == "paint loss" else "black" for name in samples["name"]]
    drawing = printed("condition.pdf", (160, 100, 1600, 690))
    save("damage.png", joined([marked(beam, places, colours), drawing], across=False))


def rectify() -> None:
    """A slanting photograph with its four corners, and the result."""
    corners = np.array([(70, 50), (1120, 190), (1100, 440), (50, 500)])
    photo = seen_askew(opened("beam.tif"), corners, (550, WIDTH))
    photo.save("askew.png")
    typed = " ".join(f"{x},{y}" for x, y in corners)
    danqing.rectify(input="askew.png", corners=typed, width=1.2, height=0.4, output="square.tif")
    save("rectify.png", joined([marked(photo, corners, ["yellow"] * 4, 12), opened("square.tif")], across=False), 700)


def change() -> None:
    """Two dates, the later with five new losses and in other light, and the changes found."""
    earlier, later = opened("beam.tif"), opened("beam.tif")
    for x, y, radius in ((130, 90, 14), (330, 300, 20), (700, 140, 12), (880, 290, 24), (1050, 190, 10)):
        ImageDraw.Draw(later).regular_polygon((x, y, radius), 7, x, PAINTS["paint loss"])
    corners = np.array([(14, 4), (1190, 16), (1196, 388), (4, 397)])
    light = np.linspace(0.7, 1.05, WIDTH)[:, None] * (1.05, 1, 0.88)
    view = np.asarray(seen_askew(later, corners, (HEIGHT, WIDTH))) * light
    Image.fromarray(view.clip(0, 255).astype(np.uint8)).save("later.png")
    earlier.save("earlier.png")
    danqing.map_change(input="later.png", reference="earlier.png", output="change.tif")
    changed = Image.fromarray(np.asarray(Image.open("change.tif")) == 1)
    pale = Image.blend(earlier, Image.new("RGB", earlier.size, "white"), 0.7)
    pale.paste("red", mask=changed)
    save("change.png", joined([earlier, opened("later.png"), pale], across=False), 600)


def surveys() -> None:
    """Three beams that one model maps in a batch."""
    Path("photos").mkdir()
    for seed in (1, 2, 3):
        danqing.demo_beam(output=f"photos/{seed}.tif", length=0.4 + 0.2 * seed, seed=seed)
    danqing.segment_painting(input="beam.tif", samples="samples.gpkg", output="classes.tif", model="beam.danqing")
    danqing.batch(tool="apply_model", input="photos", model="beam.danqing", output="results")
    folders = "photos", "results"
    rows = [joined([opened(f"{folder}/{seed}.tif") for seed in (1, 2, 3)], across=True) for folder in folders]
    save("surveys.png", joined(rows, across=False))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        os.environ.update(DANQING_LANGUAGE="en", DANQING_WEIGHTS=str(Path(scratch, "no weights")))
        for draw in (demo, samples_and_damage, rectify, change, surveys):
            draw()

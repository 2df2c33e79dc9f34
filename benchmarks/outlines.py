"""Fidelity and speed of `vectorise` beside topojson and mapshaper. Needs GNU time, and npx for mapshaper.

Usage: outlines.py [fidelity] [free_curves] [regularised] [speed]
"""

import sys
from pathlib import Path

import danqing
import ezdxf
import geopandas as gpd
import numpy as np
import rasterio
import shapely
from bench import DANQING, WORK, YARDSTICK, heading, row, run_chosen, scene, score, timed
from rasterio import Affine, features
from shapely import affinity

OUT = WORK / "outlines.gpkg"
PEERS = (sys.executable, Path(__file__).with_name("outline_peers.py"))


def write_classes(name: str, labels: np.ndarray) -> Path:
    """A class raster of millimetre pixels, in a folder of its own."""
    (folder := WORK / name).mkdir(parents=True, exist_ok=True)
    place = Affine(0.001, 0, 0, 0, -0.001, 0)
    with rasterio.open(
        folder / "truth.tif", "w", "GTiff", *labels.shape[::-1], 1, "EPSG:4543", place, "uint8", tiled=True
    ) as target:
        target.write(labels, 1)
    return folder


def motifs(name: str, seed: int = 7) -> Path:
    """A sheet of `clouds` (free curves, with no true arc) or of `frets` (polygons, some only a few pixels across)."""
    rng, turn, shapes = np.random.default_rng(seed), np.linspace(0, 2 * np.pi, 900, endpoint=False), []
    for centre in np.indices((8, 8)).reshape(2, -1).T * 160 + 80 + rng.random((64, 2)):
        if name == "clouds":
            radius = rng.uniform(12, 55) * (
                1 + rng.uniform(0.05, 0.25) * np.sin(rng.integers(2, 7) * turn) + 0.08 * np.sin(2 * turn)
            )
            shape = shapely.Polygon(radius[:, None] * np.c_[np.cos(turn), np.sin(turn)])
        else:
            path = np.cumsum([(1, 0), (0, 1), (-2, 0), (0, -2), (3, 0), (0, 3), (-4, 0), (0, -4)], 0) * (
                size := rng.uniform(7, 22)
            )
            shape = shapely.LineString(path).buffer(size / 4, cap_style="square", join_style="mitre")
        shapes.append(affinity.translate(affinity.rotate(shape, rng.uniform(0, 360), (0, 0)), *centre))
    folder = write_classes(name, features.rasterize(shapes, (1280, 1280), dtype="uint8"))
    regions = gpd.GeoSeries([shapely.box(0, 0, 1280, 1280) - shapely.union_all(shapes), *shapes]).scale(
        0.001, -0.001, origin=(0, 0)
    )
    gpd.GeoDataFrame({"class": [0] + [1] * 64}, geometry=regions, crs="EPSG:4543").to_file(folder / "truth.gpkg")
    return folder


def tilted(seed: int, *size: int) -> Path:
    """One of the yardstick's beams, turned off the pixel grid."""
    folder = WORK / f"tilted-{seed}-{size}"
    if not (folder / "truth.tif").exists():
        timed(sys.executable, YARDSTICK / "tilted.py", scene(seed, *size), folder)
    return folder


def ours(folder: Path) -> tuple[object, ...]:
    """The command, with its defaults."""
    return *DANQING, "vectorise", f"--input={folder / 'truth.tif'}", f"--output={OUT}"


def scored(folder: Path, *command: object) -> dict[str, float]:
    """The yardstick's scores of a command's polygons."""
    OUT.unlink(missing_ok=True)
    timed(*command)
    return score.outlines(gpd.read_file(OUT).geometry.to_numpy(), folder / "truth.gpkg")


def compare(name: str, folder: Path) -> None:
    """mapshaper gets the distance that suits it best on this scene."""
    source = folder / "truth.tif"
    smoothed = {
        distance: scored(folder, *PEERS, "mapshaper", distance, source, OUT) for distance in (1, 1.5, 2, 3, 4, 6)
    }
    best = min(smoothed, key=lambda distance: smoothed[distance]["mean_px"])
    found = {
        "topojson, 1 px": scored(folder, *PEERS, "topojson", 1, source, OUT),
        f"mapshaper, {best} px": smoothed[best],
    }
    found["`vectorise`"] = scored(folder, *ours(folder))
    areas = gpd.read_file(OUT).groupby("class")["area"].sum()
    off = np.abs(areas * 1e6 / np.bincount(score.band(source).ravel())[areas.index] - 1).max()
    danqing.vectorise(input=source, output=WORK / "outlines.dxf")
    rings = ezdxf.readfile(WORK / "outlines.dxf").modelspace().query('LWPOLYLINE SPLINE CIRCLE[layer!="EDGES"]')
    vertices = sum(map(len, rings.query("LWPOLYLINE"))) + len(rings.query("CIRCLE"))
    vertices += sum(len(spline.control_points) for spline in rings.query("SPLINE"))
    for tool, scores in found.items():
        extra = [vertices, f"{100 * off:.3f}%"] if tool == "`vectorise`" else ["", ""]
        row([name, tool, scores["mean_px"], scores["vertices"], "yes" if scores["coverage"] else "no", *extra])


def fidelity() -> None:
    """Against both peers, on a scene of each kind."""
    heading("Scene", "Tool", "Mean error, px", "Vertices", "Valid coverage", "DXF vertices", "Worst class area")
    for name, folder in (("Tilted beam", tilted(1)), ("Clouds", motifs("clouds")), ("Frets", motifs("frets"))):
        compare(name, folder)


def free_curves() -> None:
    """Clouds that no setting was chosen on."""
    heading("Clouds, seed", "mapshaper, px", "Its vertices", "`vectorise`, px", "Its vertices")
    for seed in (21, 22, 23):
        folder = motifs("clouds", seed)
        tried = [scored(folder, *PEERS, "mapshaper", distance, folder / "truth.tif", OUT) for distance in (1, 1.5, 2)]
        both = min(tried, key=lambda scores: scores["mean_px"]), scored(folder, *ours(folder))
        row([seed, *(scores[name] for scores in both for name in ("mean_px", "vertices"))])


def regularised() -> None:
    """The yardstick's ragged beams against their design. No setting was chosen on seeds other than 1."""
    heading("Ragged beam", "Error, px", "Vertices", "Valid coverage", "Departure, px")
    folders = {f"Seed {seed}": scene(seed) for seed in (1, 2, 4, 5)} | {"Seed 3, tilted": tilted(3)}
    for name, folder in folders.items():
        timed(sys.executable, "-B", YARDSTICK / "ragged.py", folder, ragged := WORK / "ragged.tif")
        results = danqing.vectorise(input=ragged, output=OUT, regularise=True)
        scores = score.outlines(gpd.read_file(OUT).geometry.to_numpy(), folder / "truth.gpkg")
        departure = f"{1000 * results['mean_departure']:.2f}, at most {1000 * results['greatest_departure']:.1f}"
        row([name, scores["mean_px"], scores["vertices"], "yes" if scores["coverage"] else "no", departure])


def speed() -> None:
    """Of whole processes."""
    heading("Input", "Tool", "Seconds", "GB")
    large = tilted(2, 6200, 4280)
    for tool, command in (
        ("topojson", (*PEERS, "topojson", 1, large / "truth.tif", OUT)),
        ("`vectorise`", ours(large)),
        ("`vectorise`, regularised", (*ours(large), "--regularise")),
    ):
        row(
            [
                "Tilted beam, 24 MP",
                tool,
                *(f"{figure:.2f}" for figure in timed(*command, repeats=1 if tool == "topojson" else 3)),
            ]
        )
    for side in (100, 317, 634):
        dots = write_classes("dots", np.tile(np.pad(np.ones((4, 4), np.uint8), 2), (side, side)))
        row([f"{side**2:,} holes", "`vectorise`", *(f"{figure:.2f}" for figure in timed(*ours(dots)))])


if __name__ == "__main__":
    run_chosen(fidelity, free_curves, regularised, speed)

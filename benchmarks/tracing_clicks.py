"""What the workbench asks of `trace_lines` and `map_cracks`: a line from two clicks, and the lines of one view.

The parts are following and answering. The even-numbered pictures and the walls of seeds 1 and 2 were used in choosing
the constants, and these were not.
"""

import importlib
import time
import warnings
from pathlib import Path

import danqing
import geopandas as gpd
import numpy as np
import shapely
from bench import DATA, WORK, heading, row, run_chosen
from line_tracing import SEEDS, mirrored, wall
from PIL import Image
from scipy import ndimage
from shapely.ops import substring
from skimage import graph, morphology

yardstick = importlib.import_module("lines")
OUT, VIEW, PHOTO = WORK / "clicked.geojson", WORK / "clicked.gpkg", WORK / "clicked.tif"
warnings.filterwarnings("ignore", "'crs' was not provided")


def _layer(name: str, shapes: list, names: object = "", crs: str | None = None) -> Path:
    path = WORK / f"clicked-{name}.gpkg"
    path.unlink(missing_ok=True)
    gpd.GeoDataFrame({"name": names}, geometry=shapes, index=range(len(shapes)), crs=crs).to_file(path)
    return path


def _followed(tool: str, photo: Path, ends: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Points a pixel apart, from clicks that miss by a pixel or two."""
    guide = _layer("guide", [shapely.LineString(ends + rng.normal(0, 1.5, (2, 2)))])
    getattr(danqing, tool)(input=photo, guides=guide, output=OUT)
    return shapely.get_coordinates(shapely.segmentize(gpd.read_file(OUT).geometry.to_numpy(), 1))


def _tell(name: str, shares: list[float]) -> None:
    row([name, len(shares), f"{np.mean(shares):.1%}", f"{np.mean(np.greater(shares, 0.9)):.0%}"])


def following() -> None:
    """Between two places on a true line, which are 90 to 450 pixels apart along it."""
    heading("Lines", "Pairs of clicks", "Length within 3 px", "Pairs with over 90% of that")
    rng, shares = np.random.default_rng(0), []
    for name, each in (("cracks", 1), ("hairlines", 5)):
        for rgb, true in list(yardstick.crack_pairs(DATA / "labelled" / name))[1::2]:
            Image.fromarray(rgb).save(PHOTO)
            middle, near = morphology.skeletonize(true), ndimage.distance_transform_edt(~true) <= 3
            for start in rng.choice(np.argwhere(middle), each):
                along = graph.MCP_Geometric(np.where(middle, 1.0, -1)).find_costs([start])[0]
                if len(far := np.argwhere((along > 90) & (along < 450))):
                    ends = (np.array([start, rng.choice(far)])[:, ::-1] + 0.5) * (1, -1)
                    xy = np.abs(_followed("map_cracks", PHOTO, ends, rng)).astype(int).clip(0, len(true) - 1)
                    shares.append(near[xy[:, 1], xy[:, 0]].mean())
    _tell("Real cracks", shares)
    shares = []
    for seed in SEEDS[:2]:
        lines = gpd.read_file(wall(seed) / "truth.gpkg").explode().geometry
        for line in lines[lines.length > 110][:20]:
            ends = shapely.get_coordinates(substring(line, 10, line.length - 10))[[0, -1]]
            xy = _followed("trace_lines", wall(seed) / "photo.png", ends, rng)
            shares.append(np.mean(shapely.distance(shapely.points(xy), line) <= 3))
    _tell("Simulated brush lines", shares)


def _seconds(tool: str, **values: object) -> np.ndarray:
    start = np.array([time.perf_counter(), time.process_time()])
    getattr(danqing, tool)(**values)
    return (time.perf_counter(), time.process_time()) - start


def _answers(tool: str, photo: Path, lines: list[shapely.LineString]) -> None:
    """On 100 MP with pixels of a millimetre. Each view is of 1000 by 1000 pixels, and touches four blocks."""

    def tell(name: str, calls: list[dict[str, object]], output: Path = VIEW) -> None:
        times = np.median([_seconds(tool, input=photo, output=output, **values) for values in calls], 0)
        row([tool, name, *(f"{seconds:.2f}" for seconds in times)])

    def on_map(name: str, shapes: list, names: object = "") -> Path:
        return _layer(name, list(shapely.transform(shapes, lambda xy: xy / 1000)), names, "EPSG:4543")

    views = [{"extent": (left, left + 1, -1.5, -0.5)} for left in (8.5, 6.5, 4.5, 2.5, 0.5)]
    guides = [shapely.LineString(shapely.get_coordinates(line)[[0, -1]]) for line in lines]
    guides = [{"guides": on_map(f"guide-{i}", [guide])} for i, guide in enumerate(guides)]
    tell("The first call", guides[:1], OUT)
    tell(f"Two clicks on a line of {np.median(shapely.length(lines[1:])):.0f} px", guides[1:], OUT)
    tell("A new view", views[2:])
    boxes = [shapely.box(600 + 100 * i, -900, 650 + 100 * i, -600) for i in range(3)]
    tell(
        "A correction",
        [{"corrections": on_map(f"erased-{i}", [box], "sound"), **views[-1]} for i, box in enumerate(boxes)],
    )
    places = [line.interpolate(share, normalized=True) for line in lines for share in (0.3, 0.7)]
    sound = list(shapely.points([(700, -100), (100, -800), (900, -500)]))
    names = ["sound"] * len(sound) + ["crack"] * len(places)
    samples = [on_map(f"samples-{i}", (sound + places)[:-i], names[:-i]) for i in (4, 3, 2, 1)]
    tell("The first samples", [{"samples": samples[0], **views[-1]}])
    tell("One more sample", [{"samples": path, **views[-1]} for path in samples[1:]])


def answering() -> None:
    """In a process that has run before. The texture filters stand in for the network if it is not installed."""
    heading("Tool", "Call", "Seconds", "Processor time")
    photo, truth = wall(SEEDS[0]) / "photo.png", gpd.read_file(wall(SEEDS[0]) / "truth.gpkg").explode()
    for tool in ("trace_lines", "map_cracks"):
        getattr(danqing, tool)(input=photo, output=OUT)
        _answers(tool, mirrored(photo, 10_000, 10_000), list(truth.geometry[truth.length > 230][:6]))


if __name__ == "__main__":
    run_chosen(following, answering)

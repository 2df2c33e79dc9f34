"""Running every kind of tool once on a small beam, so that compilation is paid at set-up and not in the first job."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import tifffile
from PIL import Image

from ...algorithms.classification.knn import fit_neighbours
from ...algorithms.registration.optical_flow import optical_flow
from ...algorithms.registration.warp import lattice_of, remap
from ...algorithms.segmentation.object_edges import bilinear, by_colour
from ...algorithms.spectral.support_vector_regression import fit_svr
from ..framework.catalogue import all_tools
from ..framework.feedback import Feedback
from ..framework.messages import tr
from ..framework.processes import Processes
from ..framework.running import run
from ..tables.writing import write_table

Runs = list[tuple[str, dict[str, Any]]]


def _chains(folder: Path) -> tuple[Runs, Runs]:
    """Two lists that share few kernels, so that two cores can compile them side by side."""
    photo, samples, ladder, model = (folder / name for name in ("beam.tif", "s.gpkg", "l.csv", "m.danqing"))
    run(all_tools()["demo_beam"], {"output": photo, "samples": samples, "length": 0.5})
    nm = np.arange(450, 651, 20)
    write_table(
        ladder, ["concentration", *map(str, nm)], ([share, *(0.8 - share * nm / 1000)] for share in (0, 0.5, 1))
    )
    halves = gpd.read_file(samples)  # Classes that colour cannot tell apart, which brings in the context.
    halves.assign(name=halves.geometry.x > halves.geometry.x.median())[["name", "geometry"]].to_file(folder / "h.gpkg")
    halves.iloc[:2].to_file(folder / "g.gpkg")
    with Image.open(photo) as beam:  # Under another light, for which a model must allow.
        Image.fromarray((np.asarray(beam) * (1, 0.9, 0.7)).astype(np.uint8)).save(folder / "cast.png")
    taught = {"samples": folder / "h.gpkg", "output": folder / "h.tif", "model": folder / "h.danqing"}
    first: Runs = [
        ("segment_painting", {"input": photo, "output": folder / "c.tif", "dxf": folder / "c.dxf", "min_area": 9}),
        ("vectorise", {"input": folder / "c.tif", "output": folder / "v.gpkg", "smoothing": 0}),
        ("vectorise", {"input": folder / "c.tif", "output": folder / "v.svg", "min_area": 99}),
        ("vectorise", {"input": folder / "c.tif", "output": folder / "v.dxf", "regularise": True}),
        ("vectorise", {"input": folder / "c.tif", "output": folder / "v.pdf", "scale": 20}),
        ("segment_painting", {"input": photo, **taught}),
        ("apply_model", {"input": folder / "cast.png", "model": taught["model"], "output": folder / "h.tif"}),
        ("assess_accuracy", {"input": folder / "c.tif", "samples": folder / "v.gpkg"}),
        ("map_change", {"input": photo, "reference": photo, "output": folder / "d.tif"}),
    ]
    given = {"input": photo, "output": folder / "x.tif"}
    cube = {**given, "wavelengths": "450,550,650", "reflectance_scale": 255}
    second: Runs = [
        ("superpixels", {**given, "mosaic": folder / "m.tif"}),
        ("rectify", {**given, "corners": "0,0 99,0 99,99 0,99", "width": 1, "height": 1}),
        ("segment_painting", {**given, "samples": samples, "method": "missa_svm"}),
        ("colour_difference", {**given, "reference_lab": "50,0,0"}),
        ("map_weathering", {**given, "samples": samples, "method": "pca_rf"}),
        ("classify_pigments", {**given, "samples": samples, "method": "auto"}),
        ("classify_pigments", {**given, "samples": samples, "method": "sam"}),
        ("principal_components", given),
        ("trace_lines", {"input": photo, "output": folder / "l.gpkg", "dxf": folder / "l.dxf"}),
        ("map_cracks", {"input": photo, "output": folder / "k.gpkg"}),
        ("trace_lines", {"input": photo, "guides": folder / "g.gpkg", "output": folder / "l.gpkg"}),
        ("match_library", {**cube, "library": ladder}),
        ("train_concentration", {"input": ladder, "model": model}),
        ("map_concentration", {"input": ladder, "model": model, "output": folder / "x.csv"}),
        ("unmix_pigments", {**cube, "library": ladder}),
    ]
    for dtype in ("uint16", "float32"):  # Cubes that are stored pixel by pixel have a reader of their own.
        bands = np.random.default_rng(0).uniform(1, 100, (16, 16, 5)).astype(dtype)
        tifffile.imwrite(path := folder / f"{dtype}.tif", bands, photometric="minisblack", planarconfig="contig")
        second.append(("principal_components", {**given, "input": path}))
    return first, second


def warm_up(feedback: Feedback | None = None) -> None:
    """Compile. With no `feedback`, the name of each tool is printed as it is done."""
    processes, done = Processes(), list[str]()
    fit_neighbours(np.eye(7), np.arange(7)).predict(np.eye(7))  # A photograph has too few bands to reach this one.
    remap(np.zeros((1, 2, 2)), np.ones((2, 2), bool), lattice_of((2, 2)), (2, 2), False)  # For lenses and cylinders.
    optical_flow(flat := (np.eye(64, dtype=np.float32), np.ones((64, 64), bool)), flat, levels=2)  # For a relief.
    fit_svr(np.eye(2), np.zeros(2), 1.0, 0.002, 0.001)  # For a colour chart.
    by_colour(np.eye(8) - 0.5, np.zeros((8, 8, 3), np.uint8), 1.0)  # These two are reached only with a network.
    bilinear(np.zeros((3, 2, 2), np.uint8), np.zeros((1, 2)))

    def follow(runs: Runs) -> None:
        for name, values in runs:
            processes.run(name, values)
            done.append(name)
            if feedback:
                feedback.progress(len(done) / sum(map(len, chains)), tr("Preparing fast code for this computer"))
            else:
                print(tr(all_tools()[name].label), flush=True)

    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, ThreadPoolExecutor(2) as pool:
        try:
            list(pool.map(follow, chains := _chains(Path(folder))))
        finally:
            processes.stop()

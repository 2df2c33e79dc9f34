"""One model for a whole survey, from the samples on any of its images."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ..declaration import OUTPUTS, Tool
from ..feedback import Feedback
from ..job import Job
from ..messages import UserError
from ..reading.cube import Cube, open_cube
from ..reading.grid import moved
from ..reading.labels import field_named, read_labels
from ..reading.layers import in_pixels, read_layer
from ..reading.legend import meaning, tidy
from ..reading.picture import Picture, open_picture
from ..running import running
from ..writing.layers import write_scratch_layer
from .sheet import sheet_of, tops_of

MOST_IMAGES, PALETTE_IMAGES = 60, 12


class Placed(NamedTuple):
    """An image's samples: single geometries in its pixels, their features, and how mixed the classes look."""

    image: Path
    parts: Array
    owners: Array
    muddle: float


def _opened(job: Job, image: Path) -> Picture | Cube:
    job.values["input"], before = str(image), job.input
    try:
        return open_cube(job) if "wavelengths" in job.values else open_picture(job)
    finally:
        job.values["input"] = before


def _muddle(job: Job, source: Picture | Cube, parts: Array, labels: Array) -> float:
    """The share of the samples' variance that lies within their classes."""
    some = slice(None, None, len(parts) // 500 + 1)
    columns, rows = np.floor(shapely.get_coordinates(shapely.point_on_surface(parts[some]))).astype(int).T
    values = pd.DataFrame(source.raster.around(job, rows, columns, 1)[0][..., 0, 0].T.astype(float))
    within = (values - values.groupby(labels[some]).transform("mean")).pow(2).sum().sum()
    return float(within / ((values - values.mean()).pow(2).sum().sum() or np.nan))


def _placed(tool: Tool, values: dict[str, Any], layer: gpd.GeoDataFrame, image: Path) -> Placed | None:
    """A broken image has no samples. It is named later, when its turn comes."""
    labels, own = read_labels(layer, values["class_field"], values["samples"])[1], np.ones(len(layer), bool)
    if field := field_named(layer, "image"):
        names = {"", meaning(image.name), meaning(image.stem)}
        own = np.array([meaning(tidy(name).replace("\\", "/").rsplit("/", 1)[-1]) in names for name in layer[field]])
    with suppress(UserError), running(tool, values | {"model": None, "report": None}, Feedback()) as job:
        if own.any():
            parts, owners = in_pixels(layer, (grid := (source := _opened(job, image)).raster.grid), job.samples)
            parts = shapely.intersection(parts, shapely.box(0, 0, grid.width, grid.height))
            if (kept := own[owners] & ~shapely.is_empty(parts)).any():
                return Placed(image, parts[kept], owners[kept], _muddle(job, source, parts[kept], labels[owners[kept]]))
    return None


def _meant(placed: list[Placed]) -> list[Placed]:
    """Photographs with no place, or of different walls, lie on one another. Samples are meant for those they fit."""
    return [
        one
        for one in placed
        if not any(
            one.muddle > 1.5 * other.muddle + 0.01 and np.isin(one.owners, other.owners).mean() > 0.5
            for other in placed
        )
    ]


def _spread(items: Sequence[Any], most: int) -> list[Any]:
    return [items[i] for i in np.unique(np.linspace(0, len(items) - 1, most).round().astype(int))]


def learn(
    batch: Job, tool: Tool, given: dict[str, Any], images: list[Path], model: Path, feedback: Feedback
) -> list[Path]:
    """Write the `model`, and its report beside the results. Gives the images that it learnt from."""
    values = given | {parameter.name: None for parameter in tool.parameters if parameter.kind in OUTPUTS}
    values |= {"input": batch.input, "extent": None, "mask": None, "corrections": None, "scheduler": "threads"}
    values |= {"model": model, "report": batch.output / "model.html"}
    layer, placed = read_layer(values["samples"]) if values["samples"] else None, list[Placed]()
    if layer is not None:
        for number, image in enumerate(images):
            placed += filter(None, [_placed(tool, values, layer, image)])
            batch.advance(number / len(images) / 2)
        if not placed:
            raise UserError(
                "Nothing in {source} falls on any of the images. Check their coordinate systems.",
                source=values["samples"],
            )
        if len(placed := _meant(placed)) > MOST_IMAGES:
            raise UserError(
                "The samples lie on {count} images, and at most 60 can be learnt from. Give each a field 'image'.",
                count=len(placed),
            )
    with running(tool, values, feedback) as job:
        sources = [_opened(job, one.image) for one in placed]
        for image in () if placed else _spread(images, PALETTE_IMAGES):
            with suppress(UserError):
                sources.append(_opened(job, image))
        if not sources:
            _opened(job, images[0])  # Raises the reason.
        if layer is not None:
            moves = (Affine(1, 0, 0, 0, -1, -top) for top in tops_of(sources))
            geometry = np.concatenate([moved(one.parts, move) for one, move in zip(placed, moves, strict=False)])
            table = pd.DataFrame(layer.drop(columns=layer.geometry.name)).iloc[
                np.concatenate([one.owners for one in placed])
            ]
            if lost := len(layer) - table.index.nunique():
                job.note("Features left out because they are outside the raster: {count}.", count=lost)
            job.values["samples"] = write_scratch_layer(job, Path(job.samples.split("|")[0]).stem, table, geometry)
        job.sheet, job.learn_only = sheet_of(job, sources), True
        job.values |= dict.fromkeys(job.values.keys() & {"reflectance_scale", "wavelengths"})
        job.note(
            "The model learnt from: {names}.", names=", ".join(Path(source.raster.name).name for source in sources)
        )
        tool.steps(job)
    return [Path(source.raster.name) for source in sources]

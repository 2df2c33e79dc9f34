"""One model for a whole survey, from the samples on any of its images."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from rasterio import Affine

from ...algorithms.kernel import Array
from ..framework.declaration import OUTPUTS, Tool
from ..framework.feedback import Feedback
from ..framework.job import Job
from ..framework.messages import UserError
from ..framework.running import running
from ..georeferencing.grid import AS_SHOWN, moved
from ..images.cube import Cube, open_cube
from ..images.picture import Picture, open_picture
from ..vector.image_field import on_image, placed_parts, read_parts
from ..vector.labels import read_labels
from ..vector.layers import Note, read_layer, single_parts
from ..vector.legend import Legend, has_own_colours
from ..vector.rasterize import Rasterizer
from ..vector.writing import write_scratch_layer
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


def _placed(
    tool: Tool, values: dict[str, Any], layer: gpd.GeoDataFrame, labels: Array, image: Path, note: Note
) -> Placed | None:
    """A broken image has no samples. It is named later, when its turn comes."""
    own = on_image(layer, image)
    if not own.any():
        return None
    with suppress(UserError), running(tool, values | {"model": None, "report": None}, Feedback()) as job:
        source = _opened(job, image)
        grid = source.raster.grid
        parts, owners = placed_parts(layer, own, grid, job.samples, str(image), note)
        parts = shapely.intersection(parts, shapely.box(0, 0, grid.width, grid.height))
        kept = ~shapely.is_empty(parts)
        if kept.any():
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


def _on_sheet(parts: Sequence[Array], sources: Sequence[Picture | Cube]) -> Array:
    """Each image's geometries, from its own pixels to the sheet's."""
    tops = tops_of(sources)
    return np.concatenate([moved(own, Affine.translation(0, top)) for own, top in zip(parts, tops, strict=False)])


def _settled_table(legend: Legend, labels: Array, coded: bool) -> pd.DataFrame:
    """Each feature's class as the whole layer gave it, in fields that leave no doubt."""
    table = pd.DataFrame(legend, columns=["class", "name", "colour"]).reindex(labels)
    return table[["name", *["class"] * coded, *["colour"] * has_own_colours(legend)]]


def _unmasked(mask: str, source: Picture | Cube) -> Array:
    """The polygons of an image that its mask lets through, which are all of it if the mask is not for this image."""
    grid = source.raster.grid
    whole = np.array([shapely.box(0, 0, grid.width, grid.height)])
    parts = read_parts(mask, grid, source.raster.name, lambda *_, **__: None, in_batch=True)
    return single_parts(shapely.intersection(parts, whole))[0] if len(parts) else whole


def learn(
    batch: Job, tool: Tool, given: dict[str, Any], images: list[Path], model: Path, feedback: Feedback
) -> list[Path]:
    """Write the `model`, and its report beside it. Gives the images that it learnt from."""
    values = given | {parameter.name: None for parameter in tool.parameters if parameter.kind in OUTPUTS}
    values |= {"input": batch.input, "extent": None, "mask": None, "corrections": None, "scheduler": "threads"}
    values |= {"model": model, "report": model.with_name("model.html")}
    layer, placed = read_layer(values["samples"]) if values["samples"] else None, list[Placed]()
    if layer is not None:
        legend, labels, coded = read_labels(layer, values["class_field"], given["samples"])
        for number, image in enumerate(images):
            placed += filter(None, [_placed(tool, values, layer, labels, image, batch.note)])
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
                source = _opened(job, image)
                if given.get("mask"):
                    _unmasked(given["mask"], source)  # Raises for an image that lies outside it.
                sources.append(source)
        if not sources:
            _unmasked(given.get("mask", ""), _opened(job, images[0]))  # Raises the reason.
        if layer is not None:
            geometry = moved(_on_sheet([one.parts for one in placed], sources), AS_SHOWN)
            owners = np.concatenate([one.owners for one in placed])
            table = _settled_table(legend, labels[owners], coded)
            if lost := len(layer) - len(set(owners)):
                job.note("Features left out because they are outside the raster: {count}.", count=lost)
            job.values["samples"] = write_scratch_layer(job, Path(job.samples.split("|")[0]).stem, table, geometry)
            job.values["class_field"] = "name"
        job.sheet, job.learn_only = sheet_of(job, sources), True
        if layer is None and given.get("mask"):  # No masked colour may become a class.
            unmasked = _on_sheet([_unmasked(given["mask"], source) for source in sources], sources)
            job.sheet = replace(job.sheet, stencil=Rasterizer(unmasked))
        job.values |= dict.fromkeys(job.values.keys() & {"reflectance_scale", "wavelengths"})
        job.note(
            "The model learnt from: {names}.", names=", ".join(Path(source.raster.name).name for source in sources)
        )
        tool.steps(job)
    return [Path(source.raster.name) for source in sources]

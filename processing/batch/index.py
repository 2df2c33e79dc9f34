"""The end of a batch: one table of areas, and a page of thumbnails."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from rasterio.enums import ColorInterp
from rasterio.errors import RasterioError

from ..framework.job import Job
from ..raster.raster import RGB
from ..raster_formats.foreign_text import opened
from ..report.area_table import class_totals, totals, write_areas
from ..report.html import embedded, rendered
from .ledger import Ledger

SIDE = 340


def thumbnail(path: Path) -> str | None:
    """A raster in small, as an address that holds it: in its palette, in its colours, or its first band in grey."""
    with suppress(RasterioError, ValueError), opened(path) as source:
        step, roles = max(max(source.shape) / SIDE, 1), source.colorinterp
        bands = [roles.index(role) + 1 for role in RGB] if set(RGB) <= set(roles) else [1]
        values = source.read(
            bands, out_shape=(len(bands), *(max(round(size / step), 1) for size in source.shape)), masked=True
        )
        valid, values = ~np.ma.getmaskarray(values).any(0) & np.isfinite(values.data).all(0), np.nan_to_num(values.data)
        if source.colorinterp[0] == ColorInterp.palette:
            values = np.array(list(source.colormap(1).values()), np.uint8)[:, :3].T.take(values[0], 1, mode="clip")
        elif values.dtype != np.uint8 and valid.any():
            low, high = np.quantile(values[:, valid], (0.005, 0.995))
            values = (255 * ((values - low) / (high - low or 1)).clip(0, 1)).astype(np.uint8)
        planes = [*np.broadcast_to(values.astype(np.uint8) * valid, (3, *valid.shape)), valid * np.uint8(255)]
        return embedded(Image.fromarray(np.dstack(planes)))
    return None


def write_index(
    job: Job, ledger: Ledger, title: str, entries: dict[str, dict[str, Any]], failed: dict[str, str]
) -> dict[str, str]:
    """Gives the paths of the page and, if the tool makes classes, of the table."""
    files = {"index": job.workspace.scratch / "index.html"}
    table = [
        {"image": entry["image"], **row, "unit": entry["results"].get("area_unit")}
        for entry in entries.values()
        for row in entry["results"].get("classes", ())
    ]
    if table:
        files["areas"] = job.workspace.scratch / "areas.csv"
        write_areas(files["areas"], table)
    ordered = sorted(entries.values(), key=lambda entry: entry["results"].get("mean_confidence", 1))
    page = rendered(
        "index.html",
        title=title,
        entries=ordered,
        failed=failed,
        totals=[*class_totals(table), *totals(table)],
        notes=job.origin.notes,
    )
    files["index"].write_text(page, "utf-8")
    places = {name: ledger.free_place(name, file.name) for name, file in files.items()}
    for name, file in files.items():
        ledger.publish(name, {places[name]: file})
    return {name: str(path) for name, path in places.items()}

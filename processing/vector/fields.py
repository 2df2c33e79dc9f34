"""A table's fields and its key, as GDAL writes them with their own types."""

import json
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd

from ...algorithms.kernel import Array

SPARE_KEY = "danqing_key"
"""The key of a GeoPackage whose field `fid` cannot be one."""


def with_key_field(layer: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """A named index as a field, unless it is only the numbers that a new GeoPackage would give again."""
    key = str(layer.index.name or SPARE_KEY).casefold()
    is_usual = key == "fid" and np.array_equal(layer.index, np.arange(1, len(layer) + 1))
    return layer.reset_index(drop=is_usual or key in (SPARE_KEY, *map(str.casefold, layer)))


def can_be_key(values: pd.Series) -> bool:
    """Whether these can be a GeoPackage's key. It sorts its features by that, so they must be in order already."""
    is_whole = values.dtype.kind in "iu" and values.notna().all()
    return bool(is_whole and values.is_unique and values.is_monotonic_increasing and (values >= 0).all())


def _plain(value: Any) -> Any:
    """A list or a mapping as JSON, and bytes as hexadecimal. pyogrio would write them as Python prints them."""
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.hex() if isinstance(value, bytes) else value


def _array(values: pd.Series) -> Array:
    """What stands in the place of a null is of no account."""
    kind = pd.api.types.infer_dtype(values)
    if kind == "date":
        return np.array(values.where(values.notna(), None).tolist(), "datetime64[D]")
    if kind in ("datetime", "datetime64"):
        local = values.map(lambda time: time.replace(tzinfo=None), na_action="ignore")
        return np.asarray(pd.to_datetime(local).to_numpy("datetime64[ms]"))
    if hasattr(values.dtype, "numpy_dtype") and values.dtype.kind in "biuf":
        return np.asarray(values.to_numpy(values.dtype.numpy_dtype, na_value=0))
    return np.frompyfunc(_plain, 1, 1)(values.to_numpy()) if values.dtype == object else np.asarray(values)


def _time_zone(time: Any) -> int:
    """As GDAL counts it: 0 for none, 100 for UTC, and 1 for each quarter of an hour from that."""
    offset = None if pd.isna(time) else time.utcoffset()
    return 0 if offset is None else int(100 + offset.total_seconds() // 900)


def field_arrays(table: pd.DataFrame) -> dict[str, object]:
    """The arguments of `pyogrio.raw.write` that give the fields."""
    arrays = {field: _array(values) for field, values in table.items()}
    times = [field for field, array in arrays.items() if array.dtype == "datetime64[ms]"]
    return {
        "fields": list(arrays),
        "field_data": list(arrays.values()),
        "field_mask": [table[field].isna().to_numpy() for field in arrays],
        "gdal_tz_offsets": {field: np.array([_time_zone(time) for time in table[field]]) for field in times},
    }

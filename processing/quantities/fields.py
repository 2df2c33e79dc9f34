"""Which field of a user's layer names its features, and which only describe them."""

import re

import geopandas as gpd
import pandas as pd

from ..framework.names import meaning
from ..vector.damage import SEVERITY_FIELDS

_DESCRIBES = re.compile(
    r"(?<![a-z])(width|length|leng|area|depth|height|perimeter|direction|angle|size|date|notes?|remarks?|comments?)"
    r"(?![a-z])|宽|长度|面积|深度|高度|周长|走向|方向|日期|备注|^(id|fid|objectid|image)$"
)


def _describes(field: str, values: pd.Series) -> bool:
    is_measure = values.dtype.kind == "M" or (values.dtype.kind == "f" and (values.dropna() % 1 != 0).any())
    return bool(is_measure or meaning(field) in SEVERITY_FIELDS or _DESCRIBES.search(meaning(field)))


def naming_fields(layer: gpd.GeoDataFrame) -> list[str]:
    """All but the measurements, dates, remarks, severities and keys."""
    fields = (str(field) for field in layer if field != layer.geometry.name)
    return [field for field in fields if not _describes(field, layer[field])]

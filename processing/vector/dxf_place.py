"""The record in a DXF of how its coordinates come from the map's, which a scale, a unit or a local origin changes."""

from contextlib import suppress

import numpy as np
from ezdxf.document import Drawing as Document
from rasterio import Affine

_KEY = "DANQING_FROM_MAP"


def record_place(document: Document, to_cad: Affine) -> None:
    """Keep the transform from the map to the drawing."""
    document.ezdxf_metadata()[_KEY] = " ".join(repr(float(number)) for number in to_cad[:6])


def take_place(document: Document) -> Affine:
    """Remove the record and give its transform, or the identity if there is none."""
    metadata = document.ezdxf_metadata()
    text = metadata.get(_KEY)
    metadata.discard(_KEY)
    with suppress(ValueError, TypeError):
        to_cad = Affine(*map(float, text.split()))
        if np.isfinite(to_cad[:6]).all() and to_cad.determinant > 0 and to_cad.a > 0:
            return to_cad
    return Affine.identity()

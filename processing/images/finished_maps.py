"""One of our own class maps, given where an image is wanted."""

from ..framework.messages import UserError
from ..raster.raster import Raster
from ..vector.legend import TAG


def unless_class_map(raster: Raster) -> Raster:
    """QGIS's dialogs offer the top layer, which after a run is its result. Mapping that again would seem to work."""
    if TAG in raster.tags and "DANQING" in raster.tags:
        raise UserError(
            "{path} is a class map that Danqing has already made. Choose the original image as the input, or use "
            "'Vectorise' to draw this map's outlines.",
            path=raster.name,
        )
    return raster

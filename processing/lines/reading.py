"""The layers that go with a picture whose lines are traced."""

from collections.abc import Callable
from typing import TypeVar

from ..framework.options import RasterOptions
from ..images.picture import Picture, open_picture
from ..vector.layers import EmptyLayerError
from ..vector.samples import read_marks
from .options import CentreLineOptions
from .teaching import Lesson

T = TypeVar("T")


def unless_empty(read: Callable[[str], T], source: str | None) -> T | None:
    """What is `read` of a layer, if one is given that has features. The workbench starts with layers that have none."""
    try:
        return read(source) if source else None
    except EmptyLayerError:
        return None


def read_lesson(picture: Picture, options: CentreLineOptions) -> Lesson | None:
    """The samples, on the picture that they were drawn on."""
    workspace = picture.raster.workspace
    if options.samples and options.sampled_image:
        other = {"input": options.sampled_image, "extent": None, "mask": None}
        picture = open_picture(RasterOptions(**vars(options) | other), workspace)
    grid, name = picture.raster.grid, picture.raster.name
    marks = unless_empty(lambda source: read_marks(source, options.class_field, grid, name, workspace), options.samples)
    if options.samples and not marks:
        workspace.progress.note("The layer of samples is empty, so it was not used.")
    return Lesson(picture, marks) if marks else None

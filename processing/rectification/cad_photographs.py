"""The photographs under a CAD drawing."""

import shutil
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import cast

import numpy as np
import shapely
from ezdxf.document import Drawing as Document
from ezdxf.entities import Image, ImageDef
from PIL import Image as Pillow
from rasterio import Affine

from ...algorithms.kernel import Array
from ...algorithms.registration.bending import Mapping
from ..drawing.underlay import LONGEST
from ..framework.files import PICTURES
from ..framework.output import Output
from ..framework.workspace import Workspace
from ..georeferencing.grid import BLOCK, Grid, blocks
from ..images.opening import open_source
from ..images.picture import Picture, as_picture
from ..raster.chunks import map_windows
from .rasters import grid_around
from .remapping import remapped
from .transformation import Transformation


def _stem(number: int) -> str:
    return f"_photo{number if number > 1 else ''}"


def _file(definition: ImageDef, folder: Path, workspace: Workspace) -> Path | None:
    """As CAD finds a picture: where a drawing in this `folder` says, and then beside the drawing."""
    stated = PureWindowsPath(definition.dxf.filename)
    places = (folder / stated.as_posix(), folder / stated.name)
    photo = next((path for path in places if path.suffix.lower() in PICTURES and path.is_file()), None)
    if photo:
        workspace.protect([photo])
    return photo


def copy_photographs(document: Document, folder: Path, output: Output, workspace: Workspace) -> None:
    """Give the output its own copy of each picture."""
    for number, definition in enumerate(document.objects.query("IMAGEDEF"), 1):
        name = PureWindowsPath(definition.dxf.filename).name
        if photo := _file(cast(ImageDef, definition), folder, workspace):
            copy = output.companion(_stem(number) + photo.suffix)
            shutil.copyfile(photo, copy)
            name = copy.name
        else:
            workspace.progress.note(
                "The drawing's photograph {name} was not found. Put it beside the result.", name=name
            )
        definition.dxf.filename = name


def _placed(picture: Picture, image: Image) -> Grid:
    """A picture's pixels in the drawing. The file may have been reduced since the drawing was made."""
    height, width = picture.raster.grid.shape
    across, up = image.dxf.u_pixel * image.dxf.image_size.x, image.dxf.v_pixel * image.dxf.image_size.y
    corner = image.dxf.insert + up
    pixels = Affine(across.x / width, -up.x / height, corner.x, across.y / width, -up.y / height, corner.y)
    return replace(picture.raster.grid, transform=pixels)


def _unless_clipped(to_input: Mapping, shown: shapely.Geometry | None, points: Array) -> Array:
    places = to_input(points)
    return places if shown is None else np.where(shapely.contains_xy(shown, places)[:, None], places, np.nan)


def _resampled(picture: Picture, image: Image, transformation: Transformation) -> tuple[Pillow.Image, Grid] | None:
    """What an image shows, on white, and its grid on the wall; or None if it shows nothing of the wall."""
    source = _placed(picture, image)
    around = transformation.footprint(source)
    if len(around) < 3:
        return None
    size = max(transformation.pixel_size(source.transform), np.ptp(around, axis=0).max() / LONGEST)
    grid = grid_around(around, size, transformation)
    is_clipped = image.dxf.clipping and image.dxf.flags & Image.USE_CLIPPING_BOUNDARY
    shown = shapely.Polygon([point.vec2 for point in image.boundary_path_wcs()]) if is_clipped else None
    if shown and image.dxf.clip_mode:
        shown = shapely.box(*source.bounds) - shapely.make_valid(shown)
    to_input = partial(_unless_clipped, transformation.to_input, shown)
    part = partial(remapped, picture.read, source.whole, source.transform, to_input, grid.transform)
    result = Pillow.new("RGB", (grid.width, grid.height))
    windows = list(blocks(grid.whole, BLOCK))
    for window, (rgb, valid) in zip(windows, map_windows(part, windows, picture.raster.workspace), strict=True):
        on_white = np.where(valid, rgb, np.uint8(255))
        result.paste(Pillow.fromarray(np.moveaxis(on_white, 0, -1)), (window.col_off, window.row_off))
    return result, grid


def bend_photographs(
    document: Document, folder: Path, transformation: Transformation, output: Output, workspace: Workspace
) -> None:
    """Resample the pictures of the model onto the wall. One that is missing cannot be, and is left out."""
    images = [entity for entity in document.modelspace() if isinstance(entity, Image)]
    for number, image in enumerate(images, 1):
        photo = image.image_def and _file(image.image_def, folder, workspace)
        if not photo:
            workspace.progress.note("A photograph of the drawing was not found beside it, and is left out.")
        found = photo and _resampled(as_picture(open_source(str(photo), workspace)), image, transformation)
        if found:
            picture, grid = found
            copy = output.companion(f"{_stem(number)}.jpg")
            picture.save(copy, quality=90)
            definition = document.add_image_def(copy.name, picture.size, name=f"rectified_{image.dxf.handle}")
            definition.append_reactor_handle(image.dxf.image_def_reactor_handle)
            image.image_def = definition
            image.dxf.insert = grid.transform @ (0, grid.height)
            image.dxf.u_pixel, image.dxf.v_pixel = (grid.transform.a, 0, 0), (0, grid.transform.a, 0)
            image.dxf.image_size = picture.size
            image.reset_boundary_path()
        else:
            document.modelspace().delete_entity(image)
    # What the result no longer shows must not be asked for when it is opened.
    entities = [entity for entity in document.entitydb.values() if isinstance(entity, Image)]
    used = {entity.dxf.image_def_handle for entity in entities}
    names = document.rootdict.get_required_dict("ACAD_IMAGE_DICT")
    for name, entry in list(names.items()):
        if entry.dxf.handle not in used:
            names.discard(name)
            document.objects.delete_entity(entry)

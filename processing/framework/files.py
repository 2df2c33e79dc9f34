"""The files that a name stands for."""

import re
from pathlib import Path

from .messages import UserError

PHOTOS = (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp", ".pgm")
ARRAYS = (".nc", ".nc4", ".h5", ".hdf5", ".he5", ".hdf", ".mat", ".npy", ".npz")
PICTURES = (*PHOTOS, ".jp2", ".webp", ".vrt", *ARRAYS)
"""The endings of single images, of files of arrays, and of all the rasters that need no header beside them."""
CAMERA_RAW = (".dng", ".nef", ".nrw", ".cr2", ".cr3", ".arw", ".orf", ".raf", ".rw2", ".pef", ".iiq", ".3fr", ".srw")


def existing(name: str | Path) -> Path:
    """The path, if there is anything at it."""
    if not Path(name).exists():
        raise UserError("There is no file {path}.", path=name)
    return Path(name)


def counting_order(path: Path) -> list[tuple[str, int]]:
    """A key that puts 2 before 10."""
    return [(text, int(number or -1)) for text, number in re.findall(r"(\D*)(\d{0,18})", str(path).casefold())]


def listed(name: str) -> list[Path] | None:
    """The visible files of a folder, or of a pattern such as `wall/*.tif` or `site/**/*.jpg`. None for another name."""
    path = Path(name)
    if not path.is_dir() and ("*" not in name or path.exists()):
        return None
    folder = next(parent for parent in (path, *path.parents) if "*" not in str(parent))
    found = path.iterdir() if path.is_dir() else folder.glob(str(path.relative_to(folder)).replace("[", "[[]"))
    visible = (file for file in found if not any(part.startswith(".") for part in file.relative_to(folder).parts))
    return sorted(filter(Path.is_file, visible), key=counting_order)

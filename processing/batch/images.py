"""The images of a survey, and what each one's outputs are called."""

import json
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import Any

from rasterio.errors import RasterioError

from ..framework.declaration import OUTPUTS, Tool
from ..framework.files import PICTURES, existing, listed
from ..framework.messages import UserError
from ..framework.ownership import signed_for
from ..framework.punctuation import half_width
from ..raster_formats.foreign_text import opened

ENDINGS = (*PICTURES, ".hdr", ".img")
_TAKE_CLASS_MAPS = ("vectorise", "rectify")
_OF_THE_BATCH = ("index", "areas", "model")


def _is_result(file: Path, tool: str) -> bool:
    """Whether a picture is an underlay, or was made by the `tool`, or is a class map that the tool cannot want."""
    makers = (tool,) if tool in _TAKE_CLASS_MAPS else (tool, "apply_model")
    with suppress(RasterioError, LookupError, ValueError), opened(file) as source:
        return bool(signed_for(file)) or json.loads(source.tags()["DANQING"])["tool"] in makers
    return False


def images_in(source: str, folder: Path, tool: str) -> dict[str, Path]:
    """Each image under a name of its own. An ENVI cube counts once, and a batch's earlier results not at all."""
    files = listed(source)
    files = [existing(source)] if files is None else files
    if any(file.parent.resolve() == folder.resolve() for file in files) and "**" not in source:
        raise UserError("{path} holds the images. Choose a separate folder for the results.", path=folder)

    def among_results(file: Path) -> bool:
        return "**" in source and (file.parent.resolve() == folder.resolve() or (file.parent / ".danqing").is_dir())

    named = "*" in source and Path(source).suffix.lower() in (".raw", ".bil", ".bip", ".bsq", ".dat")
    files = [
        file.absolute()
        for file in files
        if (named or file.suffix.lower() in ENDINGS) and not (among_results(file) and _is_result(file, tool))
    ]
    others = {form for file in files if file.suffix.lower() != ".hdr" for form in (file, file.with_suffix(""))}
    if not (files := [file for file in files if file.suffix.lower() != ".hdr" or file.with_suffix("") not in others]):
        raise UserError("{path} holds no images ({endings}).", path=source, endings=", ".join(ENDINGS))
    # A name must not hang on which other files there are, or adding one would rename what is finished.
    root = next(parent for parent in (Path(source).absolute(), *Path(source).absolute().parents) if parent.is_dir())
    stems = ["_".join(file.relative_to(root).with_suffix("").parts) for file in files]
    counts, names = Counter(map(str.casefold, (*stems, *_OF_THE_BATCH))), dict[str, Path]()
    for stem, file in zip(stems, files, strict=True):
        name = stem if counts[stem.casefold()] == 1 else f"{stem}_{file.suffix[1:]}"
        while name != stem and (name.casefold() in counts or name.casefold() in map(str.casefold, names)):
            name += "_"
        names[name] = file
    return names


def endings_of(tool: Tool, given: dict[str, Any]) -> dict[str, str]:
    """What follows an image's name for each output that is wanted. A value is yes, no, an ending or a file name."""
    endings = {}
    for parameter in tool.parameters:
        text = half_width(str(given.get(parameter.name, "yes" if parameter.name == "output" else "no"))).lower()
        if parameter.kind in OUTPUTS and parameter.name != "model" and text not in ("no", "false", "0"):
            suffix = parameter.choices[0] if text in ("yes", "true", "1") else "." + text.rsplit(".", 1)[-1]
            endings[parameter.name] = suffix if parameter.name == "output" else f"_{parameter.name}{suffix}"
    return endings

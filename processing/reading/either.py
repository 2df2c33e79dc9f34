"""An input that may be a spectral image or a table of spectra."""

from pathlib import Path

from ..job import Job
from ..messages import UserError
from ..parameters import TIFF
from .envi import envi_header, header_fields
from .envi_library import is_library
from .files import PHOTOS, listed
from .library import ENDINGS


def holds_spectra(name: str) -> bool:
    """Whether a name is that of a table, a library or instrument files, and not of a picture."""
    path, files = Path(name.split("|layer")[0]), listed(name)
    if files is not None:
        return not any(file.suffix.lower() in PHOTOS for file in files)
    if path.suffix.lower() in set(ENDINGS) - {".hdr"} or path.suffix[1:].isdigit():
        return True
    header = envi_header(path) if path.is_file() else None
    return header is not None and is_library(header, header_fields(header))


def check_table_outputs(job: Job, table: bool) -> None:
    """A table gives a table, and nothing that needs a picture."""
    job.need_ending("output", (".csv",) if table else TIFF)
    if table and (others := [name for name in job.staging.outputs if name != "output"]):
        raise UserError(
            "These outputs are maps, and need a spectral image as the input: {names}.", names=", ".join(others)
        )

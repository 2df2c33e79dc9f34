"""An input that may be a spectral image or a table of spectra."""

from pathlib import Path

from ..job import Job
from ..messages import UserError
from .envi import envi_header, header_fields
from .files import listed
from .library import ENDINGS


def holds_spectra(name: str) -> bool:
    """Whether a name is that of a table, a library or instrument files, and not of a picture."""
    path, files = Path(name.split("|layer")[0]), listed(name)
    if files is not None:
        return not any(file.suffix.lower() in (".tif", ".tiff", ".png", ".jpg", ".jpeg", ".bmp") for file in files)
    if path.suffix.lower() in set(ENDINGS) - {".hdr"} or path.suffix[1:].isdigit():
        return True
    return (
        path.is_file()
        and bool(header := envi_header(path))
        and "library" in header_fields(header or path).get("file type", "").lower()
    )


def check_table_outputs(job: Job, table: bool) -> None:
    """A table gives a table, and nothing that needs a picture."""
    if table != (job.output.suffix.lower() == ".csv"):
        raise UserError(
            "The name for '{name}' must end in {suffixes}: {path}",
            name="output",
            suffixes=".csv" if table else ".tif",
            path=job.values["output"],
        )
    if table and (others := [name for name in job.staging.outputs if name != "output"]):
        raise UserError(
            "These outputs are maps, and need a spectral image as the input: {names}.", names=", ".join(others)
        )

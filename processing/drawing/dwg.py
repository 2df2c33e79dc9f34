"""Saving a CAD drawing, which becomes DWG by way of DXF and the ODA File Converter."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path

import ezdxf
from ezdxf.document import Drawing as Document

from ..framework.messages import UserError
from ..framework.workspace import Workspace

DWG_SIGNATURE = b"AC"
"""Every DWG begins with its version, such as AC1021."""


def find_converter() -> None:
    """Make sure of the ODA File Converter, which Windows installs in a folder that is named for its version."""
    from ezdxf.addons import odafc  # The add-ons are slow to import, and DXF needs none.

    for found in sorted(Path("C:/Program Files/ODA").glob("*/ODAFileConverter.exe")):
        ezdxf.options.set("odafc-addon", "win_exec_path", str(found))
    for found in Path("/Applications").glob("ODAFileConverter.app/Contents/MacOS/ODAFileConverter"):
        ezdxf.options.set("odafc-addon", "unix_exec_path", str(found))
    if not odafc.is_installed():
        raise UserError(
            "DWG needs the free ODA File Converter, from https://www.opendesign.com/guestfiles/oda_file_converter. "
            "Install it, or write .dxf, which every CAD program opens."
        )


def _convert(write: Callable[[Path], None], folder: Path) -> Path:
    """The drawing as DWG, made in an empty folder."""
    from ezdxf.addons import odafc

    write(folder / "drawing.dxf")
    results = folder / "converted"
    results.mkdir()
    try:
        # Not `odafc.convert`, which hands over whichever file the converter leaves, even its log of errors.
        odafc._execute_odafc([str(folder), str(results), "ACAD2007", "DWG", "0", "1", "drawing.dxf"])
    except odafc.ODAFCError as error:
        raise UserError("The ODA File Converter failed: {cause}. Write .dxf instead.", cause=error) from None
    for log in results.glob("*.err"):
        cause = " ".join(log.read_text("utf-8", "replace").split())[:400]
        raise UserError("The ODA File Converter failed: {cause}. Write .dxf instead.", cause=cause)
    drawing = results / "drawing.dwg"
    if not drawing.exists() or not drawing.read_bytes().startswith(DWG_SIGNATURE):
        raise UserError("The ODA File Converter wrote nothing. Write .dxf instead.")
    return drawing


def save_cad(write: Callable[[Path], None], path: Path, workspace: Workspace) -> None:
    """Save as DXF or DWG, by the ending, what `write` writes as DXF."""
    if path.suffix.lower() == ".dxf":
        write(path)
    else:
        shutil.copyfile(_convert(write, Path(tempfile.mkdtemp(dir=workspace.scratch))), path)


def save_document(document: Document, path: Path, workspace: Workspace) -> None:
    """`save_cad` of a whole document."""
    save_cad(document.saveas, path, workspace)

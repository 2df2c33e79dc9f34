"""What is wrong with an installation. Only the standard library may be counted on here."""

import importlib.util
import os
import platform
import re
import shutil
import sys
import tempfile
import warnings
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

from ... import __version__
from ..framework.messages import UserError, later, tr
from ..framework.weights import ALL_WEIGHTS, find_weights, lacking

ROOT = Path(__file__).parents[2]
_MODULES = {
    "colour-science": "colour",
    "fonttools": "fontTools",
    "pillow": "PIL",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
}


def _numbers(version: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", version)[:3]]


def _libraries() -> str:
    listed = ROOT / "requirements.txt"
    wanted = listed.read_text() if listed.exists() else "\n".join(metadata.requires("danqing") or [])
    faults = []
    for name, least in re.findall(r"^([\w-]+)>=([\d.]+)$", wanted, re.MULTILINE):
        try:
            importlib.import_module(_MODULES.get(name, name.replace("-", "_")))
            if _numbers(metadata.version(name)) < _numbers(least):
                faults.append(f"{name} {metadata.version(name)} < {least}")
        except Exception as error:  # A broken library may raise anything.
            faults.append(f"{name} ({error})")
    if faults:
        raise UserError(
            "These are missing, broken or too old: {names}. Run 'Set up Danqing', or install Danqing again with pip.",
            names="; ".join(faults),
        )
    return ", ".join(f"{name} {metadata.version(name)}" for name in ("numpy", "numba", "rasterio", "shapely"))


def _coordinates() -> str:
    import pyproj
    import rasterio

    try:
        pyproj.Transformer.from_crs(rasterio.CRS.from_epsg(4543).to_wkt(), 4326)
    except (ValueError, RuntimeError) as error:
        names = ", ".join(name for name in os.environ if name.startswith(("PROJ_", "GDAL_"))) or "-"
        raise UserError(
            "PROJ cannot use its database: {cause} Unset any of these variables that another program has set: {names}",
            cause=error,
            names=names,
        ) from None
    return f"GDAL {rasterio.__gdal_version__}, PROJ {pyproj.proj_version_str}"


def _disk() -> str:
    with tempfile.TemporaryDirectory() as folder:
        if (free := shutil.disk_usage(folder).free / 1e9) < 0.2:
            raise UserError(
                "The disk that holds {folder} is full. Free some space, or write elsewhere.", folder=Path(folder).parent
            )
    return tr("{free:.0f} GB free in {folder}", free=free, folder=Path(folder).parent)


def _fast_code() -> str:
    from ...algorithms.spectral.library_matching import two_best

    compiled = any(Path(two_best.stats.cache_path).glob("library_matching.*.nbi"))  # type: ignore[attr-defined]
    return tr(
        "prepared"
        if compiled
        else "not yet prepared, so each tool's first run will be slow. 'Set up Danqing' prepares it."
    )


def _networks() -> str:
    if not importlib.util.find_spec("torch"):
        return tr("not installed. Only the pretrained and the published networks need it.")
    from ...algorithms.networks.devices import best_device

    return f"{metadata.version('torch')}, {best_device()}"


def _weights() -> str:
    states = (lacking(weights) or f"{weights.repository}: {find_weights(weights)}" for weights in ALL_WEIGHTS)
    return "; ".join(dict.fromkeys(states))


CHECKS: dict[str, Callable[[], str]] = {
    later("Libraries"): _libraries,
    later("Coordinate systems"): _coordinates,
    later("Temporary folder"): _disk,
    later("Fast code"): _fast_code,
    later("Networks (torch)"): _networks,
    later("Pretrained weights"): _weights,
}


def diagnose() -> str:
    """A line for each check. If any fails, they are raised as one error."""
    lines, sound = (
        [f"Danqing {__version__}, Python {platform.python_version()} ({sys.executable}), {platform.platform()}"],
        True,
    )
    for name, check in CHECKS.items():
        try:
            with warnings.catch_warnings(action="ignore"):
                lines.append(f"{tr(name)}: {check()}")
        except Exception as error:  # To say what is broken is the whole job.
            lines, sound = [*lines, tr("FAULT. {name}: {cause}", name=tr(name), cause=error)], False
    if not sound:
        raise UserError("{cause}", cause="\n".join(lines))
    return "\n".join([*lines, tr("All is in order.")])


def report() -> None:
    """For QGIS, which reads the output and the exit status."""
    try:
        print(diagnose())
    except UserError as error:
        raise SystemExit(error) from None

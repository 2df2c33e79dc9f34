"""The model file: safetensors, with a JSON header. Opening one runs no code."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ...algorithms.classification.protocol import Classifier
from ...algorithms.classification.registry import Method, stored_method
from ...algorithms.kernel import Array
from ..framework.extras import need_torch
from ..framework.files import existing
from ..framework.messages import UserError
from ..framework.output import Output
from ..raster.depth import Exposure
from ..vector.legend import Legend, legend_json, parsed_legend
from .pins import Pins

FORMAT = 2
"""It only adds optional parts to format 1: a photograph's context, palette, unknown class, pins and pixel size."""
MOST_BYTES = 2**30
CONCENTRATION = "concentration/"
"""How the header's name for a method of concentration begins."""


@dataclass(frozen=True)
class Input:
    """What a model must know of the images that it learnt from, to be used on another."""

    kind: str
    """srgb or grey for photographs; reflectance or counts for cubes."""
    wavelengths: Array = field(default_factory=lambda: np.empty(0))
    """Of a cube's bands, and NaN where they are unknown."""
    level: float = 0.0
    """The value that 99% of a cube is below."""
    exposure: Exposure | None = None
    """Of a photograph."""
    unconverted: str | None = None
    """In a model from version 0.2, which ignored colour profiles, the name of its photograph."""
    pixel: tuple[float, str] | None = None
    """The side of a photograph's pixels, and its unit."""
    keeps_zeros: bool = False
    """In a model from version 0.5.0 or before, whose bands may include one that was zero throughout."""

    @property
    def known_wavelengths(self) -> Array | None:
        """None if the bands are only numbered."""
        return None if np.isnan(self.wavelengths).any() else self.wavelengths


@dataclass(frozen=True)
class Model:
    """A fitted method, the classes that its labels index, and what it learnt from."""

    method: Method
    classifier: Classifier
    legend: Legend
    input: Input
    pins: Pins | None = None


def _digest(arrays: dict[str, Array]) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def write_arrays(path: Path, arrays: dict[str, Array], provenance: str, **header: str) -> None:
    """Write any kind of model."""
    arrays = {name: np.require(array, requirements="C") for name, array in arrays.items()}
    header |= {"danqing_format": str(FORMAT), "made": provenance, "sha256": _digest(arrays)}
    path.write_bytes(safetensors.numpy.save(arrays, header))


@contextmanager
def model_arrays(path: str) -> Iterator[tuple[dict[str, str], dict[str, Array]]]:
    """The header and arrays of any kind of model. Whatever proves wrong with them within the block is damage."""
    if existing(path).stat().st_size > MOST_BYTES:
        raise UserError("{path} is over 1 GB, so it is not a Danqing model.", path=path)
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header, arrays = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if int(header["danqing_format"]) > FORMAT:
            raise UserError("{path} was made by a newer Danqing. Upgrade this one.", path=path)
        finite = all(np.isfinite(array).all() for name, array in arrays.items() if name != "bands")
        if header["sha256"] != _digest(arrays) or not finite:
            raise ValueError
        yield header, arrays
    except UserError:
        raise
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError):
        raise UserError(
            "{path} is not a Danqing model, or it is damaged. Copy it again, or train a new one.", path=path
        ) from None


def save_model(output: Output, model: Model) -> None:
    """Write a model for class maps."""
    arrays = model.classifier.arrays() | (model.pins.arrays() if model.pins else {})
    header = {"method": model.method.stored_name, "input": model.input.kind, "legend": legend_json(model.legend)}
    if model.method.spectral:
        arrays = arrays | {"bands": np.append(model.input.wavelengths, model.input.level)}
        header["zero_bands"] = "left out"
    if model.input.exposure:
        header["exposure"] = json.dumps(model.input.exposure._asdict())
    if model.input.pixel:
        header["pixel"] = json.dumps(model.input.pixel)
    write_arrays(output.path, arrays, output.provenance, **header)


def _picture_input(header: dict[str, str]) -> Input:
    if "exposure" not in header:
        return Input(header["input"], unconverted=json.loads(header["made"]).get("parameters", {}).get("input"))
    stated = json.loads(header["exposure"])
    side, unit = json.loads(header.get("pixel", '[0, ""]'))
    exposure = Exposure(float(stated["white"]), float(stated["brightness"]))
    return Input(header["input"], exposure=exposure, pixel=(float(side), str(unit)) if side > 0 else None)


def load_model(path: str) -> Model:
    """Read a model for class maps."""
    with model_arrays(path) as (header, arrays):
        if header["method"].startswith(CONCENTRATION):
            raise UserError("{path} is a model of concentration. Give it to 'Map concentration'.", path=path)
        method = stored_method(header["method"], spectral=header["input"] in ("reflectance", "counts"))
        if method.needs_torch:
            need_torch()
        legend = parsed_legend(header["legend"])
        if method.spectral:
            stored = arrays.pop("bands")
            learnt_from = Input(header["input"], stored[:-1], float(stored[-1]), keeps_zeros="zero_bands" not in header)
            bands = len(stored) - 1
        else:
            learnt_from, bands = _picture_input(header), 3
        pins = Pins.from_arrays(arrays, len(legend))
        return Model(method, method.restore(arrays, bands, len(legend)), legend, learnt_from, pins)

"""The model file: safetensors, with a JSON header. Opening one runs no code."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ...algorithms.kernel import Array
from ...algorithms.segmentation.auto import AutoModel
from ...algorithms.segmentation.labelling import PATCH, Labeller
from ..messages import UserError
from ..reading.legend import Legend, parsed_legend

FORMAT = 1
MOST_BYTES = 2**30


@dataclass(frozen=True)
class Model:
    """A fitted method, the classes that its labels index, and its `input`: srgb, grey, reflectance or counts.

    A model of spectra also knows their `bands`: wavelengths, NaN where unknown, and then their usual highest value.
    """

    method: str
    legend: Legend
    labeller: Labeller
    input: str
    bands: Array | None = None


def _digest(arrays: dict[str, Array]) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()


def save_model(path: Path, model: Model, provenance: str) -> None:
    """Write a model."""
    arrays = {name: np.ascontiguousarray(array) for name, array in model.labeller.arrays().items()}
    arrays |= {} if model.bands is None else {"bands": model.bands}
    header = {
        "danqing_format": str(FORMAT),
        "method": model.method,
        "input": model.input,
        "legend": json.dumps(model.legend),
        "made": provenance,
        "sha256": _digest(arrays),
    }
    path.write_bytes(safetensors.numpy.save(arrays, header))


def _painting_labeller(method: str, arrays: dict[str, Array], classes: int) -> Labeller:
    """Compiled code trusts its indices, so whatever they come from is checked here."""
    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError
    labeller: Labeller
    if method == "auto":
        labeller = AutoModel.from_arrays(arrays)
        swatches = (len(arrays["owners"]), 3)
        sound = (arrays["specks"].shape, arrays["spreads"].shape, arrays["swatches"].shape) == (
            (classes,),
            (classes, 2),
            swatches,
        )
    else:
        from ...algorithms.segmentation.published import PublishedModel

        labeller = PublishedModel.from_arrays(arrays)
        sound = 2 <= arrays["slic"][0] <= PATCH and np.array_equal(arrays["classes"], np.arange(classes))
    if not sound:
        raise ValueError
    labeller.label(np.zeros((3, PATCH, PATCH), np.uint8), np.ones((PATCH, PATCH), bool))
    return labeller


def _spectral_labeller(method: str, arrays: dict[str, Array], classes: int, bands: int) -> Labeller:
    from ...algorithms.spectral.fusion import FusionModel
    from ...algorithms.spectral.weathering import ShapeModel

    if not all(np.isfinite(array).all() for array in arrays.values()):
        raise ValueError
    labeller = ShapeModel(**arrays) if method == "auto" else FusionModel.from_arrays(arrays, method)
    widths = [arrays[name].shape[-1] for name in ("votes", "output", "mixing", "shares") if name in arrays] or [
        len(arrays["centres"])
    ]
    if widths != [classes] or not np.array_equal(arrays.get("classes", np.arange(classes)), np.arange(classes)):
        raise ValueError
    labeller.label(np.ones((bands, 4, 4), np.float32), np.ones((4, 4), bool))
    return labeller


def load_model(path: str) -> Model:
    """Read a model."""
    if not Path(path).is_file():
        raise UserError("There is no file {path}.", path=path)
    try:
        if Path(path).stat().st_size > MOST_BYTES:
            raise UserError("{path} is over 1 GB, so it is not a Danqing model.", path=path)
        with safetensors.safe_open(path, "numpy") as file:
            header, arrays = file.metadata(), {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if int(header["danqing_format"]) > FORMAT:
            raise UserError("{path} was made by a newer Danqing. Upgrade this one.", path=path)
        if header["sha256"] != _digest(arrays):
            raise ValueError
        legend = parsed_legend(header["legend"])
        method, bands = header["method"], arrays.pop("bands", None)
        if bands is None:
            return Model(method, legend, _painting_labeller(method, arrays, len(legend)), header["input"])
        return Model(
            method, legend, _spectral_labeller(method, arrays, len(legend), len(bands) - 1), header["input"], bands
        )
    except UserError:
        raise
    except (safetensors.SafetensorError, LookupError, TypeError, ValueError):
        raise UserError(
            "{path} is not a Danqing model, or it is damaged. Copy it again, or train a new one.", path=path
        ) from None

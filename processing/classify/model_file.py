"""The model file: safetensors, with a JSON header. Opening one runs no code."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy

from ...algorithms.classification.protocol import PATCH, Classifier
from ...algorithms.kernel import Array
from ...algorithms.segmentation.painting import AutoModel
from ..framework.extras import need_torch
from ..framework.files import existing
from ..framework.messages import UserError
from ..raster.depth import Exposure
from ..vector.legend import Legend, parsed_legend

FORMAT = 1
MOST_BYTES = 2**30
PIGMENTS, CONCENTRATION = "pigments/", "concentration/"
"""How the names of these kinds of method begin."""


@dataclass(frozen=True)
class Model:
    """A fitted method, the classes that its labels index, and its `input`: srgb, grey, reflectance or counts.

    A model of spectra also knows their `bands`: wavelengths, NaN where unknown, and then their usual highest value.
    """

    method: str
    legend: Legend
    classifier: Classifier
    input: str
    bands: Array | None = None
    exposure: Exposure | None = None
    """Of the picture that it learnt from."""
    unconverted: str | None = None
    """In a model from version 0.2, which ignored colour profiles, the name of that picture."""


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


def save_model(path: Path, model: Model, provenance: str) -> None:
    """Write a model for class maps."""
    arrays = model.classifier.arrays() | ({} if model.bands is None else {"bands": model.bands})
    header = {"method": model.method, "input": model.input, "legend": json.dumps(model.legend)}
    if model.exposure:
        header["exposure"] = json.dumps(model.exposure._asdict())
    write_arrays(path, arrays, provenance, **header)


def _painting_labeller(method: str, arrays: dict[str, Array], classes: int) -> Classifier:
    """Compiled code trusts its indices, so whatever they come from is checked here."""
    classifier: Classifier
    if method == "auto":
        classifier = AutoModel.from_arrays(arrays)
        swatches = (len(arrays["owners"]), 3)
        sound = (arrays["specks"].shape, arrays["spreads"].shape, arrays["swatches"].shape) == (
            (classes,),
            (classes, 2),
            swatches,
        )
    else:
        from ...algorithms.segmentation.superpixel_svm import PublishedModel

        classifier = PublishedModel.from_arrays(arrays)
        sound = 2 <= arrays["slic"][0] <= PATCH and np.array_equal(arrays["classes"], np.arange(classes))
    if not sound:
        raise ValueError
    classifier.label(np.zeros((3, PATCH, PATCH), np.uint8), np.ones((PATCH, PATCH), bool))
    return classifier


def _spectral_labeller(method: str, arrays: dict[str, Array], classes: int, bands: int) -> Classifier:
    from ...algorithms.spectral.delta_e_pca import DeltaEPcaModel
    from ...algorithms.spectral.open_set import PigmentMethod
    from ...algorithms.spectral.weathering import ShapeModel

    if method.startswith(PIGMENTS):
        return PigmentMethod.from_arrays(arrays, method.removeprefix(PIGMENTS), bands, classes)
    classifier = ShapeModel(**arrays) if method == "auto" else DeltaEPcaModel.from_arrays(arrays, method)
    widths = [arrays[name].shape[-1] for name in ("votes", "output", "mixing", "shares") if name in arrays] or [
        len(arrays["centres"])
    ]
    if widths != [classes] or not np.array_equal(arrays.get("classes", np.arange(classes)), np.arange(classes)):
        raise ValueError
    classifier.label(np.ones((bands, 4, 4), np.float32), np.ones((4, 4), bool))
    return classifier


def load_model(path: str) -> Model:
    """Read a model for class maps."""
    with model_arrays(path) as (header, arrays):
        if header["method"].startswith(CONCENTRATION):
            raise UserError("{path} is a model of concentration. Give it to 'Map concentration'.", path=path)
        legend, method, bands = parsed_legend(header["legend"]), header["method"], arrays.pop("bands", None)
        if any(name.startswith("network.") for name in arrays):
            need_torch()
        classifier = (
            _painting_labeller(method, arrays, len(legend))
            if bands is None
            else _spectral_labeller(method, arrays, len(legend), len(bands) - 1)
        )
        model = Model(method, legend, classifier, header["input"], bands)
        if "exposure" in header:
            stated = json.loads(header["exposure"])
            return replace(model, exposure=Exposure(float(stated["white"]), float(stated["brightness"])))
        return replace(model, unconverted=json.loads(header["made"]).get("parameters", {}).get("input"))

"""A model of concentration, in the same kind of file as any other model."""

import json
from typing import NamedTuple

from ...algorithms.kernel import Array
from ...algorithms.mixing.concentration import REACH, Concentration
from ..classify.model_file import CONCENTRATION, model_arrays, write_arrays
from ..framework.messages import UserError
from ..framework.output import Output
from ..framework.progress import Progress
from ..vector.legend import tidy


class ConcentrationModel(NamedTuple):
    """A fitted method, its pigments and its wavelengths."""

    method: str
    fitted: Concentration
    pigments: list[str]
    wavelengths: Array

    def note_span(self, progress: Progress) -> None:
        """Say which shares the ladder lacks, if any."""
        least, most = self.fitted.span
        narrowest = int((most - least).round(6).argmin())
        if most[narrowest] - least[narrowest] < 0.99:
            progress.note(
                "The ladder has '{name}' only from {low:.1%} to {high:.1%}. A share outside that range is less sure, "
                "and a spectrum more than {reach:.0%} outside it gets no concentration.",
                name=self.pigments[narrowest],
                low=least[narrowest],
                high=most[narrowest],
                reach=REACH,
            )

    def save(self, output: Output) -> None:
        """Write the model."""
        arrays = {**self.fitted.arrays(), "wavelengths": self.wavelengths}
        header = {"method": CONCENTRATION + self.method, "pigments": json.dumps(self.pigments)}
        write_arrays(output.path, arrays, output.provenance, **header)

    @classmethod
    def load(cls, path: str) -> "ConcentrationModel":
        """Read a model."""
        with model_arrays(path) as (header, arrays):
            if not header["method"].startswith(CONCENTRATION):
                raise UserError("{path} is a model for class maps. Give it to 'Apply a model'.", path=path)
            method = header["method"].removeprefix(CONCENTRATION)
            pigments = list(map(tidy, json.loads(header["pigments"])))
            fitted = Concentration.from_arrays(arrays, method)
            if (len(pigments), *arrays["wavelengths"].shape) != fitted.forward.absorption.shape:
                raise ValueError
            return cls(method, fitted, pigments, arrays["wavelengths"])

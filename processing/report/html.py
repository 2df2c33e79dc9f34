"""The HTML report: one file that needs nothing else."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from PIL import Image

from ...algorithms.classification.area_accuracy import Estimate, Trials
from ...algorithms.classification.metrics import Agreement
from ...algorithms.kernel import Array
from ..framework.messages import tr
from ..framework.output import Output
from ..vector.legend import Legend, is_colour
from .numbers import area_text, percent_text
from .plots import Plot


class Accuracy(NamedTuple):
    """How the figures were obtained, or why there are none; and the figures, for the classes of `legend`.

    Held-out samples are `trials`, from which the accuracy of a whole map is an `estimate`.
    """

    how: str
    agreement: Agreement | None
    legend: Legend
    trials: Trials | None = None
    estimate: Estimate | None = None

    def over_map(self, areas: Array, border: float) -> "Accuracy":
        """For a map with these `areas` of each class, and so many `border` pairs to a pixel."""
        if not self.trials or not areas[: len(self.legend)].any():
            return self
        how = tr(
            "The accuracy of the map weights each class by the area that it covers, and allows for errors along "
            "borders, where samples seldom lie. The other figures are of the samples alone."
        )
        estimate = self.trials.estimate(areas, border)
        return self._replace(how=f"{self.how} {how}", estimate=estimate)

    def results(self) -> dict[str, Any]:
        """The figures as plain values, with None for what is undefined."""
        if self.agreement is None:
            return {"accuracy_method": self.how}
        found = self.agreement
        figures = {"overall_accuracy": found.overall, "average_accuracy": found.average, "kappa": found.kappa}
        if self.estimate:
            overall, low, high = self.estimate
            figures |= {"overall_accuracy": overall, "accuracy_low": low, "accuracy_high": high}
            figures["sample_accuracy"] = found.overall
        lists = {name: getattr(found, name).tolist() for name in ("precision", "recall", "f1")}
        plain = json.loads(json.dumps(figures | lists), parse_constant=lambda _: None)
        return {
            "accuracy_method": self.how,
            **plain,
            "names": [entry.name for entry in self.legend],
            "confusion_matrix": found.matrix.tolist(),
        }


class Section(NamedTuple):
    """A part of a report, in the user's language. The first row of the `table` is its heading."""

    title: str
    text: str = ""
    table: Sequence[Sequence[object]] = ()
    plots: Sequence[Plot] = ()
    pictures: Sequence[tuple[str, Image.Image]] = ()


def embedded(image: Image.Image) -> str:
    """A picture as an address that holds it."""
    file, kind = io.BytesIO(), "png" if image.mode == "P" else "webp"
    image.save(file, kind, quality=88, method=0)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def rendered(template: str, **values: Any) -> str:
    """One of the pages beside this file, filled in."""
    import jinja2  # Most runs write no report.

    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"area": area_text, "embedded": embedded, "percent": percent_text}
    environment.tests["colour"] = is_colour
    return environment.get_template(template).render(tr=tr, **values)


def write_report(
    output: Output, accuracy: Accuracy | None, pictures: dict[str, Image.Image] | None = None, **tables: Any
) -> None:
    """The `tables` are any `sections`; and `classes`, `area_unit` and `importance`, as they are in the results."""
    page = rendered(
        "report.html",
        title=output.origin.title,
        notes=output.origin.notes,
        made=json.loads(output.provenance),
        accuracy=accuracy,
        pictures=pictures or {},
        **tables,
    )
    output.path.write_text(page, "utf-8")

"""The HTML report: one file that needs nothing else."""

import base64
import io
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from PIL import Image

from ...algorithms.classification.metrics import Agreement
from ..framework.messages import tr
from ..framework.output import Output
from ..vector.legend import Legend, is_colour
from .numbers import area_text, percent_text
from .plots import Plot


class Accuracy(NamedTuple):
    """How the figures were obtained, or why there are none; and the figures, for the classes of `legend`."""

    how: str
    agreement: Agreement | None
    legend: Legend

    def results(self) -> dict[str, Any]:
        """The figures as plain values, with None for what is undefined."""
        if self.agreement is None:
            return {"accuracy_method": self.how}
        found = self.agreement
        figures = {"overall_accuracy": found.overall, "average_accuracy": found.average, "kappa": found.kappa}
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

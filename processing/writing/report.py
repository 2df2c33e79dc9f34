"""The HTML report: one file that needs nothing else."""

import base64
import io
import json
import math
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
from PIL import Image

from ...algorithms.accuracy import Agreement
from ..job import Job
from ..messages import tr
from ..reading.legend import Legend
from .drawing import area_text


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


def _embedded(image: Image.Image) -> str:
    file, kind = io.BytesIO(), "png" if image.mode == "P" else "webp"
    image.save(file, kind, quality=88, method=0)
    return f"data:image/{kind};base64,{base64.b64encode(file.getvalue()).decode()}"


def write_report(job: Job, accuracy: Accuracy, pictures: dict[str, Image.Image] | None = None, **tables: Any) -> None:
    """Write the job's `report`. `classes`, `area_unit` and `importance` are as in a class map's results."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {
        "area": area_text,
        "percent": lambda share: "-" if math.isnan(share) else f"{100 * share:.1f}%",
    }
    template = environment.from_string(Path(__file__).with_name("report.html").read_text("utf-8"))
    embedded = {caption: _embedded(image) for caption, image in (pictures or {}).items()}
    page = template.render(
        tr=tr,
        title=Path(job.input).name,
        made=json.loads(job.provenance),
        notes=job.notes,
        accuracy=accuracy,
        pictures=embedded,
        **tables,
    )
    job.report.write_text(page, "utf-8")

"""Taking up a work file that is not in the project."""

from __future__ import annotations

from pathlib import Path

from ...processing.framework.messages import UserError, tr
from . import work_layers
from .legend import Paint, joined, named
from .subjects import SUBJECTS
from .work import Mark, Work


def _likeness(mark: Mark) -> tuple[str, str, bytes]:
    return mark.role, mark.name, bytes(mark.feature.geometry().asWkb())


def take_in(work: Work, file: Path) -> None:
    """Add its marks in their order, but for those that the `work` has already, and its classes and settings."""
    about = work_layers.about(file)
    if about.get("subject") not in SUBJECTS:
        raise UserError("{path} is not a work file of this panel.", path=file)
    if about["subject"] != work.subject.key:
        raise UserError(
            "That file holds work on {subject}. Choose that at the top of the panel first.",
            subject=tr(SUBJECTS[about["subject"]].label),
        )
    layers = {role: work_layers.role_layer(file, role) for role in work_layers.roles_of(work.subject)}
    found = [Mark(role, one) for role, layer in layers.items() for one in layer.getFeatures()]
    found.sort(key=lambda mark: mark.feature.id())
    legend = [Paint(*entry) for entry in about.get("legend", ())]
    legend = [paint._replace(name=own.name) if (own := named(work.legend(), paint.name)) else paint for paint in legend]
    present = set(map(_likeness, work.marks()))
    new = [work.mark(one.role, one.feature.geometry(), one.name) for one in found if _likeness(one) not in present]
    work.change(tr("Load earlier work"), new, legend=joined(legend, work.legend()))
    for name, value in about.get("settings", {}).items():
        if name in ("legend", "detail", "min_area"):
            work.set(name, value)

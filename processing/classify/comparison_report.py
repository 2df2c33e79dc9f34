"""The report on a comparison of methods."""

from typing import Any

import numpy as np
from PIL import Image

from ...algorithms.kernel import Array
from ..framework.messages import later, tr
from ..report.html import Section
from ..vector.legend import Legend

MEASURES = {
    "overall_accuracy": later("OA, %"),
    "average_accuracy": later("AA, %"),
    "kappa": later("Kappa, %"),
    "precision": later("Precision, %"),
    "recall": later("Recall, %"),
    "f1": later("F1, %"),
}


def comparison_sections(
    rows: list[dict[str, Any]],
    how: str,
    pictures: list[tuple[str, Image.Image]],
    legend: Legend,
    recalls: list[Array],
) -> list[Section]:
    """`rows` are the methods' figures, `how` they were obtained, and `recalls` each method's by class."""
    table = [[tr(text) for text in ("Method", *MEASURES.values(), later("Training, s"), later("Mapping, s"))]] + [
        [
            row["method"],
            *(f"{100 * row[name]:.2f} ± {100 * row[name + '_sd']:.2f}" for name in MEASURES),
            f"{row['training_seconds']:.1f}",
            f"{row['mapping_seconds']:.1f}",
        ]
        for row in rows
    ]
    by_class = [[tr("Class"), "", *(row["method"] for row in rows)]] + [
        [entry.name, entry.colour, *("-" if np.isnan(recall[i]) else f"{100 * recall[i]:.1f}" for recall in recalls)]
        for i, entry in enumerate(legend)
    ]
    sections = [
        Section(tr("Accuracy"), how, table),
        Section(tr("Recall, %"), table=by_class),
        Section(tr("Maps"), tr("From the last split."), pictures=pictures),
    ]
    if "rmse" in rows[0]:
        likeness = [
            [
                row["method"],
                f"{100 * row['map_accuracy']:.2f}",
                f"{row['rmse']:.2f}",
                f"{row['psnr']:.2f}",
                f"{row['ssim']:.4f}",
            ]
            for row in rows
        ]
        text = tr(
            "Both maps are drawn in the legend's colours, from 0 to 255, so RMSE, PSNR and SSIM depend on those "
            "colours."
        )
        sections.append(
            Section(
                tr("Against the reference map"),
                text,
                [[tr("Method"), tr("OA, %"), "RMSE", "PSNR, dB", "SSIM"], *likeness],
            )
        )
    return sections

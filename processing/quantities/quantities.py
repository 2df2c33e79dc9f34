"""From the layers that a user gives to their table of quantities."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain

import numpy as np
import pandas as pd

from ..drawing.condition import with_one_class_each
from ..drawing.drawing import Drawing
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..georeferencing.scale import is_picture_crs
from ..vector.damage import first_grades, kinds_in
from .measuring import is_damage
from .options import QuantityOptions
from .surveys import Reader, Survey, layer_files, pooled, surveys_of
from .table import quantities
from .zones import Zones


def _is_mapped(drawing: Drawing) -> bool:
    """Whether its coordinates are those of a wall or a site, and not of one photograph."""
    return bool(drawing.crs) and not is_picture_crs(drawing.crs)


def _surveys(options: QuantityOptions, zones: Zones | None, reader: Reader) -> tuple[Iterable[Survey], bool]:
    """The surfaces, and whether they are those of a batch."""
    source = options.folder or options.input
    if not source or (options.folder and options.input):
        raise UserError("Give either 'input', a layer of damage, or 'folder', which holds many.")
    files = layer_files(source, but=options.zones)
    if files is None:
        layers = [reader.read(source, options.class_field)]
        if options.lines:
            layers.append(reader.read_lines(options.lines))
        return [Survey("", pooled(layers))], False
    if options.lines:
        raise UserError("'lines' goes with a single layer. Put the layers of cracks into the folder instead.")
    surveys = surveys_of(files, options.class_field, reader)
    first = next(surveys)
    if zones and not zones.by_image and _is_mapped(first.drawing):
        return [Survey("", pooled([first.drawing, *(survey.drawing for survey in surveys)]))], False
    return chain([first], surveys), True


def _with_kinds_apart(drawing: Drawing) -> Drawing:
    """A feature that is named `flaking + soot` is one of each."""
    kinds = [kinds_in(entry.name) for entry in drawing.legend]
    if drawing.attributes is None or all(len(own) == 1 for own in kinds):
        return drawing
    legend = [entry._replace(name=kind) for entry, own in zip(drawing.legend, kinds, strict=True) for kind in own]
    firsts = np.cumsum([0, *map(len, kinds)])
    pairs = [(i, new) for i, label in enumerate(drawing.labels) for new in range(firsts[label], firsts[label + 1])]
    rows, labels = np.transpose(pairs)
    attributes = drawing.attributes.iloc[rows]
    return replace(drawing, geometries=drawing.geometries[rows], labels=labels, legend=legend, attributes=attributes)


def _with_one_word_a_grade(drawing: Drawing) -> Drawing:
    if drawing.attributes is None or "severity" not in drawing.attributes:
        return drawing
    words = list(drawing.attributes["severity"].unique())
    firsts = dict(zip(words, first_grades(words), strict=True))
    return replace(drawing, attributes=drawing.attributes.assign(severity=drawing.attributes["severity"].map(firsts)))


def _merged(survey: Survey, legend: str | None, progress: Progress) -> Survey:
    drawing = with_one_class_each(_with_one_word_a_grade(_with_kinds_apart(survey.drawing)), legend)
    if left_out := [entry.name for entry in drawing.legend if not is_damage(entry.name)]:
        progress.note("These classes were not counted as damage: {names}.", names=", ".join(left_out))
    return survey._replace(drawing=drawing)


def measure_layers(options: QuantityOptions, progress: Progress) -> pd.DataFrame:
    """The table that `quantities` makes."""
    zones = Zones(options.zones, options.zone_field) if options.zones else None
    reader = Reader(options.pixel_size, progress)
    surveys, in_batch = _surveys(options, zones, reader)
    merged = (_merged(survey, options.legend, progress) for survey in surveys)
    table = quantities(merged, zones, options.legend, in_batch, progress.note)
    reader.check_pixel_size()
    if not zones and table["share"].isna().any():
        progress.note(
            "The area of the whole surface is not known, so its shares are empty. Give its outline as 'zones'."
        )
    if (table["length_unit"] != "m").any():
        progress.note("A layer has no true scale, so its quantities are not in metres. Give 'pixel_size'.")
    return table

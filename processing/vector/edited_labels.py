"""Features that carry their class twice, as a code and a name, of which the user may have edited only one."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from .legend import Entry, Legend

Trusted = Literal["code", "name", "edit"]
"""Which of the two holds where they disagree. `edit` is the one that the user has changed."""


class Label(NamedTuple):
    """What one feature says of its class. A part that is missing is None or empty."""

    code: int | None
    name: str
    colour: str


def commonest(colours: Iterable[str]) -> str:
    """Of those that are not empty."""
    return next((colour for colour, _ in Counter(filter(None, colours)).most_common(1)), "")


def _voted_legend(labels: Sequence[Label]) -> Legend:
    """The legend before any edit: as many codes as possible paired with a name, and then as many features."""
    counts = Counter((label.code, label.name) for label in labels if label.code is not None and label.name)
    codes = sorted({code for code, _ in counts})
    names = sorted({name for _, name in counts})
    pairs = list(counts)
    if not len(pairs) == len(codes) == len(names):
        from scipy.optimize import linear_sum_assignment

        # Names were given their codes in alphabetical order, unless the samples had their own.
        alphabetical = dict(enumerate(sorted(names, key=str.casefold), 1))
        in_order = all((code, alphabetical.get(code)) in counts for code in codes)
        worth = np.zeros((len(codes), len(names)))
        column_of = {name: column for column, name in enumerate(names)}
        for (code, name), count in counts.items():
            as_given = in_order and alphabetical[code] == name
            worth[codes.index(code), column_of[name]] = 2 + as_given + count / len(labels)
        chosen = zip(*linear_sum_assignment(worth, maximize=True), strict=True)
        pairs = [(codes[row], names[column]) for row, column in chosen if worth[row, column]]
    colours: dict[tuple[int | None, str], list[str]] = {}
    for label in labels:
        colours.setdefault(label[:2], []).append(label.colour)
    return [Entry(code, name, commonest(colours[code, name])) for code, name in pairs]


def _name_was_edited(label: Label, of_code: Entry | None, of_name: Entry | None, styled: bool) -> bool:
    """The colour is seldom edited, so it sides with the field that was left alone. In doubt, the map shows the code."""
    with_code, with_name = (
        bool(entry and label.colour and entry.colour == label.colour) for entry in (of_code, of_name)
    )
    if with_code != with_name:
        return with_code
    return of_code is None or (styled and of_name is None)


def reconciled(labels: Sequence[Label], trusted: Trusted, styled: Legend, key: Callable[[str], str]) -> list[Label]:
    """The labels with a name each, and one code at most for each name. Names with one `key` are one.

    `styled` is the legend that the layer is shown with. It counts only if it has most of the layer's names.
    """
    distinct = dict.fromkeys(labels)
    spellings = {key(label.name): label.name for label in reversed(distinct)}
    respelt = {label: label._replace(name=spellings[key(label.name)]) for label in distinct}
    labels = [respelt[label] for label in labels]
    styled = [entry._replace(name=spellings.get(key(entry.name), entry.name)) for entry in styled]
    names = {label.name for label in labels if label.name}
    is_styled = bool(styled) and 2 * len(names & {entry.name for entry in styled}) >= len(names)
    legend = styled if is_styled else _voted_legend(labels)
    by_code = {entry.code: entry for entry in legend}
    by_name = {entry.name: entry for entry in legend}

    def follows_name(label: Label) -> bool:
        if label.code is None or not label.name:
            return label.code is None
        if trusted != "edit":
            return trusted == "name"
        return _name_was_edited(label, by_code.get(label.code), by_name.get(label.name), is_styled)

    def known(label: Label) -> Label | None:
        entry = by_name.get(label.name) if follows_name(label) else by_code.get(label.code)  # type: ignore[arg-type]
        if entry is None:
            return None
        agrees = (label.code, label.name) == (entry.code, entry.name)
        return label if agrees else Label(entry.code, entry.name, entry.colour)

    settled = {label: known(label) for label in dict.fromkeys(labels)}
    # What is left are new classes. Each keeps its other field too, if no class has taken that.
    name_of = {label.code: label.name for label in settled.values() if label}
    code_of = {label.name: label.code for label in settled.values() if label}
    for label in sorted((label for label in settled if not settled[label]), key=lambda label: not label.name):
        if follows_name(label):
            code = code_of.setdefault(label.name, None if label.code in name_of else label.code)
            name_of.setdefault(code, label.name)
            settled[label] = label._replace(code=code)
        else:
            is_free = label.name and label.name not in code_of
            name = name_of.setdefault(label.code, label.name if is_free else str(label.code))
            code_of.setdefault(name, label.code)
            settled[label] = Label(label.code, name, label.colour if label.name in ("", name) else "")
    return [settled[label] or label for label in labels]

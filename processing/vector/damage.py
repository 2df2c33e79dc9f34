"""What the names in a condition survey mean: a kind of damage, sound surface, or a severity."""

import re
from itertools import cycle

from ..framework.messages import later
from ..framework.names import code_in, meaning
from ..framework.parameters import LEGENDS
from .layers import Note
from .legend import Entry, Legend, Symbol
from .legend_files import read_legend, spelling
from .patterns import PATTERNS

SOUND_COLOUR = "#f2f2f2"
_SOUND = re.compile(r"(sound|intact|undamaged|no damage|healthy)(?![a-z])|完好|无病害|无损|未损|正常|健康")
_SPARE_COLOURS = ("#6a3d9a", "#00796b", "#ad1457", "#37474f", "#bf5b00", "#1a49a8", "#557a00")

KIND_FIELDS = ("病害类型", "病害名称", "病害", "damage_type")
GENERAL_KIND_FIELDS = ("damage", "kind", "type", "类型", "类别", "名称")
SEVERITY_FIELDS = ("severity", "程度", "病害程度", "严重程度", "等级", "病害等级")
GRADES = {
    0.6: ("1", "slight", "light", "minor", "mild", "low", "轻", "轻度", "轻微"),
    1.0: ("2", "moderate", "medium", "中", "中度", "中等"),
    1.7: ("3", "severe", "serious", "heavy", "high", "重", "重度", "严重"),
}
"""By how much each of three severities multiplies a symbol's line weight, and the words for it."""


def is_sound(name: str) -> bool:
    """Whether a class is sound surface, as `sound`, `Sound red` and 完好2 are."""
    return _SOUND.match(spelling(name)) is not None


def kinds_in(name: str) -> list[str]:
    """The kinds of damage that a class stands for. `flaking + soot` is where the two overlap."""
    kinds = [kind.strip() for kind in re.split("[+＋]", name)]
    return kinds if all(kind[:1].isalpha() for kind in kinds) else [name]


def weight_factor(severity: str) -> float | None:
    """That of one of the `GRADES`, and None for any other word."""
    return next((factor for factor, words in GRADES.items() if meaning(severity) in words), None)


def first_grades(severities: list[str]) -> list[str]:
    """For each severity, the first of them that means the same, as `1`, 轻度 and `slight` do."""
    firsts: dict[object, str] = {}
    return [firsts.setdefault(weight_factor(word) or spelling(word), word) for word in severities]


def severity_order(severity: str) -> tuple[float, int, str]:
    """A key that puts the slightest first, and no severity last."""
    return weight_factor(severity) or (2 if severity else 3), code_in(severity) or 0, severity


def _with_spare_symbols(legend: Legend, wanting: list[int]) -> Legend:
    """The entries at these indices get patterns that no other has, for as long as there are any."""
    taken = {entry.drawn_as.pattern for i, entry in enumerate(legend) if i not in wanting}
    usable = [name for name in PATTERNS if name not in ("dots", "band", "none", "solid")]
    patterns = cycle(sorted(usable, key=taken.__contains__))
    legend, symbols = list(legend), dict[str, Symbol]()
    for i in wanting:
        name = spelling(legend[i].name)
        if name not in symbols:
            # Motifs at one spacing would fall on one another wherever two kinds overlap.
            symbols[name] = Symbol(0.25, pattern=next(patterns), spacing=3.5 + len(symbols) % 4 / 4, size=1.8)
        legend[i] = legend[i]._replace(symbol=symbols[name])
    return legend


def with_patterns(legend: Legend) -> Legend:
    """Each class that has no pattern gets one, and keeps its colour."""
    return _with_spare_symbols(legend, [i for i, entry in enumerate(legend) if not entry.drawn_as.pattern])


def symbolised(legend: Legend, source: str, note: Note) -> Legend:
    """With the colours and symbols that the legend `source` has for these names. Codes, names and order are kept.

    Sound surface is pale and bare. A kind that the legend lacks gets a spare symbol, and a note tells of it.
    """
    kinds, colours = read_legend(source), cycle(_SPARE_COLOURS)
    entries, lacking = list[Entry](), list[int]()
    for i, entry in enumerate(legend):
        if kind := kinds.get(spelling(entry.name)):
            entries.append(entry._replace(colour=kind.colour, symbol=kind.symbol))
        elif is_sound(entry.name):
            entries.append(entry._replace(colour=SOUND_COLOUR, symbol=Symbol(pattern="none")))
        else:
            entries.append(entry._replace(colour=next(colours)))
            lacking.append(i)
    if lacking:
        text = later(
            "The legend lacks these names, so they got spare symbols: {names}. To choose theirs, use 'Copy a legend' "
            "and add them."
        )
        note(text, names=", ".join(legend[i].name for i in lacking[:20]))
    return _with_spare_symbols(entries, lacking)


def first_names(names: list[str], source: str | None) -> list[str]:
    """For each name, the first of them that means the same: by its `spelling`, or by the legend `source`."""
    kinds = read_legend(source) if source else {}
    firsts: dict[object, str] = {}
    return [firsts.setdefault(kinds.get(spelling(name), spelling(name)), name) for name in names]


def in_words_of(known: Legend, others: Legend) -> Legend:
    """The `others`, under the names of those `known` classes that a built-in legend, or being sound, makes the same."""
    names = [entry.name for entry in (*known, *others)]
    for source in LEGENDS:
        names[len(known) :] = first_names(names, source)[len(known) :]
    sound = next((entry.name for entry in known if is_sound(entry.name)), None)
    renamed = (sound if sound and is_sound(name) else name for name in names[len(known) :])
    return [entry._replace(name=name) for entry, name in zip(others, renamed, strict=True)]

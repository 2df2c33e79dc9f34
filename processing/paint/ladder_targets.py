"""The pigments of a ladder and each swatch's shares of them, from columns or from compositions."""

from collections.abc import Sequence

import numpy as np

from ...algorithms.kernel import Array
from ..framework.messages import UserError, tr
from ..framework.names import meaning
from ..framework.progress import Progress
from ..spectra.compositions import composition_of, pair_in
from ..spectra.concentrations import fractions
from ..spectra.pigment_names import chinese_name, first_spellings
from ..spectra.recipes import Recipes, compositions, in_first_spellings
from ..spectra.swatches import Swatch, without_unit
from ..vector.typed import typed_names


def _check_one_ladder(swatches: Sequence[Swatch]) -> None:
    """Swatches whose concentrations are in one column must not say that they are of different pigments."""
    texts = {swatch.field("composition") for swatch in swatches}
    mixtures = [pair_in(text) or list(composition_of(text)) for text in sorted(texts)]
    firsts = [pair[0] for text in sorted(texts) if (pair := pair_in(text))]
    stated = [name for swatch in swatches if (name := swatch.field("pigment"))]
    steps = {(swatch.field("pigment"), swatch.field("concentration")) for swatch in swatches}
    if len(steps) == len(set(stated)) > 2:  # The column names each step, to group its replicates.
        stated = []
    spellings = first_spellings([*(name for names in mixtures for name in names), *stated])
    sets = [{spellings[name] for name in names} for names in mixtures]
    several = any(len({spellings[name] for name in names}) > 1 for names in (firsts, stated))
    if several or set[str]().union(*sets) not in [*sets, set()]:
        raise UserError(
            "{path} holds more than one ladder, of {names}. Name the pigment of one in 'target'.",
            path=swatches[0].source,
            names=", ".join(list(dict.fromkeys(spellings.values()))[:40]),
        )


def _by_columns(swatches: Sequence[Swatch], targets: list[str], shares: Array) -> tuple[list[str], Array]:
    """From the `shares` in the target columns. What they leave is one more pigment."""
    names = [without_unit(name) or name for name in targets]
    left = 1 - shares.sum(1)
    if np.nanmin(left, initial=0) < -0.011:
        raise UserError(
            "The shares of '{name}' add up to more than the whole.", name=swatches[int(np.nanargmin(left))].name
        )
    if len(targets) == 1 or np.nanmax(left, initial=0) > 0.011:
        shares = np.c_[shares, left.clip(0)]
        pairs = [pair for swatch in swatches if (pair := pair_in(swatch.field("composition")))]
        names = pairs[0] if len(targets) == 1 and len(pairs) == len(swatches) else [*names, tr("the rest")]
    return names, shares / shares.sum(1, keepdims=True)


def _recipes(swatches: Sequence[Swatch], unit: str, progress: Progress) -> Recipes:
    """Their compositions. Where a swatch has only a pigment and a concentration, the rest is one more pigment."""
    recipes = compositions(swatches, unit, progress)
    tints = [i for i, swatch in enumerate(swatches) if swatch.field("pigment") and not swatch.field("composition")]
    shares = fractions([swatches[i] for i in tints], ["concentration"], unit, progress)[:, 0]
    for i, share in zip(tints, shares, strict=True):
        parts = {swatches[i].field("pigment"): share, tr("the rest"): 1 - share}
        recipes[i] = {name: part for name, part in parts.items() if part > 0}
    return in_first_spellings(recipes)


def _by_composition(known: Recipes, targets: list[str]) -> tuple[list[str], Array]:
    """The swatches that hold only the target pigments; or, for one target, only it and what it is mixed with."""
    partners = [name for shares in known if targets[0] in shares for name in shares] if len(targets) == 1 else []
    names = list(dict.fromkeys([*targets, *partners]))
    rows = [
        [shares.get(name, 0) if shares and shares.keys() <= set(names) else np.nan for name in names]
        for shares in known
    ]
    return names, np.array(rows)


def _by_chinese_name(names: list[str]) -> dict[str, str]:
    """Those of the `names` that have a Chinese name to themselves."""
    chinese = [chinese_name(name) for name in names]
    return {own: name for own, name in zip(chinese, names, strict=True) if own and chinese.count(own) == 1}


def target_shares(
    swatches: Sequence[Swatch], source: str, target: str | None, unit: str, progress: Progress
) -> tuple[list[str], Array]:
    """The pigments that the `target` stands for, and each swatch's shares, or NaN."""
    headings = list(dict.fromkeys(heading for swatch in swatches for heading in swatch.fields))
    every = swatches[0]._replace(fields=dict.fromkeys(headings, ""))
    text = target or every.heading("concentration") or (headings[0] if len(headings) == 1 else "")
    targets = [text] if every.heading(text) else typed_names(text)
    if targets and all(map(every.heading, targets)):
        shares = fractions(swatches, targets, unit, progress)
        if len(targets) == 1:
            _check_one_ladder([swatch for swatch, share in zip(swatches, shares[:, 0], strict=True) if share > 0])
        return _by_columns(swatches, targets, shares)
    known = _recipes(swatches, unit, progress)
    pigments = list(dict.fromkeys(name for shares in known for name in shares))
    chinese = _by_chinese_name(pigments)
    spellings = first_spellings([*pigments, *targets])
    named = [spellings[name] if spellings[name] in pigments else chinese.get(meaning(name), "") for name in targets]
    if pigments and all(named):
        return _by_composition(known, named or pigments)
    raise UserError(
        "'target' must name the columns of concentration, or pigments of the compositions. {path} has: {names}.",
        path=source,
        names=", ".join([*headings, *pigments][:40]) or "-",
    )

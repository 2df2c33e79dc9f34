"""A user's swatches as a ladder to learn concentration from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.concentration import MOST_PIGMENTS
from ...algorithms.mixing.ladder import Ladder
from ..framework.messages import UserError, tr
from ..framework.progress import Progress
from ..spectra.pigment_names import chinese_name
from ..spectra.recipes import Films, compositions, fractions
from ..spectra.swatches import Swatch, common_bands, on_bands, without_unit
from ..vector.legend import meaning, tidy
from ..vector.typed import typed_names

MOST_BANDS, MOST_STEPS = 64, 150


class NamedLadder(NamedTuple):
    """With its pigments' names and its wavelengths."""

    ladder: Ladder
    pigments: list[str]
    wavelengths: Array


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
        stated, *others = {tuple(map(tidy, swatch.field("composition").split("+"))) for swatch in swatches}
        is_pair = len(targets) == 1 and len(stated) == 2 and not others
        names = list(stated) if is_pair else [*names, tr("the rest")]
    return names, shares / shares.sum(1, keepdims=True)


def _by_composition(known: list[dict[str, float]], targets: list[str]) -> tuple[list[str], Array]:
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


def _shares(
    swatches: Sequence[Swatch], source: str, target: str | None, unit: str, progress: Progress
) -> tuple[list[str], Array]:
    """The pigments that the `target` stands for, and each swatch's shares, or NaN."""
    headings = list(dict.fromkeys(heading for swatch in swatches for heading in swatch.fields))
    every = swatches[0]._replace(fields=dict.fromkeys(headings, ""))
    text = target or every.heading("concentration") or (headings[0] if len(headings) == 1 else "")
    targets = [text] if every.heading(text) else typed_names(text)
    if targets and all(map(every.heading, targets)):
        return _by_columns(swatches, targets, fractions(swatches, targets, unit, progress))
    known = compositions(swatches, unit, progress)
    pigments = {meaning(name): name for shares in known for name in shares}
    named = _by_chinese_name(list(pigments.values())) | pigments
    if pigments and all(meaning(name) in named for name in targets):
        return _by_composition(known, [named[meaning(name)] for name in targets] or list(pigments.values()))
    raise UserError(
        "'target' must name the columns of concentration, or pigments of the compositions. {path} has: {names}.",
        path=source,
        names=", ".join([*headings, *pigments.values()][:40]) or "-",
    )


def films_of(swatches: Sequence[Swatch], spectra: Array, shares: Array, progress: Progress) -> Ladder:
    """The swatches whose `shares` are known: over black and white if most were measured so, and otherwise as opaque."""
    films = Films.of(swatches)
    known = np.isfinite(shares[films.swatches.max(1)]).all(1)
    if not (films.paired & known).sum() > known.sum() / 2:
        single = films.swatches[known]
        single = np.where(single[:, 1] >= 0, single[:, 1], single[:, 0])
        return Ladder(spectra[single], shares[single], np.empty((0, spectra.shape[1])))
    if lone := np.count_nonzero(known & ~films.paired):
        progress.note(
            "Swatches left out because they were not measured over both black and white: {count}.", count=lone
        )
    pairs = films.swatches[known & films.paired]
    odd = pairs[np.abs(shares[pairs[:, 0]] - shares[pairs[:, 1]]).max(1) > 1e-6]
    if len(odd):
        raise UserError("'{name}' has one recipe over black and another over white.", name=swatches[odd[0, 0]].name)
    return Ladder(spectra[pairs].reshape(len(pairs), -1), shares[pairs.max(1)], films.grounds(spectra))


def read_ladder(
    swatches: Sequence[Swatch], source: str, target: str | None, unit: str, progress: Progress
) -> NamedLadder:
    """Of the swatches from a `source`, whose concentrations the `target` names as columns or as pigments."""
    pigments, shares = _shares(swatches, source, target, unit, progress)
    known, cards = np.isfinite(shares.sum(1)), Films.of(swatches).cards
    if blank := sum(not known[i] and i not in cards for i in range(len(swatches))):
        progress.note("Swatches left out because they have no concentration of these pigments: {count}.", count=blank)
    used = [i for i in range(len(swatches)) if known[i] or i in cards]
    swatches, shares = [swatches[i] for i in used], shares[used]
    if not known.any():
        raise UserError("{path} has no swatches with a concentration.", path=source)
    wavelengths = common_bands(swatches, source, MOST_BANDS)
    ladder = films_of(swatches, on_bands(swatches, wavelengths), shares, progress)
    steps = ladder.pooled().shares
    if not 2 <= len(pigments) <= MOST_PIGMENTS or len(steps) > MOST_STEPS:
        raise UserError(
            "There are {pigments} pigments in {steps} recipes. A ladder may have 2 to 6 pigments, in at most 150 "
            "recipes. Name fewer in 'target', or use 'Unmix pigments'.",
            pigments=len(pigments),
            steps=len(steps),
        )
    if len(steps) <= len(pigments) or np.linalg.matrix_rank(steps, 1e-6) < len(pigments):
        raise UserError(
            "The ladder has {steps} different recipes, and {pigments} pigments need at least {least}, in which each "
            "of them varies.",
            steps=len(steps),
            pigments=len(pigments),
            least=len(pigments) + 1,
        )
    # The order of a table's rows must not matter, but a replicate's place within its step says which it is.
    return NamedLadder(ladder.where(np.argsort(ladder.steps(), kind="stable")), pigments, wavelengths)

"""A user's swatches as a ladder to learn concentration from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.concentration import MOST_PIGMENTS
from ...algorithms.mixing.ladder import Ladder
from ..framework.job import Job
from ..framework.messages import UserError, tr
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


def _by_columns(job: Job, swatches: Sequence[Swatch], targets: list[str]) -> tuple[list[str], Array]:
    shares, names = fractions(job, swatches, targets), [without_unit(name) or name for name in targets]
    left = 1 - shares.sum(1)
    if np.nanmin(left, initial=0) < -0.011:
        raise UserError(
            "The shares of '{name}' add up to more than the whole.", name=swatches[int(np.nanargmin(left))].name
        )
    if len(targets) == 1 or np.nanmax(left, initial=0) > 0.011:
        shares, names = np.c_[shares, left.clip(0)], [*names, tr("the rest")]
        both = {tuple(map(tidy, swatch.field("composition").split("+"))) for swatch in swatches}
        names = list(pair) if len(targets) == len(both) == 1 and len(pair := both.pop()) == 2 else names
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


def _shares(job: Job, swatches: Sequence[Swatch]) -> tuple[list[str], Array]:
    """The pigments that the job's `target` stands for, and each swatch's shares, or NaN."""
    headings = list(dict.fromkeys(heading for swatch in swatches for heading in swatch.fields))
    every = swatches[0]._replace(fields=dict.fromkeys(headings, ""))
    text = job.target or every.heading("concentration") or (headings[0] if len(headings) == 1 else "")
    targets = [text] if every.heading(text) else typed_names(text)
    if targets and all(map(every.heading, targets)):
        return _by_columns(job, swatches, targets)
    known = compositions(job, swatches)
    pigments = {meaning(name): name for shares in known for name in shares}
    named = _by_chinese_name(list(pigments.values())) | pigments
    if pigments and all(meaning(name) in named for name in targets):
        return _by_composition(known, [named[meaning(name)] for name in targets] or list(pigments.values()))
    raise UserError(
        "'target' must name the columns of concentration, or pigments of the compositions. {path} has: {names}.",
        path=job.input,
        names=", ".join([*headings, *pigments.values()][:40]) or "-",
    )


def films_of(job: Job, swatches: Sequence[Swatch], spectra: Array, shares: Array) -> Ladder:
    """The swatches whose `shares` are known: over black and white if most were measured so, and otherwise as opaque."""
    films = Films.of(swatches)
    known = np.isfinite(shares[films.swatches.max(1)]).all(1)
    if not (films.paired & known).sum() > known.sum() / 2:
        single = films.swatches[known]
        single = np.where(single[:, 1] >= 0, single[:, 1], single[:, 0])
        return Ladder(spectra[single], shares[single], np.empty((0, spectra.shape[1])))
    if lone := np.count_nonzero(known & ~films.paired):
        job.note("Swatches left out because they were not measured over both black and white: {count}.", count=lone)
    pairs = films.swatches[known & films.paired]
    if len(odd := pairs[np.abs(shares[pairs[:, 0]] - shares[pairs[:, 1]]).max(1) > 1e-6]):
        raise UserError("'{name}' has one recipe over black and another over white.", name=swatches[odd[0, 0]].name)
    return Ladder(spectra[pairs].reshape(len(pairs), -1), shares[pairs.max(1)], films.grounds(spectra))


def read_ladder(job: Job, swatches: Sequence[Swatch]) -> NamedLadder:
    """By the job's `target`."""
    pigments, shares = _shares(job, swatches)
    known, cards = np.isfinite(shares.sum(1)), Films.of(swatches).cards
    if blank := sum(not known[i] and i not in cards for i in range(len(swatches))):
        job.note("Swatches left out because they have no concentration of these pigments: {count}.", count=blank)
    used = [i for i in range(len(swatches)) if known[i] or i in cards]
    swatches, shares = [swatches[i] for i in used], shares[used]
    if not known.any():
        raise UserError("{path} has no swatches with a concentration.", path=job.input)
    wavelengths = common_bands(job, swatches, MOST_BANDS)
    ladder = films_of(job, swatches, on_bands(swatches, wavelengths), shares)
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

"""A user's swatches as a ladder to learn concentration from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...algorithms.kernel import Array
from ...algorithms.mixing.calibration import Trial
from ...algorithms.mixing.concentration import MOST_PIGMENTS
from ...algorithms.mixing.ladder import Ladder
from ..framework.messages import UserError
from ..framework.progress import Progress
from ..spectra.recipes import Films
from ..spectra.swatches import Swatch, common_bands, on_bands
from .ladder_targets import target_shares
from .short_spectra import long_enough

MOST_BANDS, MOST_STEPS = 64, 150


class NamedLadder(NamedTuple):
    """With its pigments' names and its wavelengths."""

    ladder: Ladder
    pigments: list[str]
    wavelengths: Array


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
    pigments, shares = target_shares(swatches, source, target, unit, progress)
    known, cards = np.isfinite(shares.sum(1)), Films.of(swatches).cards
    if blank := sum(not known[i] and i not in cards for i in range(len(swatches))):
        progress.note("Swatches left out because they have no concentration of these pigments: {count}.", count=blank)
    used = [i for i in range(len(swatches)) if known[i] or i in cards]
    if not known.any():
        raise UserError("{path} has no swatches with a concentration.", path=source)
    used = np.array(used)[long_enough([swatches[i] for i in used], progress)].tolist()
    swatches, shares = [swatches[i] for i in used], shares[used]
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


def check_explained(ladder: Ladder, trial: Trial | None, source: str, progress: Progress) -> None:
    """The errors count only swatches that got an answer, so say how many got none. Most replicates must get one."""
    if not trial:
        return
    if trial.answered.mean() < 0.5 and ladder.replicate_folds() is not None:
        raise UserError(
            "Swatches of one concentration in {path} are unlike each other. It may hold several ladders, or wrong "
            "concentrations. Give one ladder at a time.",
            path=source,
        )
    if not trial.answered.all():
        progress.note(
            "Held-out swatches that got no answer, and are not counted in the errors: {count} of {total}.",
            count=np.count_nonzero(~trial.answered),
            total=len(trial.answered),
        )

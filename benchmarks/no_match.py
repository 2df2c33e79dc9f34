"""Whether strangers get no match, and pigments that are present keep their answer. Name parts to run only those.

Every other Kremer pigment, in the order of their numbers, was used to choose the constants. These are the rest.
"""

import importlib
from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from bench import DATA, heading, row, run_chosen
from danqing.algorithms.colour.colorimetry import resampling
from danqing.algorithms.mixing.acceptance import Acceptance, Limits
from danqing.algorithms.mixing.calibration import fit_concentration
from danqing.algorithms.mixing.concentration import Camera
from danqing.algorithms.mixing.kubelka_munk import Paints, Surface, layer, remission
from danqing.algorithms.mixing.ladder import Ladder
from danqing.algorithms.mixing.palettes import shortlist
from danqing.algorithms.mixing.unmixing import Unmixer
from danqing.algorithms.spectral.identification import Identifier, nearest_shades
from danqing.algorithms.spectral.library_matching import Matcher
from danqing.algorithms.spectral.library_rejection import MAX_MISFIT, limits, roughness
from danqing.processing.tools.unmix_pigments import MIXTURE_MISFIT
from spectral.io import envi

scenes = importlib.import_module("spectral_scenes")
WIDE, VISIBLE, FEW = np.linspace(410, 990, 59), np.arange(410.0, 701, 10), np.linspace(420, 900, 8)
TWINS = (3, 5, 8)
"""A near twin is within so many degrees of spectral angle, and within a factor of two in brightness."""
Library = list[np.ndarray]
"""Each pigment's shades (shades, bands)."""
Tool = Callable[[Library, np.ndarray], int | None]
"""Gives the index of the pigment that a spectrum is named as."""


def kremer(bands: np.ndarray) -> Library:
    """The pigments of four shades, in the order of their numbers."""
    folder = DATA / "pigment_library"
    library = envi.open(folder / "__speclib_averages.hdr", folder / "__speclib_averages.sli")
    numbers = np.array(library.metadata["pnumber"])
    spectra = library.spectra @ resampling(np.array(library.bands.centers), bands).T
    return [spectra[numbers == number][:4] for number in np.unique(numbers) if (numbers == number).sum() >= 4]


def usgs(bands: np.ndarray) -> Library:
    """One spectrum of each mineral."""
    folder, library = DATA / "usgs_spectra", []
    for path in sorted(folder.glob("*_AREF.txt")):
        instrument = "ASD" if "_ASD" in path.name else "BECK"
        wavelengths = 1000 * np.loadtxt(next(folder.glob(f"*Wavelengths_{instrument}*")), skiprows=1)
        values = np.loadtxt(path, skiprows=1)
        library.append(np.interp(bands, wavelengths[values > 0], values[values > 0])[None])
    return library


def oils(bands: np.ndarray) -> Library:
    """The unmixed paints. Their two shades are the film over black and over white."""
    table = pd.read_csv(next((DATA / "paint_mixtures").glob("*data.txt")), sep="\t").set_index("Name")
    spectra = table.iloc[:, -31:] / 100 @ resampling(np.arange(400.0, 701, 10), bands).T
    return [spectra.loc[[f"{number:02}A_ob", f"{number:02}A_ow"]].to_numpy() for number in range(1, 18)]


def nearest_twin(spectrum: np.ndarray, others: np.ndarray) -> float:
    """The least angle to those of `others` (n, bands) that are within a factor of two in brightness."""
    size, sizes = np.linalg.norm(spectrum), np.linalg.norm(others, axis=1)
    angles = np.degrees(np.arccos((others @ spectrum / sizes / size).clip(-1, 1)))
    return float(angles[(sizes < 2 * size) & (size < 2 * sizes)].min(initial=90))


def worn(rng: np.random.Generator, spectrum: np.ndarray, earth: np.ndarray) -> np.ndarray:
    """Under up to 20% of grey or earthen dust, in light of 0.65 to 1.15, with noise of 0.003."""
    hidden, dust = rng.uniform(0, 0.2), earth if rng.random() < 0.5 else rng.uniform(0.25, 0.45)
    return (spectrum + hidden * (dust - spectrum)) * rng.uniform(0.65, 1.15) + rng.normal(0, 0.003, len(spectrum))


def flat(library: Library) -> tuple[np.ndarray, np.ndarray]:
    """All shades, and their pigments."""
    return np.concatenate(library), np.repeat(np.arange(len(library)), list(map(len, library)))


def search(library: Library, spectrum: np.ndarray) -> int | None:
    """As 'Search a library'."""
    (shades, owners), spectra = flat(library), spectrum[:, None]
    rows, misfits = nearest_shades(shades, owners, spectra, 1)
    return owners[rows[0, 0]] if misfits[0, 0] <= limits(spectra, roughness(spectra))[0] else None


def match(library: Library, spectrum: np.ndarray) -> int | None:
    """As 'Match a library' for a region."""
    shades, owners = flat(library)
    matcher = Matcher.of("auto", shades.T, owners)
    rows, _, matched = Identifier(matcher, shades, owners, 12, MAX_MISFIT).judge(spectrum[:, None], 0)
    return matcher.owners[rows[0, 0]] if matched[0] else None


def unmix(library: Library, spectrum: np.ndarray) -> int | None:
    """As 'Unmix pigments' for a table: the pigment with the largest share."""
    ratios, spectra = remission(np.array([shades[0] for shades in library])), spectrum[:, None]
    unmixer = Unmixer(Paints(ratios, np.ones_like(ratios), Surface()), ratios[:0], 3)
    chosen, found = shortlist(unmixer, spectrum), np.zeros((len(library) + 2, 1))
    found[[*chosen, -2, -1]] = unmixer.among(chosen)(spectra, wall=True)
    shares = Acceptance.of(*flat(library), Limits(MIXTURE_MISFIT, 0.05), 0).judge(spectra, found, roughness(spectra))[0]
    return int(shares.argmax()) if np.isfinite(shares).all() else None


def leaving_out(pigments: Library, tested: range, small: bool) -> Iterator[tuple[Library, np.ndarray]]:
    """Each tested pigment's shades, after the other pigments: all, or 4 to 19 of them."""
    rng = np.random.default_rng(0)
    for i in tested:
        others = np.delete(np.arange(len(pigments)), i)
        others = rng.choice(others, rng.integers(4, 20), replace=False) if small else others
        yield [pigments[j] for j in others], pigments[i]


def percent(flags: list[bool]) -> str:
    """Or a dash, of none."""
    return f"{100 * np.mean(flags):.1f}" if len(flags) else "-"


def scores(tool: Tool, trials: Iterator[tuple[Library, np.ndarray]], bands: np.ndarray) -> list[str]:
    """A row's figures."""
    rng, earth = np.random.default_rng(1), scenes.usgs("Natural_umber", bands) + 0.2
    refused, answers = defaultdict(list), defaultdict(list)
    for others, shades in trials:
        for shade in shades:
            twin = nearest_twin(shade, np.concatenate(others))
            if twin > min(TWINS):
                stranger = tool(others, shade) is None
                for angle in TWINS:
                    refused[angle] += [stranger] * (twin > angle)
        for i in rng.integers(len(shades), size=1 if len(shades) == 4 else 8):
            answers["worn"].append(tool([shades, *others], worn(rng, shades[i], earth)))
            if len(shades) > 1:
                noisy = shades[i] + rng.normal(0, 0.003, len(bands))
                answers["held out"].append(tool([np.delete(shades, i, 0), *others], noisy))
    cells = [percent(refused[3]), f"{percent(refused[5])} of {len(refused[5])}", percent(refused[8])]
    for found in (answers["worn"], answers["held out"]):
        answered, right = [answer is not None for answer in found], [answer == 0 for answer in found]
        cells.append(f"{percent(answered)} ({percent(right)})" if found else "-")
    return cells


def libraries() -> None:
    """Percent of strangers with no match; percent of present shades answered, and in brackets named rightly."""
    heading("Library", "Bands", "Tool", "No twin in 3°", "In 5°", "In 8°", "Worn", "Shade held out")
    cases = [("Kremer, all", kremer, bands) for bands in (WIDE, FEW)]
    cases += [("Kremer, 5 to 20", kremer, bands) for bands in (WIDE, VISIBLE, FEW)]
    for name, read, bands in [*cases, ("USGS", usgs, WIDE), ("Oil paints", oils, VISIBLE)]:
        pigments = read(bands)
        tested = range(1, len(pigments), 2) if read is kremer else range(len(pigments))
        for tool in (search, match, unmix):
            trials = leaving_out(pigments, tested, "5 to 20" in name)
            row([name, len(bands), tool.__name__, *scores(tool, trials, bands)])


def mixtures(pair: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Two-constant Kubelka-Munk paint, as in the yardstick's ladder."""
    first = shares[:, None] * 1.15 * (VISIBLE / 550) ** -0.5
    return layer(first * remission(pair[0]) + (1 - shares[:, None]) * remission(pair[1]), first + 1 - shares[:, None])


def ladders() -> None:
    """Percent of foreign shades with no-data, and of own mixtures answered; in brackets, on the worst of 16 ladders."""
    rng, steps = np.random.default_rng(0), np.linspace(0, 1, 11).repeat(3)
    pigments, earth = np.array(kremer(VISIBLE)[1::2]).clip(0.01, 0.95), scenes.usgs("Natural_umber", VISIBLE) + 0.2
    figures = defaultdict(list)
    for number in range(16):
        pair = pigments[rng.choice(len(pigments), 2, replace=False), number % 4]
        spectra = mixtures(pair, steps) * rng.normal(1, 0.02, (len(steps), 1)) + rng.normal(0, 0.003, (len(steps), 1))
        ladder = Ladder(spectra + rng.normal(0, 0.001, spectra.shape), np.c_[steps, 1 - steps], spectra[:0])
        model, own = fit_concentration(ladder, "auto", 0, lambda: None)[0], mixtures(pair, np.linspace(0, 1, 201))
        for bands in (VISIBLE, np.linspace(410, 700, 8)):
            seeing = resampling(VISIBLE, bands)
            estimate = model.estimator(Camera(seeing, resampling(bands, VISIBLE)))
            foreign, seen = np.concatenate(pigments) @ seeing.T, own @ seeing.T
            twins = np.array([nearest_twin(shade, seen) for shade in foreign])
            refused = np.isnan(estimate(foreign.T)[0])
            kept = np.isfinite(estimate(np.array([worn(rng, paint, seeing @ earth) for paint in seen]).T)[0])
            figures[len(bands)].append([*(refused[twins > angle].mean() for angle in TWINS), kept.mean()])
    heading("Bands", "No twin in 3°", "In 5°", "In 8°", "Own mixtures, worn")
    for count, found in figures.items():
        row([count, *(f"{100 * column.mean():.1f} ({100 * column.min():.1f})" for column in np.array(found).T)])


if __name__ == "__main__":
    run_chosen(libraries, ladders)

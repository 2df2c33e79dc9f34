"""How far spectra are from references: by distance, angle or divergence."""

import numpy as np

from ..kernel import Array

SHADE = 0.06
"""For `auto`: the angle, in radians, that a factor of e in brightness counts as."""


def _shares(spectra: Array) -> tuple[Array, Array]:
    """Spectra (bands, n) scaled to sum 1, and their logarithms. Noise may take a dark band below zero."""
    shares = np.maximum(spectra, 0.01 * np.abs(spectra).mean(0) + np.float32(1e-20))
    shares /= shares.sum(0)
    return shares, np.log(shares)


def _squares(spectra: Array) -> Array:
    return np.einsum("ij,ij->j", spectra, spectra) + np.float32(1e-30)


def embedded(measure: str, spectra: Array) -> Array:
    """Spectra (bands, n) as points whose squared Euclidean distances are the `distances` of mdc, sam or auto."""
    if measure == "mdc":
        return spectra
    squares = _squares(spectra)
    directions = spectra / np.sqrt(squares)
    return directions if measure == "sam" else np.vstack([directions, np.float32(SHADE / 2) * np.log(squares)])


def distances(measure: str, references: Array, spectra: Array) -> Array:
    """(references, spectra), from arrays with the band first. Each measure is given squared, as it is quicker to rank.

    mdc is the Euclidean distance, sam the chord of the spectral angle, and sid the root of the divergence. auto is sam
    with a small charge for a difference in brightness, without which black would match white.
    """
    references = references.astype(np.float32)
    if measure == "auto":
        return distances("mdc", embedded(measure, references), embedded(measure, spectra))
    if measure == "sid":
        (p, log_p), (q, log_q) = _shares(spectra), _shares(references)
        return (p * log_p).sum(0) + (q * log_q).sum(0)[:, None] - log_q.T @ p - q.T @ log_p
    own, theirs = _squares(spectra), _squares(references)
    if measure == "mdc":
        return own + theirs[:, None] - 2 * references.T @ spectra
    return (-2 * references / np.sqrt(theirs)).T @ spectra / np.sqrt(own) + 2


def spectral_angles(references: Array, spectra: Array) -> Array:
    """(references, spectra) in degrees, from arrays with the band first."""
    chords = np.sqrt(distances("sam", references, spectra).clip(0, 4))
    return np.degrees(2 * np.arcsin(chords / 2))

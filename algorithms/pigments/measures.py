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


def distances(measure: str, references: Array, spectra: Array, handicaps: Array | None = None) -> Array:
    """(references, spectra), from arrays with the band first. Each measure is given squared, as it is quicker to rank.

    mdc is the Euclidean distance, sam the chord of the spectral angle, and sid the root of the divergence. auto is sam
    with a small charge for a difference in brightness, without which black would match white, and times any
    `handicaps` of the references.
    """
    references = references.astype(np.float32)
    if measure == "sid":
        (p, log_p), (q, log_q) = _shares(spectra), _shares(references)
        return (p * log_p).sum(0) + (q * log_q).sum(0)[:, None] - log_q.T @ p - q.T @ log_p
    own, theirs = (np.einsum("ij,ij->j", part, part) + np.float32(1e-30) for part in (spectra, references))
    if measure == "mdc":
        return own + theirs[:, None] - 2 * references.T @ spectra
    units, directions = -2 * references / np.sqrt(theirs), spectra / np.sqrt(own)
    if measure == "sam":
        return units.T @ directions + 2
    bright, brights = (np.float32(SHADE / 2) * np.log(part) for part in (own, theirs))
    terms = np.vstack([units, brights**2 + 2, -2 * brights, brights**0])
    return (terms if handicaps is None else terms * handicaps).T @ np.vstack([directions, bright**0, bright, bright**2])

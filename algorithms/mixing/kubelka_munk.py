"""Kubelka-Munk's paint layer, and Saunderson's surface."""

from typing import NamedTuple

import numpy as np

from ..kernel import Array

DARKEST = 0.002
CARD = (0.05, 0.85)
"""The reflectance of a contrast card's black and white, where they were not measured."""


def remission(reflectance: Array) -> Array:
    """K/S of an opaque layer."""
    reflectance = reflectance.clip(DARKEST, 1)
    return (1 - reflectance) ** 2 / (2 * reflectance)


def layer(absorption: Array, scattering: Array, ground: Array | None = None) -> Array:
    """The reflectance of an opaque layer; or, with its constants times its thickness, of one over a `ground`."""
    total, root = absorption + scattering, np.sqrt(absorption * (absorption + 2 * scattering)) + 1e-9
    if ground is None:
        return scattering / (total + root)
    through = root / np.tanh(root)
    return (scattering - ground * (total - through)) / (total - ground * scattering + through)


class Surface(NamedTuple):
    """The shares of light that the surface reflects from outside and from inside. Zeros are no correction."""

    outer: float = 0.0
    inner: float = 0.0

    def measured(self, body: Array) -> Array:
        """What an instrument sees of the paint under the surface."""
        if not any(self):
            return body
        return self.outer + (1 - self.outer) * (1 - self.inner) * body / (1 - self.inner * body)

    def body(self, measured: Array) -> Array:
        """The other way."""
        net = np.maximum(measured - self.outer, DARKEST / 4)
        return net / ((1 - self.outer) * (1 - self.inner) + self.inner * net)


class Paints(NamedTuple):
    """Each pigment's constants (pigments, bands), for a film of the usual thickness, and the surface."""

    absorption: Array
    scattering: Array
    surface: Surface

    def seen(self, absorption: Array, scattering: Array, grounds: Array) -> Array:
        """What is measured of films with these constants (n, bands): opaque, or over each of the `grounds` in turn."""
        under = self.surface.body(grounds).clip(0, 0.999) if len(grounds) else [None]
        return self.surface.measured(np.concatenate([layer(absorption, scattering, ground) for ground in under], -1))

    def reflectance(self, amounts: Array, grounds: Array) -> Array:
        """Of mixtures (n, pigments), whose sum is the film's thickness."""
        return self.seen(amounts @ self.absorption, amounts @ self.scattering, grounds)

    def where(self, chosen: Array) -> "Paints":
        """Some of the pigments."""
        return Paints(self.absorption[chosen], self.scattering[chosen], self.surface)


def glossy(spectra: Array) -> Surface:
    """The surface of a binder of refractive index 1.5, as far as its gloss shows in the darkest of the `spectra`."""
    return Surface(min(0.04, 0.9 * max(float(spectra.min()), 0)), 0.6)

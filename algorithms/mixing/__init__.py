"""Mixtures of pigments: Kubelka-Munk paint, and the way back from a spectrum to shares."""

"""Naming pigments from their spectra."""

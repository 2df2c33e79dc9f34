"""Calibration, denoising and colour difference."""

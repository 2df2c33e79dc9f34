"""Diagnosing an installation, fetching its weights, and compiling its kernels."""

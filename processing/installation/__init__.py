"""Diagnosing an installation, and compiling its kernels."""

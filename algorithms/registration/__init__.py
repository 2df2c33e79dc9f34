"""Laying one picture on another: homographies, band registration and the alignment of two dates."""

"""Filters and linear transforms of bands."""

"""Tracing the lines of a photograph, in chunks."""

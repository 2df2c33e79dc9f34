"""Painted lines, ridges and cracks as centre lines."""

"""Drawings, in GIS, CAD and print formats."""

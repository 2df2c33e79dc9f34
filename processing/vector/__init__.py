"""Layers, their classes and their styles."""

"""Outlining objects from clicks and boxes."""

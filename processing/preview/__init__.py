"""Mapping one view of a photograph, again and again as the samples change."""

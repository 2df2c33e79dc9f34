"""Putting photographs, layers and drawings into wall coordinates."""

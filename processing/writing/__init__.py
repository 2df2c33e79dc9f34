"""The files that tools write."""

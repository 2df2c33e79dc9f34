"""What a classifier sees of a photograph."""

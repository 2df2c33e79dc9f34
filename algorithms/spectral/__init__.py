"""Arrays whose first axis is bands."""

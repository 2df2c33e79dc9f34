"""From a classifier's map to all that is handed in."""

"""Population searches for the settings of a classifier."""

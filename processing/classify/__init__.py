"""Training sets, models and their maps."""

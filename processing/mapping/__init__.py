"""Class maps: training, models, corrections, and the outputs that every class map has."""

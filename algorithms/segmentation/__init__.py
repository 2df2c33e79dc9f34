"""From a photograph of paint to a class for each pixel."""

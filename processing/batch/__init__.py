"""One tool over many images."""

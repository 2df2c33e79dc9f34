"""Library matching, unmixing and concentration."""

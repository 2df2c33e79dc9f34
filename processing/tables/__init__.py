"""Tables of text and numbers."""

"""Where things lie, and how large they really are."""

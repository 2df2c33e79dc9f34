"""Teaching by clicking."""

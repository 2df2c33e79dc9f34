"""Areas, lengths and counts of damage, by kind, severity and zone."""

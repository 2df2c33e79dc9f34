"""Reports, with their tables and plots."""

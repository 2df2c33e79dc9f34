"""The protocol and registry of classifiers, their shared parts, and the ways to validate them."""

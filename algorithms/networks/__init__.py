"""The published networks. Only this folder imports torch."""

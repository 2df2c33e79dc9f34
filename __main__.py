"""`python -m danqing` is the command."""

from .processing.command import program

raise SystemExit(program())

"""`python -m danqing` is the command."""

from .processing.framework.command import program

raise SystemExit(program())

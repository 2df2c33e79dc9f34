"""`python -m danqing` is the command."""

from .processing.command import main

raise SystemExit(main())

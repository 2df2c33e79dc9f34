"""Words for the user: their translation, and the one kind of error that is theirs to mend."""

from __future__ import annotations

import gettext
from pathlib import Path

_CATALOGUE = gettext.translation("danqing", Path(__file__).parent.parent / "locale", fallback=True)


def tr(text: str, /, **values: object) -> str:
    """Translate `text`, then fill in its `{fields}`. Users' own words go in fields, and so stay as they are."""
    text = _CATALOGUE.gettext(text) if text else text
    return text.format(**values) if values else text


class UserError(ValueError):
    """A mistake in the input or the settings. The message names the cause and the cure."""

    def __init__(self, text: str, /, **values: object) -> None:
        super().__init__(tr(text, **values))

"""Words for the user: their translation, and the one kind of error that is theirs to mend."""

from __future__ import annotations

import json
import locale
import os
import re
from functools import cache
from pathlib import Path

LANGUAGE = "DANQING_LANGUAGE"
"""The environment variable that overrules the system's language. The plugin sets it to QGIS's."""


@cache
def _catalogue(language: str) -> dict[str, str]:
    simplified = re.match(r"zh(?![_-](tw|hk|mo|hant))|chinese \(simp", language, re.IGNORECASE)
    files = sorted(Path(__file__).with_name("zh_CN").glob("*.json")) if simplified else []
    return {text: chinese for file in files for text, chinese in json.loads(file.read_bytes()).items()}


@cache
def _system_language() -> str:
    named = (os.environ.get(name) for name in ("LANGUAGE", "LC_ALL", "LC_MESSAGES", "LANG"))
    return next(filter(None, named), None) or locale.setlocale(locale.LC_CTYPE)


def _own_catalogue() -> dict[str, str]:
    return _catalogue(os.environ.get(LANGUAGE) or _system_language())


def in_chinese() -> bool:
    """Whether the user reads Chinese."""
    return bool(_own_catalogue())


def tr(text: str, /, **values: object) -> str:
    """Translate `text`, then fill in its `{fields}`. Users' own words go in fields, and so stay as they are."""
    text = _own_catalogue().get(text, text)
    return text.format(**values) if values else text


def later(text: str) -> str:
    """Mark a text for the catalogue, where `tr` gets it only later."""
    return text


class UserError(ValueError):
    """A mistake in the input or the settings. The message names the cause and the cure."""

    def __init__(self, text: str, /, **values: object) -> None:
        super().__init__(tr(text, **values))

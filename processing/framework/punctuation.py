"""Numbers and lists as a Chinese input method types them."""

import re
import unicodedata

_ASCII = str.maketrans("、。【】〔〕−–—〜", ",.[][]---~")
"""What compatibility normalisation leaves. An input method gives 。 for the point in a number."""


def half_width(text: str) -> str:
    """With ASCII in place of full-width digits, letters and punctuation. It is not for names, which it would change."""
    return unicodedata.normalize("NFKC", text.replace("——", "—")).translate(_ASCII).strip()


def typed_numbers(text: str) -> list[float]:
    """Numbers parted by commas, semicolons, spaces or brackets. Raises `ValueError` for anything else."""
    return [float(word) for word in re.findall(r"[^\s,;()\[\]{}]+", half_width(text))]

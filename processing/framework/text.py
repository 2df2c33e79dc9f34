"""Text of unknown encoding."""

import charset_normalizer


def decoded(data: bytes) -> charset_normalizer.CharsetMatch | None:
    """Bytes as text, in one of the encodings that Chinese and Western programs save."""
    return charset_normalizer.from_bytes(
        data, cp_isolation=["ascii", "utf_8", "utf_16", "gb18030", "cp1252"], threshold=0.5
    ).best()

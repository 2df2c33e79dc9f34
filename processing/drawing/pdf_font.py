"""A font of just the letters that a PDF uses, gathered from the fonts of this computer.

ReportLab embeds only TrueType outlines, and the usual Chinese fonts of Linux and macOS have cubic ones. So the glyphs
are redrawn, which also lets one font hold letters from several.
"""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import matplotlib
from fontTools.fontBuilder import FontBuilder
from fontTools.pens.cu2quPen import Cu2QuPen
from fontTools.pens.recordingPen import DecomposingRecordingPen
from fontTools.pens.transformPen import TransformPen
from fontTools.pens.ttGlyphPen import TTGlyphPen
from fontTools.ttLib import TTCollection, TTFont

EM = 1000
LATIN = Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")
LATIN_WIDTH = 0.88
"""DejaVu is wide, and is narrowed to suit a title block."""
PREFERRED = (
    r"simhei\.|msyh\.|simsun\.",  # Windows
    r"Hiragino Sans GB|STHeiti Light|Songti|Arial Unicode",  # macOS
    r"(NotoSans(CJK)?(SC)?|SourceHanSans(SC|CN)?)-Regular|wqy-|DroidSansFallback",  # Linux
)
NO_EMBEDDING = 0x0202
"""The bits of a font's `fsType` by which its licence forbids the embedding of its outlines."""


def system_fonts() -> list[Path]:
    """The files of all installed fonts: the usual Chinese ones first, and bold or slanted ones last."""
    from matplotlib.font_manager import findSystemFonts

    def rank(file: Path) -> tuple[bool, bool, Path]:
        is_preferred = re.match("|".join(PREFERRED), file.name, re.IGNORECASE)
        return not is_preferred, bool(re.search("bold|italic|oblique", file.name, re.IGNORECASE)), file

    # macOS has a font that claims every letter, and draws a box for each.
    return sorted((Path(name) for name in findSystemFonts() if "LastResort" not in name), key=rank)


def _face(file: io.BufferedReader) -> TTFont:
    """Of a collection, the face with the simplified Chinese forms."""
    if file.read(4) != b"ttcf":
        return TTFont(file, lazy=True)
    faces = TTCollection(file, lazy=True).fonts
    return max(faces, key=lambda face: bool(re.search(r"\b(SC|GB|CN)\b", face["name"].getBestFamilyName() or "")))


def _glyphs(path: Path, letters: set[str]) -> Iterator[tuple[str, tuple[Any, int]]]:
    """Each of the letters that a font has, with its TrueType glyph and its advance."""
    with path.open("rb") as file:
        face = _face(file)
        names = face.getBestCmap()
        found = [letter for letter in letters if ord(letter) in names]
        if not found or face["OS/2"].fsType & NO_EMBEDDING:
            return
        shapes = face.getGlyphSet()
        up = EM / face["head"].unitsPerEm
        across = up * (LATIN_WIDTH if path == LATIN else 1)
        for letter in found:
            shape, recording, pen = shapes[names[ord(letter)]], DecomposingRecordingPen(shapes), TTGlyphPen(None)
            shape.draw(recording)
            quadratic = Cu2QuPen(pen, max_err=1, reverse_direction="glyf" not in face)
            recording.replay(TransformPen(quadratic, (across, 0, 0, up, 0, 0)))
            if recording.value or letter.isspace():  # Emoji are pictures, with no outline.
                yield letter, (pen.glyph(), round(shape.width * across))


def _gathered(letters: set[str]) -> dict[str, tuple[Any, int]]:
    glyphs = dict(_glyphs(LATIN, letters))
    for path in system_fonts() if letters - glyphs.keys() else ():
        with suppress(Exception):  # Any computer has some broken or outlandish fonts.
            glyphs.update(_glyphs(path, letters - glyphs.keys()))
        if letters <= glyphs.keys():
            break
    return glyphs


def font_for(letters: set[str]) -> tuple[str, bytes, set[str]]:
    """A name and a TrueType file for the letters, and those of them that no font has."""
    glyphs = dict(sorted(_gathered(letters | {" "}).items()))
    named = {f"u{ord(letter):04X}": glyph for letter, glyph in glyphs.items()}
    named = {".notdef": (TTGlyphPen(None).glyph(), EM), **named}
    builder = FontBuilder(EM)
    builder.setupGlyphOrder(list(named))
    builder.setupCharacterMap(dict(zip(map(ord, glyphs), list(named)[1:], strict=True)))
    builder.setupGlyf({name: glyph for name, (glyph, _) in named.items()})
    builder.setupHorizontalMetrics({name: (width, glyph.xMin) for name, (glyph, width) in named.items()})
    builder.setupHorizontalHeader(ascent=880, descent=-120)
    # ReportLab keeps every font by its name for as long as the process lives.
    name = "Lettering" + sha256("".join(glyphs).encode()).hexdigest()[:12]
    builder.setupNameTable({"familyName": name, "styleName": "Regular", "psName": name})
    builder.setupOS2(fsType=0, sTypoAscender=880, sTypoDescender=-120, sCapHeight=720)
    builder.setupPost()
    file = io.BytesIO()
    builder.save(file)
    return name, file.getvalue(), letters - glyphs.keys()

"""Fonts such as Symbol draw other characters than the ones that a document stores."""

import functools
import re

UNKNOWN = "\ufffd"
PRIVATE = re.compile("[\uf020-\uf0ff]")  # where Office keeps such a font's characters
FONTS_KEPT = 256  # what is known of a font's name lasts until so many others have been seen

# Such as "Wingdings 2", or "ABCDEF+SymbolMT" in a PDF.
_FONT = re.compile(r"(?:\w{6}\+)?(symbol|webdings|wingdings(?: [23])?)(?:[1-9]|mt|-regular)?")
_FROM_SPACE = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"
_FROM_A = "αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
_FROM_A0 = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑"
# From the picture fonts, only ticks, boxes, bullets and arrows are mapped.
_FONTS = {
    "symbol": dict(enumerate(_FROM_SPACE + _FROM_A, 0x20))
    | dict(enumerate(_FROM_A0, 0xA0))
    | {0xF1: "〉", 0xF2: "∫"},
    "wingdings": dict(zip(b"(*JLlnopqruvx\x9f", "☎✉☺☹●■☐☐☐☐◆❖☒•", strict=True))
    | dict(zip(b"\xa1\xa4\xa7\xa8\xd8\xdf\xe0\xe1\xe2\xe8", "○◉▪☐➢←→↑↓➔", strict=True))
    | dict(enumerate("✗✓☒☑", 0xFB)),
    "wingdings 2": dict(enumerate("✗✓☒☑☒☒", 0x4F)) | {0x2A: "☐", 0xA3: "☐"},
    "webdings": dict(zip(b"acr", "✓☐✗", strict=True)),
}


@functools.lru_cache(FONTS_KEPT)
def symbol_font(name: str) -> str:
    """Gives the font's plain name if it is one of these, and otherwise nothing."""
    found = _FONT.fullmatch(name.strip("' ").lower())
    return found[1] if found else ""


def as_drawn(text: str, font: str) -> str:
    """Gives the characters that a font from `symbol_font` draws for a text."""
    table = _FONTS.get(font, {})

    def drawn(character: re.Match[str]) -> str:
        code = ord(character[0]) & 0xFF  # U+F041 stands for the font's "A"
        return " " if code == ord(" ") else table.get(code, UNKNOWN)

    return re.sub("[!-\xff\uf020-\uf0ff]", drawn, text)

"""Fonts such as Symbol draw other characters than the ones that a document stores."""

import functools
import re

UNKNOWN = "\ufffd"
PRIVATE = re.compile("[\uf020-\uf0ff]")  # where Office keeps such a font's characters

_FONT = re.compile(r"(?:\w{6}\+)?(symbol|webdings|wingdings(?: [23])?)(?:[1-9]|mt|-regular)?")
_FROM_SPACE = " !∀#∃%&∋()∗+,−./0123456789:;<=>?≅ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ[∴]⊥_‾"
_FROM_A = "αβχδεφγηιϕκλµνοπθρστυϖωξψζ{|}∼"
_FROM_A0 = "€ϒ′≤⁄∞ƒ♣♦♥♠↔←↑→↓°±″≥×∝∂•÷≠≡≈…⏐⎯↵ℵℑℜ℘⊗⊕∅∩∪⊃⊇⊄⊂⊆∈∉∠∇®©™∏√⋅¬∧∨⇔⇐⇑⇒⇓◊〈®©™∑"
# Of the picture fonts, only ticks, boxes, bullets and arrows.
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


@functools.lru_cache(256)
def symbol_font(name: str) -> str:
    """The font's plain name if it is one of these, and otherwise nothing."""
    found = _FONT.fullmatch(name.strip("' ").lower())
    return found[1] if found else ""


def as_drawn(text: str, font: str) -> str:
    """`font` comes from `symbol_font`."""
    table = _FONTS.get(font, {})

    def drawn(character: re.Match[str]) -> str:
        code = ord(character[0]) & 0xFF
        return " " if code == 0x20 else table.get(code, UNKNOWN)

    return re.sub("[!-\xff\uf020-\uf0ff]", drawn, text)

"""The net under the rules for shapes: the next word after a secret key, if it looks random."""

import re

from .keys import Span

MIN_LENGTH = 8  # characters
MIN_SWITCHES = 2  # A random word switches this often between letters and digits.
MAX_NUMBERS_IN_A_NAME = 2
MAX_LINES = 2  # the most lines below a key that are looked at, apart from blank ones

# What may stand between a key and its value on one line: a tag, an entity or escape, a literal's
# prefix, a word such as "Bearer", the start of a here-document or a fence, or any sign or space.
_FILLER = (
    r"(?:</?[a-zA-Z][^<>\n]{0,200}>|&#?\w{2,6};|\\[nrt]|[rbuRBUNL@](?=[\"'])"
    r"|(?i:bearer|basic|by|default|is|value)\b|<<[-~]?[A-Z]+|```[a-z]+(?=\r?\n)|[^\w\n]){0,200}+"
)
# Between a key and its sign: the type in `password string =`, or the remark in `password (old):`.
_QUALIFIER = r"(?: [A-Za-z]{1,20}(?= = )| ?[(\[](?:[A-Za-z ]{1,20}|\d{1,3})[)\]](?= ?[:=]))?+"
_IN_A_WORD = r"[^\s\"'`<>()\[\]{},;|\\=&]"
# Only a word's start is judged, or a long word with many keys in it would be read again for each.
_NEXT_WORD = re.compile(
    rf"(?P<between>{_QUALIFIER}{_FILLER})(?:\n\s{{0,200}}+{_FILLER}){{0,{MAX_LINES}}}+"
    rf"(?P<word>\w{_IN_A_WORD}{{0,64}})"
)
# A word includes base64's padding.
_WHOLE_WORD = re.compile(rf"{_IN_A_WORD}+(?<![.:*])(?:=++(?!\w))?")
# After one of these, a value may stand on the next line.
_OPENS_A_VALUE = re.compile(r"(?:[:=(\[{>]|<<\S+)[\s\"'*`|\\-]*\Z")
# So may a word that has its line to itself, as under a heading or a column's name.
_ENDS_THE_LINE = re.compile(r"\S{0,200}+[ \t|]*+\r?$", re.MULTILINE)
# Inside quotes, a word may start with signs, and hold brackets.
_OPENING_QUOTE = re.compile(r"[\"'`]([!#$%&*+/@^~?-]*)\Z")
_TO_THE_QUOTE = re.compile(r"[^\s\"'`\\]{1,200}+(?=\\?[\"'`])")
# After a key, the rest of a file's name: "reset-password.3f2a9c1d.js"
_REST_OF_A_FILE_NAME = re.compile(r"(?:\.[\w-]{1,64}){1,4}\.[a-z][a-z\d]{0,4}(?![\w-])")
_SWITCH = re.compile(r"[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_NUMBER = re.compile(r"\d+")
# "2026-03-01T10:00:00Z", "20260301T100000Z", "run/secrets/db", "https://a.test/v1b"
_DATE_OR_PATH = re.compile(r"\d{4}-?\d\d-?\d\d[T_-]\d\d|(?:.*/)?[a-z_.-]{3,}/|\w+://")
# "OAuth2Token", "K8S_V1_TOKEN": words and short numbers, after none of which a word goes on.
_NAME = re.compile(
    r"(?=.*(?:[a-z]{3}|_))(?:[A-Z]?[a-z]{2,}+|[A-Z](?![a-z])|[a-z](?=\d)|[_.-]|\d{1,4}+(?![a-z]))++"
)


def looks_random(word: str) -> bool:
    """Whether a word is like a generated secret, and is no date, path or name."""
    if len(word) < MIN_LENGTH or len(_SWITCH.findall(word)) < MIN_SWITCHES:
        return False
    is_a_name = len(_NUMBER.findall(word)) <= MAX_NUMBERS_IN_A_NAME and _NAME.fullmatch(word)
    return not is_a_name and not _DATE_OR_PATH.match(word)


def random_word_after(text: str, key_end: int) -> Span | None:
    """Finds the next word after a key, if it looks random."""
    found = _NEXT_WORD.match(text, key_end)
    if found is None or _REST_OF_A_FILE_NAME.match(text, key_end):
        return None
    start = found.start("word")
    is_below = text.startswith("\n", found.end("between"))
    if is_below and not _may_stand_below(found):
        return None
    quote = _OPENING_QUOTE.search(text, key_end, start)
    quoted = _TO_THE_QUOTE.match(text, quote.start(1)) if quote else None
    if quoted:
        return quoted.span() if looks_random(quoted[0]) else None
    word = _WHOLE_WORD.match(text, start) if looks_random(found["word"]) else None
    return word.span() if word else None


def _may_stand_below(found: re.Match[str]) -> bool:
    """Whether a word on a later line may be the key's value, and does not start something new."""
    is_alone = _ENDS_THE_LINE.match(found.string, found.start("word"))
    return bool(is_alone or _OPENS_A_VALUE.search(found["between"]))

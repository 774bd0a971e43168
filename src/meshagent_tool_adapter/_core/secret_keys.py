"""Hides the values under the keys that a host has named as secret."""

import functools
import re

from .._json.encode import write
from .._json.parse import TOKEN, parse_at, string_of

HIDDEN = "[hidden]"
LONG_WORD = 5  # letters; PGPASSWORD ends in "password", but "spin" does not end in "pin"

_QUOTE = r"""(?:\\?["'])"""
_NEXT_KEY = r"""[\s,;&]{1,9}+["']?[A-Za-z_][\w.-]*+["']?(?:=(?![=\s]|$)|:\s)"""
_SIGN = re.compile(rf"{_QUOTE}?\]?(?P<spaced>[ \t]*)(?P<sign>=>|:=|=(?!=)|:(?!:))[ \t]*")
_QUOTED = re.compile(r"""("{3}|'{3}|\\?["'])((?:(?!\1)(?:\\.|[^\\]))*+)\1""", re.DOTALL)
_BLOCK = re.compile(r"[|>][-+]?(?=\r?\n)")
_TO_LINE_END = re.compile(rf"(?:(?!{_NEXT_KEY})[^\r\n])+")
_TO_SPACE = re.compile(rf"(?:(?!{_NEXT_KEY})\S)+")
_LINE_START = re.compile(r"[ \t+-]*(?:export )?[\w.-]*")
_ROW_START = re.compile(r"\s*[\[,]\s*(?=\[)")


class SecretKeys:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._anywhere, self._at_end = _patterns(names)

    def is_secret(self, key: object) -> bool:
        return isinstance(key, str) and bool(self._at_end.search(key[-200:].strip()))

    def hide_in_text(self, text: str) -> str:
        """In `key=value`, `key: value` and `"key": "value"`. Every line keeps its number."""
        pieces, done = [], 0
        for key in self._anywhere.finditer(text):
            sign = _SIGN.match(text, key.end()) if key.start() >= done else None
            if sign and (span := _value_after(text, key.start(), sign)):
                pieces += [text[done : span[0]], HIDDEN, "\n" * text.count("\n", *span)]
                done = span[1]
        return "".join([*pieces, text[done:]]) if pieces else text


def hide_in_json(text: str, keys: SecretKeys) -> str:
    """At any depth, and in the columns of a table. The layout stays as it was written."""
    columns: list[set[int]] = [set()]  # for each open object, the secret ones that it has named
    pieces, done, position = [], 0, 0
    is_secret = functools.cache(keys.is_secret)
    while (token := TOKEN.match(text, position)) and token.end() > position:
        (brace, literal, colon), position = token.groups(), token.end()
        if brace:
            columns.append(set()) if brace == "{" else columns.pop()
        if not colon:
            continue
        if is_secret(key := string_of(literal)):
            _, end = parse_at(text, position)
            pieces += [text[done:position], f'"{HIDDEN}"', "\n" * text.count("\n", position, end)]
            done = position = end
        elif key == "columns" and text[position] == "[":
            # A data frame's column may have a name on each of several levels.
            names = [n[-1] if isinstance(n, list) and n else n for n in parse_at(text, position)[0]]
            columns[-1] = {number for number, name in enumerate(names) if keys.is_secret(name)}
        while columns[-1] and (opening := _ROW_START.match(text, position)) and key != "columns":
            row, position = parse_at(text, opening.end())
            cells = [HIDDEN if number in columns[-1] else cell for number, cell in enumerate(row)]
            pieces += [text[done : opening.end()], hide_in_json(write(cells), keys)]
            done = position
    return "".join([*pieces, text[done:]])


@functools.lru_cache(32)
def _patterns(names: tuple[str, ...]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """`api_key` also stands for apiKey and API-KEY."""
    choices = []
    for name in names:
        words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name))
        starts_a_word = r"(?:(?<![^\W\d_])|(?<=[a-z])(?=[A-Z]))" * (len("".join(words)) < LONG_WORD)
        choices.append(f"{starts_a_word}(?i:{'[-_. ]?'.join(words)})")
    either = "|".join(choices)
    return re.compile(either), re.compile(rf"(?:{either})\Z")


def _value_after(text: str, key: int, sign: re.Match[str]) -> tuple[int, int] | None:
    start = sign.end()
    line = text.rfind("\n", max(0, key - 200), key) + 1 or max(0, key - 200)
    starts_line = _LINE_START.fullmatch(text, line, key)
    # Elsewhere, a quote that stays open on its line is the end of something else.
    if (quoted := _QUOTED.match(text, start)) and (starts_line or "\n" not in quoted[2]):
        return quoted.span(2) if quoted[2] else None
    if block := _BLOCK.match(text, start):  # YAML's: the lines that are indented further
        indent = len(text[line:key]) - len(text[line:key].lstrip(" -"))
        body = re.compile(rf"(?:\s*\n[ \t]{{{indent + 1},}}[^\r\n]*)+").match(text, block.end())
        return (start, body.end()) if body else None
    # A setting on a line of its own may hold spaces. Inside a sentence or a URL, it cannot.
    is_alone = sign["sign"] != "=" or sign["spaced"] or starts_line
    if sign["sign"] == "=" and not sign["spaced"] and text[start - 1] != "=":
        return None  # it is empty, and a space follows
    value = (_TO_LINE_END if is_alone else _TO_SPACE).match(text, start)
    return value.span() if value else None

"""Finds the value after a key and its sign, as in `key=value`, `key: value` and `"key": "value"`.

In settings, and wherever the line's kind is unknown, the whole value is the secret. In code, only a
string literal can be one.
"""

import re

from .keys import HIDDEN, MAX_KEY, SecretKeys, Span
from .lines import Kind, Line, Lines
from .strings import Literal, Strings

MAX_EXPRESSION = 200  # characters of code after a sign that are looked at

# The end of a key and its sign: `"]: `, ` = `, ` => `, ` := `; but not `==` or `::`.
SIGN = re.compile(r"""(?:\\?["'])?\]?(?P<spaced>[ \t]*)(?P<sign>=>|:=|=(?!=)|:(?!:))[ \t]*""")

_QUOTED = re.compile(r"""("{3}|'{3}|\\?["'])((?:(?!\1)(?:\\.|[^\\]))*+)\1""", re.DOTALL)
_TRIPLE_QUOTE = re.compile(r""""{3}|'{3}""")
_BLOCK = re.compile(r"[|>][-+\d]{0,2}[ \t]*(?:#.*)?$")  # YAML's "password: |"
# `, user=`, `&page=` or `, 'n': `
_NEXT_KEY = r"""[\s,;&]{1,9}+["']?[A-Za-z_][\w.-]*+["']?(?:=(?![=\s]|$)|:\s)"""
_TO_LINE_END = re.compile(rf"(?:(?!{_NEXT_KEY}|\"{{3}})[^\r\n])+")
_TO_SPACE = re.compile(rf"(?:(?!{_NEXT_KEY}|\"{{3}})\S)+")
_LINE_START = re.compile(r"[ \t+-]*(?:export )?[\w.-]*")
# `null`, `False}`, `~  # not set`
_NOTHING = re.compile(
    r"(?i:null|none|nil|undefined|true|false|~|\[\]|\{\})(?:[\s,;)}\]]*(?:\s#.*)?|, .*)"
)

# What is code by its looks alone: `str`, `self.token`, `await get()`, `os.environ["A"]`.
_PLAINLY_CODE = re.compile(
    r"(?:&?str|[sS]tring|bytes|bool|boolean|int)\??(?:$|[,;)]| [=|])|Option(?:al)?[\[<]"
    r"|(?:self|this|process\.env|os)\.[A-Za-z_]|(?:await|new) [\w.]+\("
    r"|[A-Za-z_.]+[(\[](?:\)|[\"'][\w.-]+[\"'][,)\]])"
)
_REFERENCE = re.compile(r'"?\$(?:\(|\{\w+\}|(?:[A-Za-z_]\w*|\d)(?![^\s";]))')  # "$1", $(cat a)
# A word without brackets, which ends the line, or which a comment or another word follows.
_LONE_WORD = re.compile(r"[^\s\"'`()\[\]{}<>,;]++(?=;?\s*$|\s+#|\s+[\w-])")
_NUMBER = re.compile(r"-?\d[\d_.]*|0x[\da-fA-F]+")
_IN_ARGUMENTS = re.compile(r"[(,]\s*[\w.]*$")
_KEY_NAME = re.compile(r"\b[\w.-]+$")
_NAME = re.compile(r"\w+")
_LEADS_TO_A_VALUE = re.compile(r"(?:\bor|\|\||\?\?|\?:|(?<![=!<>])=)\s*$")
# Eight characters or more without a space, among them a digit and a small letter.
_LOOKS_RANDOM = re.compile(r"(?=\S*\d)(?=\S*[a-z])\S{8,}")
_CLOSES_A_FIELD = re.compile(r"[^{}]{0,99}+\}")  # f"{token:02x}"
# Inside a literal: up to an escape, a field or a separator, and not the first word of a sentence.
_INSIDE_A_LITERAL = re.compile(r"""(?:\w|\[hidden\])[^\s\\{"';&]*+(?! [a-z]+(?![\w=]))""")


class Values:
    """Finds the values in one text, from its start to its end."""

    def __init__(self, lines: Lines, keys: SecretKeys) -> None:
        self._lines = lines
        self._text = lines.text
        self._keys = keys
        self._strings: Strings | None = None  # of the last line that was asked about

    def after(self, key: int, sign: re.Match[str]) -> list[Span]:
        """Finds the secrets after the key that starts here."""
        line = self._lines.at(key)
        if line.kind is Kind.SCRIPT and _REFERENCE.match(self._text, sign.end()):
            return []
        if line.kind is Kind.CODE and self.literal_around(sign.end()):
            span = self.inside_a_literal(sign.end())
        elif self._is_code(line, key, sign):
            return self._literals_in_code(line, sign)
        else:
            span = self._of_a_setting(line, key, sign)
        return [span] if span else []

    def literal_around(self, position: int) -> Literal | None:
        return self._strings_on(self._lines.at(position)).around(position)

    def inside_a_literal(self, start: int) -> Span | None:
        """Finds a value in a string of code, as in "Server=a;Password=b", but no `%s` or `{b}`."""
        literal = self.literal_around(start)
        if literal is None:
            return None
        if literal.is_template and _CLOSES_A_FIELD.match(self._text, start, literal.end):
            return None
        quoted = _QUOTED.match(self._text, start, literal.end)
        if quoted:
            start = quoted.start(2)
        value = _INSIDE_A_LITERAL.match(self._text, start, literal.end)
        return Span(*value.span()) if value else None

    def _strings_on(self, line: Line) -> Strings:
        if self._strings is None or self._strings.line != line:
            self._strings = Strings(self._text, line)
        return self._strings

    def _is_code(self, line: Line, key: int, sign: re.Match[str]) -> bool:
        start = sign.end()
        if self._text.startswith(HIDDEN, start):
            return False
        if line.kind is Kind.UNKNOWN:
            return bool(_PLAINLY_CODE.match(self._text, start, line.end))
        return line.kind is Kind.CODE and not self._is_setting_beside_code(line, key, sign)

    def _is_setting_beside_code(self, line: Line, key: int, sign: re.Match[str]) -> bool:
        """Whether a line that passed for code is rather a setting, as after `cat app.py .env`."""
        word = _LONE_WORD.match(self._text, sign.end(), min(line.end, sign.end() + MAX_EXPRESSION))
        if word is None:
            return False
        before = self._text[max(line.body, key - MAX_KEY) : sign.start()]
        if sign[0] == "=" and not _IN_ARGUMENTS.search(before):
            name = _KEY_NAME.search(before)
            if name and name[0].isupper():
                return True  # DB_PASSWORD=abc
            if line.indent == 0 and not line.is_sure:
                return True  # INFO login with password=abc
        name = _NAME.search(word[0])
        if line.is_sure or name is None or _NUMBER.fullmatch(word[0]):
            return False
        if self._lines.is_repeated(name[0]):  # as a variable would be
            return False
        has_digit = any(map(str.isdigit, word[0]))
        return has_digit or (line.indent == 0 and "." not in word[0])

    def _of_a_setting(self, line: Line, key: int, sign: re.Match[str]) -> Span | None:
        """Finds a setting's value after its sign; None if there is nothing to hide."""
        text, start = self._text, sign.end()
        starts_line = _LINE_START.fullmatch(text, max(line.body, key - MAX_KEY), key)
        quoted = _QUOTED.match(text, start)
        # Elsewhere, a quote that stays open on its line is the end of something else.
        if quoted and (starts_line or quoted.end() <= line.end):
            return Span(*quoted.span(2)) if quoted[2] else None
        if _BLOCK.match(text, start, line.end):
            return self._block(start)

        is_tight = sign["sign"] == "=" and not sign["spaced"]
        if is_tight and text[start - 1] != "=":
            return None  # it is empty, as in "PIN= USER=ann"
        # A setting on a line of its own may hold spaces. Inside a sentence or a URL, it cannot.
        pattern = _TO_SPACE if is_tight and not starts_line else _TO_LINE_END
        literal = self.literal_around(start)  # echo "password=abc" > file
        value = pattern.match(text, start, literal.end if literal else line.end)
        if value is None or _NOTHING.fullmatch(value[0]):
            return None
        if value[0].startswith(f"{HIDDEN}\\"):  # hidden already, in a string with escapes
            return Span(start, start + len(HIDDEN))
        return Span(*value.span())

    def _block(self, start: int) -> Span | None:
        """Finds YAML's block: the lines below that are indented further than the key."""
        lines = self._lines
        top = lines.index_at(start)
        end = None
        for index in range(top + 1, len(lines)):
            if not lines.body_of(lines[index]).strip():
                continue
            if lines[index].indent <= lines[top].indent:
                break
            end = lines[index].end
        return Span(start, end) if end else None

    def _literals_in_code(self, line: Line, sign: re.Match[str]) -> list[Span]:
        """Finds the literal that is assigned, and those in an expression that may be its value."""
        text, start = self._text, sign.end()
        if sign["sign"] == "=" and _TRIPLE_QUOTE.match(text, start):
            quoted = _QUOTED.match(text, start)
            return [Span(*quoted.span(2))] if quoted and quoted[2] else []

        spans = []
        follows_a_key = False  # as the default does in getenv("PASSWORD", "abc")
        for literal in self._literals_of_expression(line, start):
            inside = text[literal.start : literal.end]
            before = text[start : literal.opening]
            is_key = self._keys.is_secret(inside)
            is_value = not before or _LEADS_TO_A_VALUE.search(before) or inside == HIDDEN
            is_default = follows_a_key and before.rstrip().endswith(",")
            is_random = _LOOKS_RANDOM.fullmatch(inside) and not is_key
            if inside and not literal.is_template and (is_value or is_default or is_random):
                spans.append(Span(literal.start, literal.end))
            follows_a_key = is_key
        return spans

    def _literals_of_expression(self, line: Line, start: int) -> list[Literal]:
        """Gives the literals up to the comma or bracket that ends the expression."""
        end = min(line.end, start + MAX_EXPRESSION)
        literals: list[Literal] = []
        depth = 0
        for literal in self._strings_on(line).between(start, end):
            for character in self._text[start : literal.opening]:
                if character in "([{":
                    depth += 1
                elif character in ")]}":
                    depth -= 1
                if depth < 0 or (depth == 0 and character in ",;#"):
                    return literals
            literals.append(literal)
            start = literal.end
        return literals

"""Finds the value that a secret key names, in one file's text.

In settings, the whole value is the secret. In code, only a string literal can be one. These
rules know the usual shapes, and `next_word` catches a random value in any other.
"""

import bisect
import functools
import re
from collections import Counter
from collections.abc import Iterator

from .blocks import here_document_at, pem_secrets
from .keys import MAX_KEY, VALUE_LABEL, SecretKeys, Span, is_a_reference
from .next_word import random_word_after
from .strings import Line, Literal

MAX_EXPRESSION = 200  # characters of code after a sign that are looked at

# The end of a key and its sign: `"]: `, ` = `, ` => `, ` := `; but not `==` or `::`. In Markdown's
# list of definitions, the colon starts the next line.
_SIGN = re.compile(r"""(?:\\?["'])?\]?[ \t]*(?:=>|:=|=(?!=)|:(?!:)|\n:(?= {3}))[ \t]*""")
_QUOTED = re.compile(
    r"""("{3}|'{3}|\\?["'])((?:(?!\1)(?:\\.|[^\\])|(?<=\w)''(?=.))*+)\1(?!\w)""", re.S
)
_BLOCK = re.compile(r"[|>][-+\d]{0,2}[ \t]*(?:#.*)?")  # YAML's "password: |"
_LINE_START = re.compile(r"[ \t#+-]*(?:export |set |ENV )?[\w.-]*")  # what may stand before a key
_ENTRY = re.compile(r"[ \t-]*(?:#|[\w.\"'/-]+(?::(?:\s|$)| ?= ?[^=\s]))")  # "host: db"
# Inside a line, a value ends at the next key, as in `, user=`, `&page=` or `, 'n': `.
_NEXT_KEY = r"""[\s,;&]{1,9}+["']?[A-Za-z_][\w.-]*+["']?(?:=(?![=\s]|$)|:\s)|\\[nr]|\"{3}"""
_TO_NEXT_KEY = re.compile(rf"(?:(?!{_NEXT_KEY}).)*")
_TO_SPACE = re.compile(rf"(?:(?!{_NEXT_KEY})\S)*")
_TO_NEXT_SETTING = re.compile(r"(?:(?! +[A-Za-z_][\w.-]*=).)*")  # "PIN=12 USER=ann"
# `null`, `False}`, `~  # not set`
_NOTHING = re.compile(
    r"(?i:null|none|nil|undefined|true|false|~|\[\]|\{\}|)(?:[\s,;)}\]]*(?:\s#.*)?|(?<=\w), .*)"
)

# Before a key that has no sign: "--db-", "<db:", `name: DB_` or `<name>db.`
_OPTION = re.compile(r"(?<![\w-])--?(?!-|no-|ask-)[\w-]*$")
_TAG = re.compile(r"<[\w:.-]*$")
_NAME_LABEL = re.compile(r"""(?i:name|key)["']?\s?[:=>]\s?["']?[\w./-]*$""")
# After an option: ` abc`, ` "a b"`, or `", "abc"`. Not another option, `<password>` or a pipe.
_ARGUMENT = re.compile(
    r"""(?:[ \t]+|["'], ?(?=["']))"""
    r"""(?:"(?!-)([^"\n]+)"|'(?!-)([^'\n]+)'|([^-\s<>|&=\\"'][^\s"']*))"""
)
# After a tag's name: ` id="a">abc</`, or `><![CDATA[abc]]></`
_ELEMENT = re.compile(
    r"""["']?(?:\s[^<>]{0,500}+)?(?<!/)>\s*+(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*?))\s*+</"""
)
# From a name to the label of its value, past up to two other fields of the same entry.
_VALUE = rf"""["'<]?(?P<label>{VALUE_LABEL})\b"""
_TO_VALUE = re.compile(
    rf"""["']?(?:</\w+>)?(?:[\s,]+(?!(?i:name|key))\w+[:=] ?\S+){{0,2}}?[\s,]*{_VALUE}"""
)
_VALUE_ABOVE = re.compile(
    rf"""[-{{(] ?["']?(?P<label>{VALUE_LABEL})\b(?=[^\n{{}}]*[,\n] *["']?\w+["']?:\s\S*\Z)"""
)
# Around the key in `define('DB_PASSWORD', 'abc')`. In `a in ("password", "pin")` there is no call.
_CALL_START = re.compile(r"""\w(?<!\bin) ?\(\s*["'][\w.:/-]*\Z""")
_SECOND_ARGUMENT = re.compile(r"""["']\s*,\s*(["'])((?:(?!\1)[^\\\n]|\\.)++)\1\s*,?\s*\)""")
# "://user:abc@host", but not the port in "://host:80/a@b". A password may hold an @ too.
_IN_URL = re.compile(
    r"""://[^\s/:"'<>]{0,200}+:(?!\d+[/?#])"""
    r"""([^\s"'<>@]{1,999}+(?:@[^\s"'<>@/,]{0,99}+(?=@)){0,9}+)@"""
)

# What is code by its looks alone: `self.token`, `await get()`, `os.environ["A"]`.
_PLAINLY_CODE = re.compile(
    r"(?:self|this|process\.env|os)\.[A-Za-z_]|(?:await|new) [\w.]+\(|Option(?:al)?[\[<]"
    r"|[A-Za-z_.]+[(\[](?:\)|[\"'][\w.-]+[\"'][,)\]])|(?:str|string|bytes)(?:[,;)]| [=|])"
)
# A word without brackets, which ends the line, or which a comment or another word follows.
_LONE_WORD = re.compile(r"[^\s\"'`()\[\]{}<>,;]++(?=\s*$|\s+#|\s+[\w-])")
_WORD = re.compile(r"\w+")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//|/?\*)\s", re.MULTILINE)
_TRIPLE_QUOTES = re.compile("\"{3}|'{3}")
_LEADS_TO_A_VALUE = re.compile(r"(?:^|\bor|\|\||\?\?|\?:|(?<![=!<>])=)\s*$")
# Eight characters or more without a space, among them a digit and a small letter.
_LOOKS_RANDOM = re.compile(r"(?=\S*\d)(?=\S*[a-z])\S{8,}")
# Inside a literal: up to an escape, a field or a separator, and not the first word of a sentence.
_INSIDE_A_LITERAL = re.compile(r"""\\?["']?(\w[^\s\\{}"';&]*+)(?!\}| [a-z]+(?![\w=]))""")
_FILLED_IN = ("{", "<", "%", "$", "#{")  # how a value starts that a program puts there


class Values:
    """Finds the secrets in one text, from its start to its end."""

    def __init__(self, text: str, keys: SecretKeys, is_code: bool, is_named: bool) -> None:
        self._text = text
        self._keys = keys
        self._is_code = is_code
        self._is_named = is_named  # A file's name told the text's kind.
        self._line = Line("", 0)  # the last line that was asked about

    def secrets(self) -> Iterator[Span]:
        found = list(self._after_keys())
        if self._keys.hides_urls and "://" in self._text:
            found += [url.span(1) for url in _IN_URL.finditer(self._text)]
        found += pem_secrets(self._text, self._keys, found, self._is_code)
        for start, end in found:
            value = self._text[start:end]
            is_filled_in = (
                self._is_code and value.startswith(_FILLED_IN) and not self._is_whole(start)
            )
            if value and not is_filled_in and not is_a_reference(value):
                yield start, end

    def _is_whole(self, start: int) -> bool:
        """Whether a value is all of a literal, or stands in none."""
        literal = self._line_at(start).literal_around(start)
        return literal is None or literal.start == start

    def _after_keys(self) -> Iterator[Span]:
        done = 0
        for key in self._keys.mentions_in(self._text):
            if key.start() >= done:  # A key that starts earlier stands inside a secret.
                spans = self._after_a_sign(*key.span())
                spans = self._named_otherwise(*key.span()) if spans is None else spans
                done = spans[-1][1] if spans else done
                yield from spans
                word = random_word_after(self._text, key.end())
                if word and word[1] > done and not self._is_part_of_the_program(word):
                    done = word[1]
                    yield word

    def _is_part_of_the_program(self, word: Span) -> bool:
        """Whether a word is a name or a number in code, and not in a string or a comment."""
        start, end = word
        if not self._is_code:
            return False
        # In an f-string, a field or a call is code.
        if self._text[start - 1] == "{" or self._text.startswith("(", end):
            return True
        line = self._line_at(start)
        is_in_a_docstring = bisect.bisect(self._triple_quotes, start) % 2
        is_in_a_comment = _COMMENT.search(self._text, max(line.start, start - MAX_KEY), start)
        is_in_backticks = self._text[max(0, start - MAX_KEY) : start].rstrip().endswith("`")
        if is_in_a_docstring or is_in_backticks or is_in_a_comment or line.literal_around(start):
            return False
        # Settings may stand beside code, as after `cat app.py Dockerfile`.
        is_alone = _LONE_WORD.match(self._text, start, line.end) and self._text[start - 1] == " "
        name = _WORD.match(self._text, start, end)
        is_repeated = name and self._word_counts[name[0]] > 1
        return bool(self._is_named or not is_alone or is_repeated)

    @functools.cached_property
    def _triple_quotes(self) -> list[int]:
        return [quotes.start() for quotes in _TRIPLE_QUOTES.finditer(self._text)]

    def _line_at(self, position: int) -> Line:
        if not self._line.start <= position < self._line.end:
            self._line = Line(self._text, position)
        return self._line

    def _after_a_sign(self, key: int, key_end: int) -> list[Span] | None:
        """Finds the secrets in `key=value` and its like; None if no sign follows the key."""
        sign = _SIGN.match(self._text, key_end)
        if sign is None:
            return None
        here_document = here_document_at(self._text, sign.end())
        if here_document:
            return [here_document]
        line, start = self._line_at(sign.end() - 1), sign.end()
        literal = line.literal_around(start)
        if self._is_code and literal:
            inside = _INSIDE_A_LITERAL.match(self._text, start, literal.end)
            return [inside.span(1)] if inside else []
        if self._is_code and not self._is_a_setting(line, key, sign):
            return self._literals_in_code(line, start)
        if not self._is_named and _PLAINLY_CODE.match(self._text, start, line.end):
            return self._literals_in_code(line, start)
        return self._of_a_setting(line, key, sign, literal)

    def _named_otherwise(self, key: int, key_end: int) -> list[Span]:
        """Finds the secret after an option, in a call, in an element, or beside a name."""
        text = self._text
        before = text[max(0, key - MAX_KEY) : key]
        lead = before.rpartition("\n")[2]
        argument = _ARGUMENT.match(text, key_end) if "-" in lead else None
        if argument and _OPTION.search(lead):
            value = argument[argument.lastindex or 0]
            is_help = value.endswith(text[key:key_end].upper())  # "--password PASSWORD"
            span = argument.span(argument.lastindex or 0)
            is_a_name = self._is_code and not self._line_at(key).literal_around(span[0])
            return [] if is_help or is_a_name else [span]
        second = _SECOND_ARGUMENT.match(text, key_end)
        if second and _CALL_START.search(before):
            return [second.span(2)]
        if "<" in lead and _TAG.search(lead):
            return self._in_an_element(key_end)
        if not _NAME_LABEL.search(lead):
            return []
        label = _TO_VALUE.match(text, key_end) or _VALUE_ABOVE.search(text, key - len(before), key)
        if not label:
            return self._in_an_element(key_end)  # <entry key="password">abc</entry>
        return self._after_a_sign(*label.span("label")) or self._in_an_element(label.end())

    def _in_an_element(self, tag_end: int) -> list[Span]:
        element = _ELEMENT.match(self._text, tag_end)
        if element is None or _NOTHING.fullmatch(element[element.lastindex or 0]):
            return []
        return [element.span(element.lastindex or 0)]

    def _of_a_setting(
        self, line: Line, key: int, sign: re.Match[str], literal: Literal | None
    ) -> list[Span]:
        text, start = self._text, sign.end()
        starts_line = key - line.start < MAX_KEY and _LINE_START.fullmatch(text, line.start, key)
        quoted = _QUOTED.match(text, start)
        # Elsewhere, a quote that stays open on its line is the end of something else.
        if quoted and (starts_line or quoted.end() <= line.end):
            return [quoted.span(2)]
        if sign[0].startswith("= ") and _ENTRY.match(text, start):
            return []  # The value is empty, as in "PIN= USER=ann".

        is_tight = sign[0] == "="
        if starts_line and not is_tight:
            end = self._end_below(line, is_block=bool(_BLOCK.fullmatch(text, start, line.end)))
        else:
            pattern = _TO_NEXT_SETTING if starts_line else _TO_SPACE if is_tight else _TO_NEXT_KEY
            value = pattern.match(text, start, literal.end if literal else line.end)
            end = value.end() if value else start
        words = text[start:end].lstrip()
        is_reference = is_a_reference(words.partition(" #")[0].rstrip())
        return [] if is_reference or _NOTHING.fullmatch(words) else [(end - len(words), end)]

    def _end_below(self, line: Line, is_block: bool) -> int:
        """Finds the end of a value that may go on in lines indented further than its key."""
        text, end, position = self._text, line.end, line.end
        while True:
            position = text.find("\n", position) + 1
            if not position:
                return end
            below = Line(text, position)
            if below.start + below.indent >= below.end:
                if not is_block:
                    return end
            elif below.indent > line.indent and (is_block or not _ENTRY.match(text, below.start)):
                end = below.end
            else:
                return end

    def _is_a_setting(self, line: Line, key: int, sign: re.Match[str]) -> bool:
        """Whether a line among code is rather a setting, as after `cat app.py .env`."""
        end = min(line.end, sign.end() + MAX_EXPRESSION)
        word = None if self._is_named else _LONE_WORD.match(self._text, sign.end(), end)
        if word is None:
            return False
        if sign[0] == "=" and self._text[key : sign.start()].isupper() and not line.indent:
            return True  # DB_PASSWORD=abc
        name = _WORD.search(word[0])
        if name is None or name[0].isdecimal() or self._word_counts[name[0]] > 1:
            return False  # A variable's name stands in the text more than once.
        is_plain = (
            line.indent == 0 and "." not in word[0] and " " not in self._text[line.start : key]
        )
        return is_plain or any(map(str.isdigit, word[0]))

    @functools.cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(_WORD.findall(self._text))

    def _literals_in_code(self, line: Line, start: int) -> list[Span]:
        """Finds the literal that is assigned, and those in an expression that may be its value."""
        text = self._text
        if text.startswith(('"""', "'''"), start) and "=" in text[start - len("= ") : start]:
            quoted = _QUOTED.match(text, start)
            return [quoted.span(2)] if quoted else []
        spans: list[Span] = []
        depth = 0
        position = start
        follows_a_key = False  # The default follows a key in getenv("PASSWORD", "abc").
        for literal in line.literals_between(start, start + MAX_EXPRESSION):
            for character in text[position : literal.opening]:
                depth += (character in "([{") - (character in ")]}")
                if depth < 0 or (depth == 0 and character in ",;#"):  # The expression has ended.
                    return spans
            position = literal.end
            inside, before = text[literal.start : literal.end], text[start : literal.opening]
            is_key = self._keys.is_secret(inside)
            is_default = follows_a_key and before.rstrip().endswith(",")
            is_random = _LOOKS_RANDOM.fullmatch(inside) and not is_key
            if not literal.is_template and (
                _LEADS_TO_A_VALUE.search(before) or is_default or is_random
            ):
                spans.append((literal.start, literal.end))
            follows_a_key = is_key
        return spans

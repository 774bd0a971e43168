"""Finds secrets that their key names without a sign: an option, a URL, an element and a pair."""

import re
from collections.abc import Iterator

from .keys import Span
from .lines import Kind, Lines
from .values import SIGN, Values

MAX_ENTRY = 5  # lines that a pair's value may be away from its name
MAX_DISTANCE = 500  # the same, in characters
MAX_LEAD = 80  # characters before a secret name in which an option, a tag or a label starts

_OPTION = re.compile(r"(?<![\w-])--?(?!-|no-|ask-)[\w-]*$")  # before the key: "--db-"
# After it: ` abc`, ` "a b"`, or `", "abc"` in a list. Not another option, `<password>` or a pipe.
_ARGUMENT = re.compile(
    r"""(?:[ \t]+|["'], ?(?=["']))"""
    r"""(?:"(?!-)([^"\n]+)"|'(?!-)([^'\n]+)'|([^-\s<>|&=\\"'][^\s"']*))"""
)
# "://user:abc@host", but not the port in "://host:80/a@b". A password may hold an @ too.
_IN_URL = re.compile(
    r"""://[^\s/:"'<>]{0,200}+:(?!\d+[/?#])"""
    r"""([^\s"'<>@]{1,999}+(?:@[^\s"'<>@/,]{0,99}+(?=@)){0,9}+)@"""
)
_TEMPLATE = re.compile(r"[{<%$]|#\{")  # how a value starts that code fills in
_TAG_START = re.compile(r"<([\w:.-]*)$")
# After a tag's name: ` id="a">abc</`, or `><![CDATA[abc]]></`
_ELEMENT = re.compile(r"(?:\s[^<>]{0,500}+)?>\s*+(?:<!\[CDATA\[([^<]*?)\]\]>|([^<]*+))\s*+</")
# Before the key: `name: DB_`, `key="Db`, `"name": "db.`, `<name>fs.`
_NAME_LABEL = re.compile(r"""(?i:name|key)["']?\s?[:=>]\s?["']?[\w./-]*$""")
_NAME_END = re.compile(r"""["']?(?:</(?i:name|key)>)?(?=[\s,/>}]|<(?i:value)|$)""")
_VALUE_LABEL = re.compile(r"(?<![^\W_])(?i:(?:parameter)?value)\b")
_OTHER_ENTRY = re.compile(r"""[{}]|/>|<\w+ |(?<![^\W_])(?i:name|key)["']?\s?[:=>]""")


def after_an_option(lines: Lines, values: Values, key: re.Match[str]) -> Span | None:
    """Finds the value in `--password abc`."""
    text = lines.text
    argument = _ARGUMENT.match(text, key.end())
    if argument is None or not _OPTION.search(_before(text, key)):
        return None
    start, end = argument.span(argument.lastindex or 0)
    if text[start:end].endswith(key[0].upper()):
        return None  # a help text's "--password PASSWORD"
    if lines.at(start).kind is Kind.CODE:
        return values.inside_a_literal(start)
    return None if _is_filled_in(lines, start) else Span(start, end)


def in_urls(lines: Lines) -> Iterator[Span]:
    """Finds the password in each `scheme://user:abc@host`."""
    for url in _IN_URL.finditer(lines.text):
        if not _is_filled_in(lines, url.start(1)):
            yield Span(*url.span(1))


def in_an_element(lines: Lines, key: re.Match[str]) -> Span | None:
    """Finds the text in `<password>abc</password>`."""
    if not lines.text.startswith((">", " "), key.end()):
        return None
    tag = _TAG_START.search(_before(lines.text, key))
    return _content(lines, key.end(), tag[1] + key[0]) if tag else None


def in_a_pair(lines: Lines, values: Values, key: re.Match[str]) -> list[Span]:
    """Finds the `value` beside a `name` that is a secret key, in YAML, XML or an object."""
    text = lines.text
    name_end = _NAME_END.match(text, key.end())
    name = _NAME_LABEL.search(_before(text, key)) if name_end else None
    if name_end is None or name is None:
        return []
    own_text = _content(lines, name_end.end(), "")  # <entry key="password">abc</entry>
    if own_text:
        return [own_text]

    name_start = key.start() - len(name[0])
    label = _value_label(lines, Span(name_start, name_end.end()))
    if label is None:
        return []
    sign = SIGN.match(text, label.end())
    if sign:
        return values.after(label.start(), sign)
    content = _content(lines, label.end(), label[0])
    return [content] if content else []


def _value_label(lines: Lines, name: Span) -> re.Match[str] | None:
    """Finds the word "value" in the same entry: after the name, or else before it."""
    text = lines.text
    entry = _entry_around(lines, name.start)
    end = min(entry.end, name.end + MAX_DISTANCE)
    label = _VALUE_LABEL.search(text, name.end, end)
    if label and not _OTHER_ENTRY.search(text, name.end, label.start()):
        return label
    start = max(entry.start, name.start - MAX_DISTANCE)
    earlier = list(_VALUE_LABEL.finditer(text, start, name.start))
    if earlier and not _OTHER_ENTRY.search(text, earlier[-1].end(), name.start):
        return earlier[-1]
    return None


def _entry_around(lines: Lines, position: int) -> Span:
    """Gives this line and its neighbours of the same indentation, within one item of a list."""

    def continues_an_item(index: int) -> bool:
        if not 0 < index < len(lines) or lines[index].indent != lines[index - 1].indent:
            return False
        line = lines[index]
        return "-" not in lines.text[line.body : line.body + line.indent]

    own = first = last = lines.index_at(position)
    while own - first < MAX_ENTRY and continues_an_item(first):
        first -= 1
    while last - own < MAX_ENTRY and continues_an_item(last + 1):
        last += 1
    return Span(lines[first].body, lines[last].end)


def _content(lines: Lines, start: int, tag: str) -> Span | None:
    """Finds the text of the element whose opening tag goes on from here, if it has no children."""
    element = _ELEMENT.match(lines.text, start)
    if element is None or not lines.text.startswith(tag, element.end()):
        return None
    group = element.lastindex or 0
    content = element[group].rstrip()
    if content.lower() in ("", "true", "false") or _is_filled_in(lines, element.start(group)):
        return None
    return Span(element.start(group), element.start(group) + len(content))


def _is_filled_in(lines: Lines, start: int) -> bool:
    """Whether a program puts the value here, as with `{password}`, `%s` or `$1`."""
    is_program = lines.at(start).kind in (Kind.CODE, Kind.SCRIPT)
    return is_program and bool(_TEMPLATE.match(lines.text, start))


def _before(text: str, key: re.Match[str]) -> str:
    """Gives what may be the rest of the key, and what leads up to it."""
    return text[max(0, key.start() - MAX_LEAD) : key.start()]

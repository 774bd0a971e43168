"""Hides secrets in JSON text, and leaves its layout as it was written."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from .._json.parse import STRING, parse_at, string_of
from .keys import HIDDEN, SecretKeys, is_a_reference, is_a_value_label
from .next_word import random_word_after
from .rows import secret_cells

MAX_NAME_LISTS = 20  # the most lists of one object that are looked at

_TABLE = re.compile(r"\[\s*+\[\s*+[^\[]")  # the start of an array of rows
# The next brace, string or array of arrays, with the colon after a key. A match skips only so many
# numbers, because the event loop cannot run during one.
_TOKEN = re.compile(
    rf'(?:[^"{{}}\[]{{1,256}}+|(?!{_TABLE.pattern})\[){{0,256}}+(?:([{{}}\[])|({STRING.pattern})(\s*+:\s*+)?)?'
)
# The next string of an array, unless it is another option such as "-v".
_NEXT_STRING = re.compile(rf'\s*,\s*(?!"-)(?=({STRING.pattern})\s*[,\]])')
_LISTS_NAMES = re.compile(r'\[\s*["{]')
# Under these keys, a data frame or a database's cursor gives each column's name in an array.
_COLUMN_KEYS = ("columns", "description")
# The first key of a pair such as {"name": "DB_PASSWORD", "value": "abc"}, in lower case.
_NAME_KEYS = frozenset({"name", "key", "parameterkey", "parametername"})


class _Edit(NamedTuple):
    start: int
    end: int
    new: str


@dataclass
class _OpenObject:
    """What is known so far of an object whose closing brace is still to come."""

    tables: list[int] = field(default_factory=list)  # where each array of arrays starts
    # Where each array that may name columns starts.
    name_lists: list[int] = field(default_factory=list)
    names_a_secret: bool = False
    values: list[int] = field(default_factory=list)  # where its "value" and the like start


def hide_in_json(text: str, keys: SecretKeys) -> str:
    """Hides at any depth: under a key, in a table's column, in a pair, and after an option."""
    if "\\u" not in text and not keys.may_be_in(text):
        return text
    pieces, done = [], 0
    for edit in sorted(_edits(text, keys)):
        # An edit that starts earlier lies inside a value that is hidden whole.
        if edit.start >= done:
            pieces += [text[done : edit.start], edit.new]
            done = edit.end
    return "".join([*pieces, text[done:]])


def _edits(text: str, keys: SecretKeys) -> Iterator[_Edit]:
    """Goes through JSON token by token, and gives an edit for each secret."""
    is_secret = functools.cache(keys.is_secret)
    objects = [_OpenObject()]
    position = 0
    while True:
        token = _TOKEN.match(text, position)
        if token is None or token.end() == position:
            yield from _in_a_closed_object(text, objects[0], keys)
            return
        bracket, literal, colon = token.groups()
        position = token.end()
        edits: list[_Edit] = []
        if bracket == "{":
            objects.append(_OpenObject())
        elif bracket == "}":
            yield from _in_a_closed_object(text, objects.pop(), keys)
        elif bracket and _TABLE.match(text, position - 1):
            objects[-1].tables.append(position - 1)
        elif colon and is_secret(string_of(literal)):
            edits = _hide_value(text, position)
        elif colon:
            _note_entry(text, string_of(literal).lower(), position, objects[-1], keys)
        elif literal and is_secret(literal[1:-1]):
            edits = _hide_next_string(text, literal, position)
        if edits:
            yield from edits
            position = edits[-1].end


def _note_entry(text: str, key: str, start: int, parent: _OpenObject, keys: SecretKeys) -> None:
    """Takes note of an entry that may name a secret elsewhere in its object, or hold one."""
    # In {"setting": "db_password", "value": "abc"}, a word for a value holds the name.
    may_be_a_name = key in _NAME_KEYS or (key == "setting" and not parent.names_a_secret)
    if may_be_a_name and text[start] == '"' and keys.is_secret(parse_at(text, start)[0]):
        parent.names_a_secret = True
    elif is_a_value_label(key):
        parent.values.append(start)
    elif text[start] == "[" and (key in _COLUMN_KEYS or _LISTS_NAMES.match(text, start)):
        parent.name_lists.append(start)


def _in_a_closed_object(text: str, closed: _OpenObject, keys: SecretKeys) -> Iterator[_Edit]:
    """Hides what another entry of the same object names, whichever of the two comes first."""
    for value in closed.values if closed.names_a_secret else ():
        yield from _hide_value(text, value)
    tables = [start for start in closed.tables if start not in closed.name_lists]
    if tables:
        name_lists = [parse_at(text, start)[0] for start in closed.name_lists[:MAX_NAME_LISTS]]
        for table in tables:
            for cell in secret_cells(text, table, name_lists, keys):
                yield from _hide_value(text, cell)


def _hide_next_string(text: str, name: str, end: int) -> list[_Edit]:
    """Hides the string after a secret's name in an array: an option's value, or a random word."""
    following = _NEXT_STRING.match(text, end)
    if following is None:
        return []
    is_an_option = name.startswith('"--') and " " not in name
    is_secret = is_an_option or random_word_after(following[1], 0)
    return _hide_value(text, following.end()) if is_secret else []


def _hide_value(text: str, start: int) -> list[_Edit]:
    value, end = parse_at(text, start)
    if _says_nothing(value):
        return []
    line_breaks = "\n" * text.count("\n", start, end)  # Every line keeps its number.
    return [_Edit(start, end, f'"{HIDDEN}"{line_breaks}')]


def _says_nothing(value: object) -> bool:
    if isinstance(value, str) and is_a_reference(value):
        return True
    return value is None or isinstance(value, bool) or value in ("", [], {})

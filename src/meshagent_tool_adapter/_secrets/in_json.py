"""Hides secrets in JSON text, and leaves its layout as it was written."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._json.parse import STRING, TOKEN, parse_at, string_of
from .._json.write import write
from .keys import HIDDEN, SecretKeys, is_a_reference

_ROW_START = re.compile(r"\s*[\[,]\s*(?=\[)")  # before each row of `[[1, 2], [3, 4]]`
# The next string of an array, unless it is another option such as "-v".
_NEXT_STRING = re.compile(rf'\s*,\s*(?!"-)(?={STRING.pattern}\s*[,\]])')
# The two keys of a pair such as {"name": "DB_PASSWORD", "value": "abc"}, in lower case.
_NAME_KEYS = frozenset({"name", "key", "parameterkey", "parametername"})
_VALUE_KEYS = frozenset({"value", "parametervalue"})


class _Edit(NamedTuple):
    start: int
    end: int
    new: str


@dataclass
class _OpenObject:
    """What is known so far of an object whose closing brace is still to come."""

    secret_columns: set[int] = field(default_factory=set)
    value_column: int | None = None  # of a table of names and values
    names_a_secret: bool = False
    value_at: int | None = None  # where its "value" starts


def hide_in_json(text: str, keys: SecretKeys) -> str:
    """Hides at any depth: under a key, in a table's column, in a pair, and after an option."""
    if "\\u" not in text and not keys.may_be_in(text):
        return text
    pieces, done = [], 0
    for edit in sorted(_edits(text, keys)):
        if edit.start >= done:  # or else it lies inside a value that is hidden whole
            pieces += [text[done : edit.start], edit.new]
            done = edit.end
    return "".join([*pieces, text[done:]])


def _edits(text: str, keys: SecretKeys) -> Iterator[_Edit]:
    """Goes through JSON token by token, and gives an edit for each secret."""
    is_secret = functools.cache(keys.is_secret)
    objects = [_OpenObject()]
    position = 0
    while True:
        token = TOKEN.match(text, position)
        if token is None or token.end() == position:
            return
        brace, literal, colon = token.groups()
        position = token.end()
        edits: list[_Edit] = []
        if brace == "{":
            objects.append(_OpenObject())
        elif brace == "}":
            closed = objects.pop()
            if closed.names_a_secret and closed.value_at is not None:
                yield from _hide_value(text, closed.value_at)
        elif colon and is_secret(string_of(literal)):
            edits = _hide_value(text, position)
        elif colon:
            edits = _read_entry(text, string_of(literal), position, objects[-1], keys)
        elif literal and literal.startswith('"--') and " " not in literal:
            following = _NEXT_STRING.match(text, position)
            if following and is_secret(string_of(literal)):
                edits = _hide_value(text, following.end())
        if edits:
            yield from edits
            position = edits[-1].end


def _read_entry(
    text: str, key: str, start: int, parent: _OpenObject, keys: SecretKeys
) -> list[_Edit]:
    """Takes note of an entry that names secrets, or hides in the rows that an earlier one named."""
    if key.lower() in _NAME_KEYS and text[start] == '"':
        parent.names_a_secret |= keys.is_secret(parse_at(text, start)[0])
    elif key.lower() in _VALUE_KEYS:
        parent.value_at = start
    elif key == "columns" and text[start] == "[":
        names = list(map(_last_level, parse_at(text, start)[0]))
        values = (n for n, name in enumerate(names) if str(name).lower() in _VALUE_KEYS)
        parent.value_column = next(values, None)
        parent.secret_columns = {n for n, name in enumerate(names) if keys.is_secret(name)}
    elif parent.secret_columns or parent.value_column:
        return list(_hide_in_rows(text, start, parent, keys))
    return []


def _hide_value(text: str, start: int) -> list[_Edit]:
    value, end = parse_at(text, start)
    if _says_nothing(value):
        return []
    line_breaks = "\n" * text.count("\n", start, end)  # every line keeps its number
    return [_Edit(start, end, f'"{HIDDEN}"{line_breaks}')]


def _hide_in_rows(text: str, start: int, table: _OpenObject, keys: SecretKeys) -> Iterator[_Edit]:
    while True:
        opening = _ROW_START.match(text, start)
        if not opening:
            break
        row, start = parse_at(text, opening.end())
        columns = table.secret_columns
        if table.value_column and any(map(keys.is_secret, row[: table.value_column])):
            columns = columns | {table.value_column}
        hidden = [
            number for number in columns if number < len(row) and not _says_nothing(row[number])
        ]
        for number in hidden:
            row[number] = HIDDEN
        written = write(row) if hidden else text[opening.end() : start]
        yield _Edit(opening.end(), start, hide_in_json(written, keys))


def _last_level(name: Any) -> Any:
    """Gives a column's own name. A data frame's may have one on each of several levels."""
    return name[-1] if isinstance(name, list) and name else name


def _says_nothing(value: object) -> bool:
    if isinstance(value, str) and is_a_reference(value):
        return True
    return value is None or isinstance(value, bool) or value in ("", [], {})

"""Removes from an MCP result's structured content what its blocks already say.

The protocol asks servers to send both, so most results would cost twice their size.
"""

import json
import re
from typing import Any

from .._json.parse import STRING, parse, resembles_json, string_of
from .._json.write import write

MIN_REPEAT = 200  # characters; a shorter field may equal the text by chance
SHORT = 99  # characters; a text under this is parsed without a first look, since "7" is JSON too

GIVEN = "[given above]"

_WRAPPERS = ("result", "content")  # Servers repeat the blocks under these keys.
_PAYLOADS = ("text", "data", "blob", "resource", "uri")


def without_copies(structured: Any, blocks: list[Any], shown: list[Any]) -> Any:
    """Gives the structured content without what repeats the blocks; None if that is all of it.

    `shown` are the blocks that the model gets. Only those can be referred to.
    """
    if structured is None or not blocks:
        return structured
    given = _BlockContents(blocks)
    if given.is_copy(structured):
        return None
    if not isinstance(structured, dict):
        return _without_files(structured, shown)
    if len(structured) == 1:
        ((key, value),) = structured.items()
        if key in _WRAPPERS and given.is_copy(value):
            return None
    if len(shown) < len(blocks):
        given = _BlockContents(shown)
    copies = given.keys_of_copies(structured)
    if copies and len(copies) == len(structured):
        return None
    fields = {key: GIVEN if key in copies else value for key, value in structured.items()}
    return _without_files(fields, shown)


def _without_files(value: Any, blocks: list[Any]) -> Any:
    """Replaces the base64 of the blocks' files at any depth, so that none is attached twice."""
    files = set(filter(_is_long, map(_base64_of, blocks)))
    if not files:
        return value

    def replace(literal: re.Match[str]) -> str:
        return f'"{GIVEN}"' if _bare(string_of(literal[0])) in files else literal[0]

    return parse(STRING.sub(replace, write(value)))


def _base64_of(block: Any) -> str:
    match block:
        case {"data": str(data)} | {"resource": {"blob": str(data)}}:
            return _bare(data)
    return ""


def _bare(data: str) -> str:
    """Gives base64 without the start of a data URL."""
    return data.rpartition(";base64,")[2]


def value_of(text: Any) -> Any:
    """Gives the value that a block's text spells in JSON, or else the text."""
    if not isinstance(text, str) or (len(text) >= SHORT and not resembles_json(text)):
        return text
    try:
        return parse(text)
    except ValueError:
        return text


class _BlockContents:
    """What the blocks say, in each form in which a server may say it again."""

    def __init__(self, blocks: list[Any]) -> None:
        self._blocks = blocks
        self._texts = [
            block["text"] for block in blocks if block.get("type") == "text" and "text" in block
        ]
        self._values = [value_of(text) for text in self._texts]
        self._joined = "\n".join(map(str, self._texts)) if self._texts else blocks

    def is_copy(self, value: Any) -> bool:
        """Whether the value says what one block says, or what all do."""
        if value == self._joined or value in self._texts or value in self._values:
            return True
        return self._lists_them(value)

    def keys_of_copies(self, fields: dict[str, Any]) -> set[str]:
        """Finds the long fields that are copies. It uses a set, as there may be thousands."""
        long = {key: value for key, value in fields.items() if _is_long(value)}
        lengths = {len(value) for value in long.values()}
        forms = (self._joined, *self._texts, *self._values)
        known = {_canonical(form) for form in forms if _is_long(form) and len(form) in lengths}
        return {
            key
            for key, value in long.items()
            if self._lists_them(value) or (known and _canonical(value) in known)
        }

    def _lists_them(self, value: Any) -> bool:
        """Whether the value is a list with one item for each block, or for each text."""
        if not isinstance(value, list):
            return False
        if len(value) == len(self._blocks) and all(map(_same, value, self._blocks)):
            return True
        if not self._texts or len(value) != len(self._texts):
            return False
        rows = zip(value, self._texts, self._values, strict=True)
        return all(item in (text, parsed) for item, text, parsed in rows)


def _same(copy: Any, block: Any) -> bool:
    """Compares a copy with a block, to which the bridge has added empty fields."""
    if not isinstance(copy, dict) or not isinstance(block, dict):
        return bool(copy == block)
    has_payload = any(name in copy for name in _PAYLOADS)
    return has_payload and all(_same(value, block.get(name)) for name, value in copy.items())


def _canonical(value: Any) -> str:
    return json.dumps(value, sort_keys=True, default=write)


def _is_long(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) >= MIN_REPEAT
    return isinstance(value, dict | list) and bool(value)

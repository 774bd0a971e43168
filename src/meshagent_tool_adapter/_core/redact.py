"""Passes the strings of a chunk through `redact`, as the tool wrote them.

JSON is taken apart first, so that no escape hides a secret and no replacement breaks the syntax.
"""

import functools
import itertools
import json
import re
from collections.abc import Callable

from meshagent.api.messaging import Content
from meshagent.api.mime_types import guess_mime_type

from .._base.model import MaybeJson, Note
from .._base.workers import QUICK
from .._json.encode import write, write_if_small
from .._json.frames import unused_key
from .._json.media import MIN_LENGTH, find_files, may_hold_files
from .._json.parse import parse, resembles_json
from ..chunks import ErrorChunk, FileChunk, JsonChunk, LinkChunk, TextChunk

MAX_NESTING = 4  # of JSON in a string in JSON

# A match skips only so many numbers, because the event loop cannot run during one.
_TOKEN = re.compile(r'[^"{}]{0,65536}+(?:([{}])|("(?:[^"\\]++|\\.)*+")(\s*+:)?)?')

type _Change = Callable[[str], str]


def size_of(chunk: Content) -> int:
    """About how many characters there are to go through."""
    if isinstance(chunk, JsonChunk):
        return len(text) if (text := write_if_small(chunk.json, QUICK)) else QUICK + 1
    return len(str(getattr(chunk, "text", None) or getattr(chunk, "url", "")))


def redacted(chunk: Content, hide: _Change) -> Content:
    """The chunk itself, if nothing in it changes."""
    change = functools.cache(hide)
    match chunk:
        case JsonChunk():
            old = write(chunk.json)
            return chunk if (new := _in_json(old, change, 0)) == old else JsonChunk(json=parse(new))
        case TextChunk():
            old = chunk.text if isinstance(chunk.text, str) else write(chunk.text)
            if (new := _in_text(old, change)) == old:
                return chunk
            if isinstance(chunk, Note):
                return Note(text=new, whole=chunk.whole)
            return (MaybeJson if isinstance(chunk, MaybeJson) else TextChunk)(text=new)
        case ErrorChunk() if (new := _in_text(str(chunk.text), change)) != str(chunk.text):
            return ErrorChunk(text=new, code=chunk.code)
        case LinkChunk():
            name, url = (_in_text(str(text), change) for text in (chunk.name, chunk.url))
            if (name, url) != (chunk.name, chunk.url):
                return LinkChunk(name=name, url=url)
        case FileChunk(name=name, mime_type=label) if name and change(str(name)) != name:
            # The new name may lose the extension that told the file's type.
            if not label or str(label).endswith("/octet-stream"):
                label = guess_mime_type(f"./{name}") or label
            return FileChunk(name=change(str(name)), mime_type=label, data=chunk.data)
    return chunk


def _in_text(text: str, change: _Change, depth: int = 0) -> str:
    if depth < MAX_NESTING and resembles_json(text):
        if _is_json(text):
            return _in_json(text, change, depth + 1)
        if _is_json(text[: text.find("\n")]):  # JSON Lines, perhaps among other lines
            runs = itertools.groupby(text.split("\n"), _is_json)
            texts = ((is_json, "\n".join(lines)) for is_json, lines in runs)
            return "\n".join(
                _in_json(run, change, depth + 1) if is_json else _around_files(run, change)
                for is_json, run in texts
            )
    return _around_files(text, change)


def _around_files(text: str, change: _Change) -> str:
    """A pattern for keys would match somewhere in an image's base64, and ruin it."""
    if not may_hold_files(text):
        return change(text)
    written = json.dumps(text, ensure_ascii=False)
    pieces, done = [], 1
    for start, end, _ in [*find_files(written), (len(written) - 1, len(written) - 1, None)]:
        words = json.loads(f'"{written[done:start]}"')
        pieces += [words and change(words), json.loads(f'"{written[start:end]}"')]
        done = end
    return "".join(pieces)


def _in_json(text: str, change: _Change, depth: int) -> str:
    """Keeps the layout, and every string that does not change, as they were written."""
    keys: list[dict[str, str]] = [{}]  # for each open object, its new keys and their old ones
    pieces, done = [], 0
    for token in _TOKEN.finditer(text):
        brace, literal, colon = token.groups()
        if brace:
            keys.append({}) if brace == "{" else keys.pop()
        if literal is None:
            continue
        old = json.loads(literal) if "\\" in literal else literal[1:-1]
        plain = len(old) < MIN_LENGTH and old[:1] not in "{[ \n" and ";" not in old
        new = change(old) if plain else _in_text(old, change, depth)
        if colon:
            if keys[-1].get(new, old) != old:  # two secrets, one replacement
                new = unused_key(new, keys[-1])
            keys[-1][new] = old
        if new != old:
            pieces += [text[done : token.start(2)], json.dumps(new, ensure_ascii=False)]
            done = token.end(2)
    return "".join([*pieces, text[done:]])


def _is_json(text: str) -> bool:
    try:
        return resembles_json(text) and parse(text) is not None
    except ValueError:
        return False

"""Passes the strings of a chunk through `secret_keys` and `redact`, as the tool wrote them.

Escapes are undone first, so that none hides a secret. JSON is taken apart, so that no replacement
breaks its syntax.
"""

import copy
import functools
import itertools
import json
import re
from collections.abc import Callable

from meshagent.api.messaging import Content
from meshagent.api.mime_types import guess_mime_type

from .._base.model import HintedText, Note
from .._base.workers import QUICK
from .._cutters.terminal import without_codes
from .._json.encode import write, write_if_small
from .._json.frames import unused_key
from .._json.media import find_files, may_hold_files
from .._json.parse import TOKEN, is_json, label_of, parse, resembles_json, string_of
from ..chunks import ErrorChunk, FileChunk, JsonChunk, LinkChunk, TextChunk
from .secret_keys import SecretKeys, hide_in_json

MAX_NESTING = 4  # of JSON in a string in JSON

# What may be the inside of a string, in JSON that is cut off or in Python's repr.
_UNQUOTED = re.compile(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})++')


def size_of(chunk: Content) -> int:
    """About how many characters there are to go through."""
    if isinstance(chunk, JsonChunk):
        return len(text) if (text := write_if_small(chunk.json, QUICK)) else QUICK + 1
    return len(str(getattr(chunk, "text", None) or getattr(chunk, "url", "")))


class Redactor:
    def __init__(self, secret_keys: tuple[str, ...], redact: Callable[[str], str]) -> None:
        self._keys = SecretKeys(secret_keys) if secret_keys else None
        self._redact = redact

    def in_chunk(self, chunk: Content) -> Content:
        """The chunk itself, if nothing in it changes."""
        match chunk:
            case JsonChunk():
                if (new := self._in_json(old := write(chunk.json), 0)) != old:
                    return JsonChunk(json=parse(new))
            case TextChunk():
                old = chunk.text if isinstance(chunk.text, str) else write(chunk.text)
                if (new := self._in_text(old)) == old:
                    return chunk
                if isinstance(chunk, Note | HintedText):
                    (chunk := copy.copy(chunk)).text = new
                    return chunk
                return TextChunk(text=new)
            case ErrorChunk() if (new := self._in_text(str(chunk.text))) != str(chunk.text):
                return ErrorChunk(text=new, code=chunk.code)
            case LinkChunk():
                name, url = (self._in_text(str(text)) for text in (chunk.name, chunk.url))
                if (name, url) != (chunk.name, chunk.url):
                    return LinkChunk(name=name, url=url)
            case FileChunk(name=name, mime_type=label) if name:
                # The new name may lose the extension that told the file's type.
                if not label or str(label).endswith("/octet-stream"):
                    label = guess_mime_type(f"./{name}") or label
                if (new := self._in_words(str(name))) != name:
                    return FileChunk(name=new, mime_type=label, data=chunk.data)
        return chunk

    def _in_text(self, text: str, depth: int = 0) -> str:
        if depth >= MAX_NESTING or not ("{" in text or "[" in text):
            return self._around_files(text, depth)
        if is_json(text):
            return self._in_json(text, depth + 1)
        if resembles_json(text) and is_json(text[: text.find("\n")]):
            pieces = []  # JSON Lines, perhaps among other lines
            for are_json, lines in itertools.groupby(text.split("\n"), is_json):
                redact = self._in_json if are_json else self._around_files
                pieces.append(redact("\n".join(lines), depth + 1))
            return "\n".join(pieces)
        if (label := label_of(text)) and is_json(text[len(label) :]):
            text = self._by_keys(label) + self._in_json(text[len(label) :], depth + 1)
            # A host's pattern may still span the label, or a key and its value.
            return _around_files(text, self._redact)
        return self._around_files(text, depth)

    def _around_files(self, text: str, depth: int) -> str:
        return _around_files(text, lambda words: self._in_words(self._in_escaped(words, depth)))

    def _in_escaped(self, text: str, depth: int) -> str:
        def replace(run: re.Match[str]) -> str:
            if "\\" not in run[0]:
                return run[0]
            new = self._in_text(old := json.loads(f'"{run[0]}"'), depth + 1)
            return run[0] if new == old else json.dumps(new, ensure_ascii=False)[1:-1]

        return _UNQUOTED.sub(replace, text) if "\\" in text and depth < MAX_NESTING else text

    def _in_words(self, text: str) -> str:
        """A cut removes colour codes, so a secret is sought without them first."""
        plain = without_codes(text)
        new = self._redact(self._by_keys(plain))
        return new if new != plain or plain == text else self._redact(self._by_keys(text))

    def _by_keys(self, text: str) -> str:
        return self._keys.hide_in_text(text) if self._keys else text

    def _in_json(self, text: str, depth: int) -> str:
        """Keeps the layout, and every string that does not change, as they were written."""
        text = hide_in_json(text, self._keys) if self._keys else text
        keys: list[dict[str, str]] = [{}]  # for each open object, its new keys and their old ones
        pieces, done = [], 0
        in_string = functools.cache(lambda old: self._in_text(old, depth))
        for token in TOKEN.finditer(text):
            brace, literal, colon = token.groups()
            if brace:
                keys.append({}) if brace == "{" else keys.pop()
            if literal is None:
                continue
            new = in_string(old := string_of(literal))
            if colon:
                if keys[-1].get(new, old) != old:  # two secrets, one replacement
                    new = unused_key(new, keys[-1])
                keys[-1][new] = old
            if new != old:
                pieces += [text[done : token.start(2)], json.dumps(new, ensure_ascii=False)]
                done = token.end(2)
        return "".join([*pieces, text[done:]])


def _around_files(text: str, change: Callable[[str], str]) -> str:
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

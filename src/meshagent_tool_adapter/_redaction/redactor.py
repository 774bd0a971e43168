"""Passes the strings of a chunk through `secret_keys` and `redact`, as the tool wrote them.

Escapes are undone first, so that none hides a secret. JSON is taken apart, so that no replacement
breaks its syntax.
"""

import copy
import itertools
import json
import re
from collections.abc import Callable

from meshagent.api.messaging import Content
from meshagent.api.mime_types import guess_mime_type

from .._base.hints import WEB_PAGE
from .._base.internal_chunks import HintedText, Note
from .._base.measure import BYTE_ORDER_MARK
from .._cutters.terminal import without_codes
from .._json.frames import unused_key
from .._json.media import find_files, may_hold_files
from .._json.parse import STRING, TOKEN, container_in, label_of, parse, string_of
from .._json.write import write
from .._secrets.in_json import hide_in_json
from .._secrets.in_text import hide_in_text
from .._secrets.keys import HIDDEN, SecretKeys
from .._secrets.markdown import through_markup
from ..chunks import ErrorChunk, FileChunk, JsonChunk, LinkChunk, TextChunk
from .placeholders import placeholders_for, quoted_if_only_signs
from .replacements import replacements_in

MAX_NESTING = 4  # JSON is sought inside this many levels of strings.
MARKDOWN = ("md", WEB_PAGE)  # Texts with these hints are Markdown.
LIKE_A_SECRET = "x7Qk2mZp9w"

# What may be the inside of a string, in JSON that is cut off or in Python's repr.
_UNQUOTED = re.compile(r'(?:[^"\\\x00-\x1f]++|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})++')


class Redactor:
    """Applies the secret keys, and then the host's `redact`.

    In its methods, `depth` counts the strings of JSON that the text at hand lies inside.
    """

    def __init__(self, keys: SecretKeys | None, redact: Callable[..., object]) -> None:
        self._keys = keys
        self._hook = redact
        self._changes: list[tuple[str, str]] = []  # each text that `redact` changed, old and new
        # Each text that the secret keys changed, old and new.
        self._hidings: list[tuple[str, str]] = []
        self._as_shown: dict[str, str] = {}  # how each changed string of JSON is shown

    def placeholders(self) -> set[str]:
        """Gives the placeholders that stand in all that has been redacted so far."""
        found = replacements_in(self._changes)
        if self._hidings:
            found.add(HIDDEN)
        changes = [(old, self._as_shown.get(new, new)) for old, new in self._changes]
        return placeholders_for(found, [*changes, *self._hidings])

    @property
    def has_replaced(self) -> bool:
        """Whether anything that has been redacted so far now holds a placeholder."""
        return bool(self._changes or self._hidings)

    def in_chunk(self, chunk: Content, written: str | None = None) -> Content:
        """Gives the redacted chunk, or the chunk itself. `written` is a JsonChunk's text."""
        match chunk:
            case JsonChunk():
                old = written or write(chunk.json)
                new = self._in_json(old, depth=0)
                return chunk if new == old else JsonChunk(json=parse(new))
            case TextChunk():
                return self._in_text_chunk(chunk)
            case ErrorChunk():
                new = self.in_text(str(chunk.text))
                return chunk if new == str(chunk.text) else ErrorChunk(text=new, code=chunk.code)
            case LinkChunk():
                name = chunk.name and self.in_text(str(chunk.name))
                url = chunk.url and self.in_text(str(chunk.url))
                if (name, url) != (chunk.name, chunk.url):
                    return LinkChunk(name=name, url=url)
            case FileChunk() if chunk.name:
                return self._in_name(chunk)
        return chunk

    def in_text(self, text: str, extension: str = "") -> str:
        """Redacts a text. A byte-order mark would hide its first key, so that is set aside."""
        words = text.removeprefix(BYTE_ORDER_MARK)
        mark = text[: len(text) - len(words)]
        if extension in MARKDOWN:
            words = through_markup(words, lambda plain: self._in_text(plain, 0, extension))
        return mark + self._in_text(words, 0, extension)

    def _redact(self, text: str) -> str:
        redacted = self._hook(text=text)
        if not isinstance(redacted, str):
            raise TypeError("redact must return a string, and cannot be async")
        if redacted != text:
            self._changes.append((text, redacted))
        return redacted

    def _in_text_chunk(self, chunk: TextChunk) -> Content:
        old = chunk.text if isinstance(chunk.text, str) else write(chunk.text)
        new = self.in_text(old, chunk.hint if isinstance(chunk, HintedText) else "")
        if new == old:
            return chunk
        if not isinstance(chunk, Note | HintedText):
            return TextChunk(text=new)
        changed = copy.copy(chunk)
        changed.text = new
        return changed

    def _in_name(self, file: FileChunk) -> FileChunk:
        name = self._in_words(str(file.name))
        if name == file.name:
            return file
        # The new name may lose the extension that told the file's type.
        label = file.mime_type
        if not label or str(label).endswith("/octet-stream"):
            label = guess_mime_type(f"./{file.name}") or label
        return FileChunk(name=name, mime_type=label, data=file.data)

    def _in_text(self, text: str, depth: int = 0, extension: str = "") -> str:
        """Redacts a text, which may be JSON, JSON Lines, or JSON after a label."""
        may_be_json = depth < MAX_NESTING and ("{" in text or "[" in text)
        if not may_be_json:
            return self._in_plain_text(text, depth, extension)
        if _is_json(text):
            return self._in_json(text, depth + 1)
        if _is_json(text[: text.find("\n")]):
            pieces = []  # Other lines may stand among those of JSON.
            for are_json, lines in itertools.groupby(text.split("\n"), _is_json):
                redact = self._in_json if are_json else self._in_plain_text
                pieces.append(redact("\n".join(lines), depth + 1))
            return "\n".join(pieces)
        label = label_of(text)
        if label and _is_json(text[len(label) :]):
            text = self._by_keys(label) + self._in_json(text[len(label) :], depth + 1)
            # A host's pattern may still span the label, or a key and its value.
            return _around_files(text, self._redact)
        return self._in_plain_text(text, depth, extension)

    def _in_plain_text(self, text: str, depth: int, extension: str = "") -> str:
        return _around_files(text, lambda words: self._in_escaped(words, depth, extension))

    def _in_escaped(self, text: str, depth: int, extension: str) -> str:
        r"""Redacts a text, and shows `redact` what its escapes spell, such as "A=1\nsk-abc"."""
        text = self._in_words(text, extension)
        if "\\" not in text or depth >= MAX_NESTING:
            return text
        hook_alone = Redactor(None, self._hook)  # Secret keys are found without undoing escapes.
        hook_alone._changes = self._changes

        def replace(run: re.Match[str]) -> str:
            if "\\" not in run[0]:
                return run[0]
            old = json.loads(f'"{run[0]}"')
            new = (self if _is_json(old) else hook_alone)._in_text(old, depth + 1)
            return run[0] if new == old else json.dumps(new, ensure_ascii=False)[1:-1]

        return _UNQUOTED.sub(replace, text)

    def _in_words(self, text: str, extension: str = "") -> str:
        """Redacts a text as it stands. It loses its colour codes only if they hid a secret."""
        plain = without_codes(text)
        new = self._redact(self._by_keys(plain, extension))
        if new != plain or plain == text:
            return new
        return self._redact(self._by_keys(text, extension))

    def _by_keys(self, text: str, extension: str = "") -> str:
        return self._hidden(text, lambda words, keys: hide_in_text(words, keys, extension))

    def _hidden(self, text: str, hide: Callable[[str, SecretKeys], str]) -> str:
        """Applies the secret keys, and notes whether the text now shows a hidden value."""
        if not self._keys:
            return text
        hidden = hide(text, self._keys)
        if hidden != text:
            self._hidings.append((text, hidden))
        elif not self._hidings and HIDDEN in text:  # A sub-agent may have hidden the value.
            with_values = text.replace(HIDDEN, LIKE_A_SECRET)
            again = hide(with_values, self._keys)
            if again != with_values:
                self._hidings.append((with_values, again))
        return hidden

    def _in_json(self, text: str, depth: int) -> str:
        """Redacts each string of JSON. The layout and all other strings stay as written."""
        text = self._hidden(text, hide_in_json)
        literals = dict.fromkeys(found[0] for found in STRING.finditer(text))
        strings = map(string_of, literals)
        redacted = {old: self._in_text(old, depth) for old in strings}
        changed = [new for old, new in redacted.items() if new != old]
        if not changed:
            return text
        self._as_shown |= {new: quoted_if_only_signs(new) for new in changed}
        renamed: list[dict[str, str]] = [{}]  # for each open object, its new keys and the old ones
        pieces, done = [], 0
        for token in TOKEN.finditer(text):
            brace, literal, colon = token.groups()
            if brace == "{":
                renamed.append({})
            elif brace == "}":
                renamed.pop()
            if literal is None:
                continue
            old = string_of(literal)
            new = redacted[old]
            if colon:
                if renamed[-1].get(new, old) != old:  # Two secrets got the same replacement.
                    new = unused_key(new, renamed[-1])
                renamed[-1][new] = old
            if new != old:
                written = json.dumps(new, ensure_ascii="\\u" in literal)
                pieces += [text[done : token.start(2)], written]
                done = token.end(2)
        return "".join([*pieces, text[done:]])


def _is_json(text: str) -> bool:
    return container_in(text) is not None


def _around_files(text: str, change: Callable[[str], str]) -> str:
    """Changes a text apart from the base64 of its files, which a pattern for keys would ruin."""
    if not may_hold_files(text):
        return change(text)
    written = json.dumps(text, ensure_ascii=False)  # Files are sought in JSON.

    def between(start: int, end: int) -> str:
        return str(json.loads(f'"{written[start:end]}"'))

    pieces, done = [], 1  # The text starts after the opening quote.
    for start, end, _ in find_files(written):
        words = between(done, start)
        pieces += [words and change(words), between(start, end)]
        done = end
    words = between(done, -1)
    return "".join([*pieces, words and change(words)])

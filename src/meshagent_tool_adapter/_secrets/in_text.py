"""Hides secrets in a text that is not JSON."""

from .columns import secret_cells
from .files import File, files_in
from .keys import HIDDEN, SecretKeys, Span
from .next_word import random_word_after
from .values import Values

FENCE = "```"


def hide_in_text(text: str, keys: SecretKeys, extension: str = "") -> str:
    """Replaces each secret. Every line keeps its number, and its mark in a search or a diff."""
    if not keys.may_be_in(text):
        return text
    if FENCE in text:
        text = _with_hidden(text, _behind_fences(text, keys))
    lines: list[str] = []
    for file in files_in(text, extension):
        if file.lines:
            lines += map(str.__add__, file.prefixes, _hidden_lines(file, keys))
    return "\n".join(lines)


def _behind_fences(text: str, keys: SecretKeys) -> list[Span]:
    """Finds the values in Markdown's blocks whose keys stand above, and so in another file."""
    words = ((key.end(), random_word_after(text, key.end())) for key in keys.mentions_in(text))
    return [word for key_end, word in words if word and FENCE in text[key_end : word[0]]]


def _hidden_lines(file: File, keys: SecretKeys) -> list[str]:
    """Hides in a file's lines. Each side of a diff is read whole, as the file that it was."""
    if not keys.may_be_in("\n".join(file.lines)):
        return file.lines
    is_code = file.is_code
    hidden = list(file.lines)
    for side in file.sides():
        text = "\n".join([file.lines[index] for index in side])
        spans = list(Values(text, keys, is_code, file.is_named).secrets())
        if not is_code and len(file.lines) > 1:
            spans += secret_cells(text, keys)
        for index, line in zip(side, _with_hidden(text, spans).split("\n"), strict=True):
            # A line that is on both sides takes the reading that shows less of it.
            if line != file.lines[index]:
                hidden[index] = min(line, hidden[index], key=_shown_length)
    return hidden


def _shown_length(line: str) -> int:
    return len(line.replace(HIDDEN, ""))


def _with_hidden(text: str, spans: list[Span]) -> str:
    """Puts the placeholder in the place of these spans, and keeps their line breaks."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if start >= done:
            pieces += [text[done:start], HIDDEN]
            done = start
        if end > done:
            pieces.append("\n" * text.count("\n", done, end))
            done = end
    return "".join([*pieces, text[done:]])

"""Hides secrets in a text that is not JSON."""

from collections.abc import Iterator

from . import places
from .columns import Columns
from .keys import SecretKeys, Span
from .lines import Lines
from .values import SIGN, Values


def hide_in_text(text: str, keys: SecretKeys, extension: str = "") -> str:
    """Replaces each secret. Every line keeps its number, and its mark in a search or a diff."""
    if "://" not in text and not keys.occur_in(text):
        return text
    lines = Lines(text, extension)
    pieces, done = [], 0
    for span in sorted(_secrets_in(lines, keys)):
        if span.end <= done:
            continue
        if span.start >= done:
            pieces += [text[done : span.start], keys.placeholder_for(text[span.start : span.end])]
        pieces += _line_starts(lines, Span(max(span.start, done), span.end))
        done = span.end
    return "".join([*pieces, text[done:]])


def _secrets_in(lines: Lines, keys: SecretKeys) -> Iterator[Span]:
    """Finds each secret, by looking at what stands around each mention of a key."""
    values, columns = Values(lines, keys), Columns(lines, keys)
    if keys.is_secret("password"):
        yield from places.in_urls(lines)
    done = 0
    for key in keys.mentions_in(lines.text):
        if key.start() < done:  # the word stands inside a secret
            continue
        sign = SIGN.match(lines.text, key.end())
        if sign:
            spans = values.after(key.start(), sign)
        else:
            span = places.after_an_option(lines, values, key) or places.in_an_element(lines, key)
            spans = [span] if span else places.in_a_pair(lines, values, key)
        if spans:
            done = spans[0].end
        else:
            spans = columns.below(key)
        yield from spans


def _line_starts(lines: Lines, span: Span) -> list[str]:
    """Gives the line breaks inside a secret, each with the number or mark that follows it."""
    inside = range(lines.index_at(span.start) + 1, lines.index_at(span.end) + 1)
    return ["\n" + lines.text[lines[n].start : min(lines[n].body, span.end)] for n in inside]

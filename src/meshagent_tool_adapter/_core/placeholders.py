"""Placeholders: the words that we put in the place of real content, and that must not reach a file.

A conversation knows a few distinct ones: its cuts' markers, its references to attachments,
`[hidden]`, and each phrase that `redact` wrote. `_tools/write_check.py` stops a call that has one.
"""

import re
from collections.abc import Iterable

from .._cutters.notices import MARKER

MIN_LENGTH = 3  # characters; "~" or "." is everywhere in real text
MIN_LETTERS = 3  # beside its numbers, for a placeholder to be known by its words alone

_NUMBER = re.compile(r"(?=[a-f]{0,64}\d)[0-9a-f]++")  # such as a count or a digest
# What makes the same words code: `cache[key]`, `a[0][key]`. An escaped line break does not.
_NO_CODE_BEFORE = r"(?:(?<![A-Za-z0-9_)\]}])|(?<=\\[nrt]))"
# `f([key])`, `{ [key]: 1 }`, `[hidden]="a"`, `[hidden] {`; but `[host]:5432` is a value.
_NO_CODE_AFTER = r"(?![A-Za-z0-9_]|[ \t]*(?:[)={(]|:(?![\d/])))"
_QUOTED = re.compile(r"\(\[[^\[\]\n]*\]\)")


def markers_in(text: str) -> set[str]:
    """Finds the start of each marker, which tells one marker from another."""
    return set(MARKER.findall(text))


def general_form(phrase: str) -> str:
    """Gives "<EMAIL_0>" for "<EMAIL_17>", so that numbered placeholders count as one."""
    return _NUMBER.sub("0", phrase) if _has_words(phrase) else phrase


def first_in(text: str, known: Iterable[str]) -> str | None:
    """Finds a known placeholder that stands in a text as a value."""
    markers = set(filter(MARKER.match, known))
    phrases = sorted(set(known) - markers)
    # A marker may stand inside a word, where a long line was cut. No code is spelt like one.
    marker = min(markers_in(_QUOTED.sub("", text)) & markers, default=None)
    if marker or not phrases:
        return marker
    alternatives = "|".join(map(_pattern_for, phrases))
    found = re.search(f"{_NO_CODE_BEFORE}(?:{alternatives}){_NO_CODE_AFTER}", text)
    return found[0] if found else None


def _pattern_for(phrase: str) -> str:
    if not _has_words(phrase):
        return re.escape(phrase)
    return _NUMBER.pattern.join(map(re.escape, _NUMBER.split(phrase)))


def _has_words(phrase: str) -> bool:
    """Whether a phrase says something without its numbers. "000-00-0000" would fit any date."""
    return sum(map(str.isalpha, _NUMBER.sub("", phrase))) >= MIN_LETTERS

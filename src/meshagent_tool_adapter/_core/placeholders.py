"""Placeholders: the words that we put in the place of real content, and that must not reach a file.

A conversation knows a few distinct ones: its cuts' markers, its references to attachments,
`[hidden]`, and each phrase that `redact` wrote. `_tools/write_check.py` stops a call that has one.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set

from .._cutters.notices import MARKER

MIN_LENGTH = 3  # characters; "~" or "." is everywhere in real text
MIN_LETTERS = 3  # beside its numbers, for a placeholder to be known by its words alone
MAX_WITH_SIGNS = 20  # spellings that one result adds

_NUMBER = re.compile(r"(?=[a-f]{0,64}\d)[0-9a-f]++")  # such as a count or a digest
# What makes the same words code: `cache[key]`, `a[0][key]`. An escaped line break does not.
_NO_CODE_BEFORE = r"(?:(?<![A-Za-z0-9_)\]}])|(?<=\\[nrt]))"
# `f([key])`, `{ [key]: 1 }`, `[hidden]="a"`, `[hidden] {`; but `[host]:5432` is a value.
_SIGN_OF_CODE = r"[ \t]*(?:[)={(]|:(?![\d/]))"
# Nor may a word go on, unless the placeholder itself ends in one of those signs.
_NO_CODE_AFTER = rf"(?!{_SIGN_OF_CODE}|(?<![)={{(:])[A-Za-z0-9_])"
_QUOTED = re.compile(r"\(\[[^\[\]\n]*\]\)")


def markers_in(text: str) -> set[str]:
    """Finds the start of each marker, which tells one marker from another."""
    return set(MARKER.findall(text))


def general_form(phrase: str) -> str:
    """Gives "<EMAIL_0>" for "<EMAIL_17>", so that numbered placeholders count as one."""
    return _NUMBER.sub("0", phrase) if _has_words(phrase) else phrase


def with_signs(phrases: Set[str], changes: Sequence[tuple[str, str]]) -> set[str]:
    """Gives the phrases with any signs of code that follow them in redacted texts, as "[key])".

    There a phrase stands for a value, however it is spelt. Each change is (old, new).
    """
    if not phrases:
        return set()
    pattern = re.compile(f"(?:{_any_of(phrases)})(?:{_SIGN_OF_CODE})++")
    before = Counter(pattern.findall("\n".join(old for old, _ in changes)))
    after = Counter(pattern.findall("\n".join(new for _, new in changes)))
    gained = (after - before).most_common(MAX_WITH_SIGNS)
    return {general_form(spelling) for spelling, _ in gained}


def quotation_of(placeholder: str, known: Set[str]) -> str:
    """Writes a placeholder's words in round brackets, in a way that is not stopped."""
    words = placeholder.strip("[]<>(){}=: \t")
    return f"( {words} )" if first_in(f"({words})", known) else f"({words})"


def first_in(text: str, known: Set[str]) -> str | None:
    """Finds a known placeholder that stands in a text as a value."""
    markers = set(filter(MARKER.match, known))
    phrases = known - markers
    # A marker may stand inside a word, where a long line was cut. No code is spelt like one.
    marker = min(markers_in(_QUOTED.sub("", text)) & markers, default=None)
    if marker or not phrases:
        return marker
    found = re.search(f"{_NO_CODE_BEFORE}(?:{_any_of(phrases)}){_NO_CODE_AFTER}", text)
    return found[0] if found else None


def _any_of(phrases: Iterable[str]) -> str:
    return "|".join(map(_pattern_for, sorted(phrases)))


def _pattern_for(phrase: str) -> str:
    if not _has_words(phrase):
        return re.escape(phrase)
    return _NUMBER.pattern.join(map(re.escape, _NUMBER.split(phrase)))


def _has_words(phrase: str) -> bool:
    """Whether a phrase says something without its numbers. "000-00-0000" would fit any date."""
    return sum(map(str.isalpha, _NUMBER.sub("", phrase))) >= MIN_LETTERS

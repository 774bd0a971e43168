"""Placeholders: the words that we put in the place of real content, and that must not reach a file.

A conversation knows a few distinct ones, and `_tools/write_check.py` stops a call that has one.
Each is a string, since threads store them:

- A marker of a cut is stopped anywhere.
- A phrase, such as `[hidden]` or what `redact` wrote, is stopped where it stands as a value. In a
  partial mask, `ANY` stands for each letter or digit that was left, and `ANY_DOMAIN` for a domain.
- A spelling is a phrase with the neighbours that it was shown with, on three lines. It is stopped
  between those neighbours, even where it looks like code.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence, Set

from .._cutters.notices import MARKER

MIN_LENGTH = 3  # characters; "~" or "." is everywhere in real text
MIN_LETTERS = 3  # With so many beside its numbers, a placeholder is known by its words alone.
MAX_SPELLINGS = 20  # One result adds at most this many.
NEAR = 40  # A neighbour is sought within this many characters.
ANY, ANY_DOMAIN = "\x1a", "\x1f"  # No real phrase has these controls.
DOMAIN = r"[\w-]+(?:\.[\w-]+)+"

type Changes = Sequence[tuple[str, str]]  # texts, each before and after its redaction

_NUMBER = re.compile(r"(?=[a-f]{0,64}\d)[0-9a-f]++")  # A number may be a count or a digest.
# What makes the same words code: `cache[key]`, `a[0][key]`. An escaped line break does not.
_NO_CODE_BEFORE = r"(?:(?<![A-Za-z0-9_)\]}])|(?<=\\[nrt]))"
# `f([key])`, `{ [key]: 1 }`, `[hidden]="a"`, `[hidden] {`; but `[host]:5432` is a value.
_SIGN_OF_CODE = r"[ \t]*(?:[)={(]|:(?![\d/]))"
# No word may follow either, unless the placeholder itself ends in one of those signs.
_NO_CODE_AFTER = rf"(?!{_SIGN_OF_CODE}|(?<![)={{(:])[A-Za-z0-9_])"
_QUOTED = re.compile(r"\(\[[^\[\]\n]*\]\)")
# A plain word or a row of signs, such as "user" or "***", is in much honest text.
_SIGNS = re.compile(rf"[^\w{ANY}{ANY_DOMAIN}]+|_+")
_COMMON = re.compile(rf"[a-z]+|{_SIGNS.pattern}")

# The nearest word or sign, or nothing at the line's end. It also reads a reversed text.
_NEIGHBOUR = re.compile(rf"[ \t]*(\w{{1,{NEAR // 2}}}|\S|)")
_QUOTES = ("'", '"', "`")
_QUOTE = r"""\\?["'`]"""
# A line's text may also be written inside quotes, between escapes, or in a patch.
_LINE_START = r"""(?:^[-+]?|["'`]|\\n)"""
_LINE_END = r"""(?:\r?$|\\?["'`]|\\[nr])"""


def markers_in(text: str) -> set[str]:
    """Finds the start of each marker, which tells one marker from another."""
    return set(MARKER.findall(text))


def general_form(phrase: str) -> str:
    """Gives "<EMAIL_0>" for "<EMAIL_17>", so that numbered placeholders count as one."""
    return _NUMBER.sub("0", phrase) if _has_words(phrase) else phrase


def placeholders_for(phrases: Set[str], changes: Changes) -> set[str]:
    """Gives what is to be guarded for the phrases that some changes have written.

    A common word, or a row of signs, is guarded only in its spellings.
    """
    if not phrases:
        return set()
    distinct = {phrase for phrase in phrases if not _COMMON.fullmatch(phrase)}
    before = _spellings_in("\n".join(old for old, _ in changes), phrases, distinct)
    after = _spellings_in("\n".join(new for _, new in changes), phrases, distinct)
    return distinct | {spelling for spelling, _ in (after - before).most_common(MAX_SPELLINGS)}


def _spellings_in(text: str, phrases: Set[str], distinct: Set[str]) -> Counter[str]:
    """Counts the spellings of some phrases, apart from places that are guarded as a value."""
    as_a_value = re.compile(_as_a_value(distinct))
    patterns = {phrase: re.compile(_pattern_for(phrase)) for phrase in sorted(phrases)}
    spellings: Counter[str] = Counter()
    for found in re.finditer(_any_of(phrases), text):
        start, end = found.span()
        if as_a_value.match(text, start):
            continue
        phrase = next(phrase for phrase in patterns if patterns[phrase].match(text, start))
        before = _neighbour_in(text[max(0, start - NEAR) : start][::-1])[::-1]
        spellings[f"{before}\n{phrase}\n{_neighbour_in(text[end : end + NEAR])}"] += 1
    return spellings


def _neighbour_in(text: str) -> str:
    """Gives the first word or sign of a text. All numbers count as one, and so do all quotes."""
    found = _NEIGHBOUR.match(text)
    neighbour = found[1] if found else ""
    if neighbour.isdecimal():
        return "0"
    return '"' if neighbour in _QUOTES else neighbour


def quoted_if_only_signs(string: str) -> str:
    """Puts a string of JSON back in its quotes if it is only signs, so that it is no whole line."""
    return f'"{string}"' if _SIGNS.fullmatch(string) and "\n" not in string else string


def quotation_of(placeholder: str, known: Set[str]) -> str:
    """Writes a placeholder's words in round brackets, in a way that is not stopped."""
    words = placeholder.strip("[]<>(){}=: \t")
    return f"(quoting {words})" if phrase_in(f"({words})", known) else f"({words})"


def marker_in(text: str, known: Set[str]) -> str | None:
    """Finds a known marker. It may stand inside a word, where a long line was cut."""
    return min(markers_in(_QUOTED.sub("", text)) & known, default=None)


def phrase_in(text: str, known: Set[str]) -> str | None:
    """Finds a known phrase that stands as a value, or in a known spelling."""
    spellings = {each for each in known if "\n" in each}
    phrases = {each for each in known - spellings if not MARKER.match(each)}
    found = re.search(_as_a_value(phrases), text)
    if found:
        return found[0]
    for spelling in sorted(spellings):
        before, phrase, after = spelling.split("\n")
        words = _pattern_for(phrase)
        left, right = _pattern_beside(before, _LINE_START), _pattern_beside(after, _LINE_END)
        # A model that rewrites settings may add quotes or a comment.
        if before in ("=", ":") and _SIGNS.fullmatch(phrase):
            left = rf"{left}[ \t]*+(?:{_QUOTE})?"
            right = rf"(?:{_QUOTE})?[ \t]*+(?:{right}|#|//|;)"
        # The phrase alone is much quicker to seek, and is seldom there.
        found = re.search(words, text) and re.search(
            rf"{left}[ \t]*+(?P<words>{words})[ \t]*+{right}", text, re.MULTILINE
        )
        if found:
            return found["words"]
    return None


def _as_a_value(phrases: Iterable[str]) -> str:
    """Writes the pattern for any of these phrases where it is no code."""
    return f"{_NO_CODE_BEFORE}(?:{_any_of(phrases)}){_NO_CODE_AFTER}"


def _any_of(phrases: Iterable[str]) -> str:
    never = "(?!)"
    return "|".join(map(_pattern_for, sorted(phrases))) or never


def _pattern_for(phrase: str) -> str:
    parts = _NUMBER.split(phrase) if _has_words(phrase) else [phrase]
    pattern = _NUMBER.pattern.join(map(re.escape, parts))
    return pattern.replace(ANY, r"[^\W_]").replace(ANY_DOMAIN, DOMAIN)


def _pattern_beside(neighbour: str, at_the_edge: str) -> str:
    """Writes the pattern for a neighbour. `at_the_edge` is the one for none."""
    general = {"": at_the_edge, "0": r"\d", '"': _QUOTE}
    return general.get(neighbour, re.escape(neighbour))


def _has_words(phrase: str) -> bool:
    """Whether a phrase says something without its numbers. "000-00-0000" would fit any date."""
    return sum(map(str.isalpha, _NUMBER.sub("", phrase))) >= MIN_LETTERS

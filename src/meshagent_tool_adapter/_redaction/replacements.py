"""Works out which phrases a host's `redact` wrote, from the texts before and after it.

Comparing two lines is slow, and a table may have the same replacement in every row. So of the lines
that gained the same words, or masks of the same shape, only the first is compared.
"""

import operator
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest

from .placeholders import ANY, ANY_DOMAIN, DOMAIN, MIN_LENGTH, general_form

MAX_COMPARED = 100  # At most this many lines of one result are compared.
MAX_TOKENS = 400  # the most tokens of a line that are compared, from its first change on

_IN_A_WORD = r"[0-9A-Za-z_\u00c0-\u052f]"  # A script without spaces has no words to go by.
# A word, an address, a row of one sign, or any one character.
_TOKEN = re.compile(rf"{_IN_A_WORD}+(?:[.@-]{_IN_A_WORD}+)*|\*+|\.+|#+|•+|.")
_MASK = re.compile(r"\.{2,}|[xX]{3,}|[^\w\s]")  # what may cover a part of a value
_DOMAIN_AT_THE_END = re.compile(rf"(?<![^@]){DOMAIN}\Z")
_LETTERS_AND_DIGITS = re.compile(r"[xX]{3,}|(?:(?![xX]{3})[^\W_])+")
_INSIDE_A_PHRASE = frozenset(" .@-")  # A secret and its replacement may share these by chance.
_CLOSING = ("]", ")", ">", "}")


def replacements_in(changes: Iterable[tuple[str, str]]) -> set[str]:
    """Gives the distinct phrases that were put into some texts. Each change is (old, new)."""
    found: set[str] = set()
    compared: set[str] = set()
    for old, new in changes:
        for old_line, new_line in _changed_lines(old, new):
            before, after = _TOKEN.findall(old_line), _TOKEN.findall(new_line)
            gained = _gained(set(before), set(after))
            if gained in compared:
                continue
            compared.add(gained)
            for replaced, phrase in _phrases(before, after):
                # Text that only moved is no replacement.
                if len(phrase) >= MIN_LENGTH and new.count(phrase) > old.count(phrase):
                    is_partial = _is_a_partial_mask(phrase, replaced)
                    found.add(general_form(_shape(phrase, replaced) if is_partial else phrase))
            if len(compared) == MAX_COMPARED:
                return found
    return found


def _gained(before: set[str], after: set[str]) -> str:
    """Sums up the tokens that a line gained, so that lines with like replacements are equal."""
    lost = " ".join(before - after)
    return general_form(" ".join(sorted({_shape(token, lost) for token in after - before})))


def _is_a_partial_mask(phrase: str, replaced: str) -> bool:
    """Whether a phrase keeps an end of what it replaced and covers the rest, as "an***" does."""
    ends = ((phrase[0], replaced[:1]), (phrase[-1], replaced[-1:]))
    keeps_an_end = any(new.isalnum() and new == old for new, old in ends)
    return keeps_an_end and any(mask not in replaced for mask in _MASK.findall(phrase))


def _shape(phrase: str, replaced: str) -> str:
    """Gives a phrase with a wildcard for each letter, digit or domain that it kept."""

    def general(run: re.Match[str]) -> str:
        return ANY * len(run[0]) if run[0] in replaced else run[0]

    domain = _DOMAIN_AT_THE_END.search(phrase)
    if domain and domain[0] in replaced:
        phrase = phrase[: domain.start()] + ANY_DOMAIN
    return _LETTERS_AND_DIGITS.sub(general, phrase)


def _changed_lines(old: str, new: str) -> Iterator[tuple[str, str]]:
    """Pairs each changed line with what it was."""
    old_lines, new_lines = old.splitlines(), new.splitlines()
    if len(old_lines) == len(new_lines):
        yield from (pair for pair in zip(old_lines, new_lines, strict=True) if pair[0] != pair[1])
        return
    unchanged = set(old_lines).intersection(new_lines)
    removed = [line for line in old_lines if line not in unchanged]
    added = [line for line in new_lines if line not in unchanged]
    # One phrase replaced several lines. Lines above it pair up from the top, others from the end.
    yield from zip_longest(removed, added, fillvalue="")
    yield from zip(reversed(removed), reversed(added), strict=False)


def _phrases(before: list[str], after: list[str]) -> list[tuple[str, str]]:
    """Lists the runs of tokens that are new in a line, each after what it replaced."""
    start = _same_at_the_start(before, after)
    before, after = before[start:], after[start:]
    end = _same_at_the_start(before[::-1], after[::-1])
    before, after = before[: len(before) - end], after[: len(after) - end]

    matcher = SequenceMatcher(None, before[:MAX_TOKENS], after[:MAX_TOKENS], autojunk=False)
    replaced, phrases = [""], [""]
    for operation, old_first, old_last, first, last in matcher.get_opcodes():
        words = "".join(after[first:last])
        goes_on = words in _INSIDE_A_PHRASE and not phrases[-1].endswith(_CLOSING)
        if operation != "equal" or goes_on:
            replaced[-1] += "".join(before[old_first:old_last])
            phrases[-1] += words
        else:
            replaced.append("")
            phrases.append("")
    return [(old.strip(), new.strip()) for old, new in zip(replaced, phrases, strict=True)]


def _same_at_the_start(before: list[str], after: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, before, after)))

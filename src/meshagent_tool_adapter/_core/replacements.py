"""Works out which phrases a host's `redact` wrote, from the texts before and after it.

Comparing two lines is slow, and a table may have the same replacement in every row. So of the lines
that gained the same words, only the first is compared.
"""

import operator
import re
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest

from .placeholders import MIN_LENGTH, general_form

MAX_COMPARED = 100  # lines of one result
MAX_TOKENS = 400  # of one line are compared, from its first change on

_TOKEN = re.compile(r"\w+(?:[.@-]\w+)*|.", re.ASCII)  # a word, an address, or any one character
_INSIDE_A_PHRASE = frozenset(" .@-")  # a secret and its replacement may share these by chance
_CLOSING = ("]", ")", ">", "}")


def replacements_in(changes: Iterable[tuple[str, str]]) -> set[str]:
    """Gives the distinct phrases that were put into some texts. Each change is (old, new)."""
    found: set[str] = set()
    compared: set[str] = set()
    for old, new in changes:
        for old_line, new_line in _changed_lines(old, new):
            before, after = _TOKEN.findall(old_line), _TOKEN.findall(new_line)
            gained = general_form(" ".join(sorted(set(after).difference(before))))
            if gained in compared:
                continue
            compared.add(gained)
            for phrase in _phrases(before, after):
                # Text that only moved is no replacement.
                if len(phrase) >= MIN_LENGTH and new.count(phrase) > old.count(phrase):
                    found.add(general_form(phrase))
            if len(compared) == MAX_COMPARED:
                return found
    return found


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


def _phrases(before: list[str], after: list[str]) -> list[str]:
    """Lists the runs of tokens that are new in a line."""
    start = _same_at_the_start(before, after)
    before, after = before[start:], after[start:]
    end = _same_at_the_start(before[::-1], after[::-1])
    before, after = before[: len(before) - end], after[: len(after) - end]

    matcher = SequenceMatcher(None, before[:MAX_TOKENS], after[:MAX_TOKENS], autojunk=False)
    phrases = [""]
    for operation, _, _, first, last in matcher.get_opcodes():
        words = "".join(after[first:last])
        goes_on = words in _INSIDE_A_PHRASE and not phrases[-1].endswith(_CLOSING)
        if operation != "equal" or goes_on:
            phrases[-1] += words
        else:
            phrases.append("")
    return [phrase.strip() for phrase in phrases]


def _same_at_the_start(before: list[str], after: list[str]) -> int:
    return sum(takewhile(bool, map(operator.eq, before, after)))

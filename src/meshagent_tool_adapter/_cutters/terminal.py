"""A line as a terminal would show it: without colour codes, or what was drawn over."""

import re
from itertools import pairwise

# "^[" is how GitHub's command line and `cat -v` write the escape character.
_CODES = re.compile(
    r"\x1b(?:\[[0-9;:?]*[@-~]|\][^\x07\x1b\r\n]*(?:\x07|\x1b\\)|\([AB0])|\^\[\[[0-9;]*[mK]"
)
# "45%", "3/20", "#####", a spinner, "Downloading..."
_PROGRESS = re.compile(
    r"\d ?(?:%|/ ?\d|of \d|[kmg]i?b)|[#=█━]{3}|[⠀-⣿]|\.\.\.|[|/\\-]$|progress|load|wait|\beta\b",
    re.IGNORECASE,
)
_FAILURE = re.compile("error|fail", re.IGNORECASE)


def has_codes(text: str) -> bool:
    return "\x1b" in text or ("^" in text and "^[[" in text)  # One character is sought faster.


def without_codes(text: str) -> str:
    return _CODES.sub("", text) if has_codes(text) else text


def as_on_a_terminal(line: str) -> str:
    """Removes a line's colour codes, and the states of a progress bar that were drawn over."""
    line = without_codes(line)
    if line.find("\r", 0, -1) < 0:
        return line
    # A cell of a table may hold a carriage return too, so it takes two such states in a row.
    states = [state for state in line.split("\r") if state]
    if not any(_PROGRESS.search(one) and _PROGRESS.search(two) for one, two in pairwise(states)):
        return line
    kept = [state for state in states[:-1] if _FAILURE.search(state) or not _PROGRESS.search(state)]
    return "\r".join([*kept, states[-1]])

"""Picks out of an error's words the limit that it states, and how much it says was sent."""

import re
from typing import Any, NamedTuple

# A smaller number in such a message is something else: a status, a count of messages, a version.
MIN_WINDOW = 128  # tokens
MIN_LENGTH = 64  # characters
MESSAGE_TOO_BIG = 1009  # the websocket's close code, which is no size

# "8,192" or "4096", but no part of a name, a path or a decimal.
_NUMBER = r"(?<![\w.\[/-])(\d{1,3}(?:,\d{3})+|\d{1,15})(?![\w/-]|\.\d)"
# "maximum context length is 8,192", "> 200000", "30 images allowed"
_LIMITS = re.compile(
    rf"(?:\b(?:max\w*|limit|at most|up to|more than|only|exceeds?|context \w+)\b"
    rf"(?:(?!\. )[^;]){{0,60}}?|[><]=? ?){_NUMBER}|{_NUMBER}(?: \w+)? (?:max|limit|allowed)"
)
# "12,000 tokens", "(length 7000)", "got=45000"
_TOKENS = re.compile(
    rf"{_NUMBER}(?= (?:\w+ )?tokens)"
    rf"|(?:length|got|requested|count|given|tokens)(?: of)?[ =:(]+{_NUMBER}"
)
# "1000 in the completion"
_FOR_THE_ANSWER = re.compile(
    rf"{_NUMBER} (?:output tokens|(?:tokens )?(?:in|for) the (?:output|completion))"
)
# "on tokens per min (TPM): Limit 450000, Requested 3856108"
_TOKEN_RATE = re.compile(rf"tokens.{{0,40}}limit:? {_NUMBER}.{{0,30}}requested:? {_NUMBER}")
SIZE = re.compile(r"(?<![\w.])(\d[\d,]{0,18}(?:\.\d+)?) ?([kmg]i?b|bytes)\b")  # "21.5mb"
_UNITS = {"b": 1, "k": 10**3, "m": 10**6, "g": 10**9}  # by the unit's first letter


class Numbers(NamedTuple):
    limit: int | None = None
    sent: int | None = None


def of_tokens(words: str, fields: dict[str, Any]) -> Numbers:
    """Gives both numbers or neither, since only their ratio is of use."""
    limit, sent = fields.get("n_ctx"), fields.get("n_prompt_tokens")  # llama.cpp's
    if not (isinstance(limit, int) and isinstance(sent, int)):
        limits = _found(_LIMITS, words)
        for_the_answer = max(_found(_FOR_THE_ANSWER, words), default=0)
        limit = (_lowest(limits, MIN_WINDOW) or 0) - for_the_answer
        sent = max([*limits, *_found(_TOKENS, words)], default=0) - for_the_answer
    if "at least" in words:  # "at least 4097 tokens" is where the server stopped counting
        return Numbers()
    return Numbers(limit, sent) if 0 < limit < sent else Numbers()


def of_a_rate_limit(words: str) -> Numbers:
    """Gives a rate limit's numbers, if it says that one request alone has too many tokens."""
    found = _TOKEN_RATE.search(words)
    limit, sent = map(_integer, found.groups()) if found else (0, 0)
    return Numbers(limit, sent) if 0 < limit < sent else Numbers()


def of_parts(words: str) -> Numbers:
    return Numbers(_lowest(_found(_LIMITS, words)))


def of_characters(words: str) -> Numbers:
    return Numbers(_lowest(_found(_LIMITS, words), MIN_LENGTH))


def of_bytes(words: str, is_about_bytes: bool) -> Numbers:
    """Reads sizes with a unit. A bare number counts only if the complaint is about bytes."""
    sizes = [
        int(float(number.replace(",", "")) * _UNITS[unit[0]])
        for number, unit in SIZE.findall(words)
    ]
    if not sizes and is_about_bytes:
        sizes = [number for number in _found(_LIMITS, words) if number > MESSAGE_TOO_BIG]
    if not sizes:
        return Numbers()
    limit, sent = min(sizes), max(sizes)
    return Numbers(limit, sent if sent > limit else None)


def _lowest(numbers: list[int], least: int = 0) -> int | None:
    return min((number for number in numbers if number >= least), default=None)


def _found(pattern: re.Pattern[str], words: str) -> list[int]:
    return [_integer(found[found.lastindex or 0]) for found in pattern.finditer(words)]


def _integer(digits: str) -> int:
    return int(digits.replace(",", ""))

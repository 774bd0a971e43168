"""The words by which a text refers to an attachment that follows it."""

import re

# "image 2 is attached", or for a tall one that was split, "image 2 is attached in 3 parts"
MENTION = re.compile(
    r"\b(?P<noun>image|file) (?P<number>\d+) is attached(?: in (?P<count>\d{1,2}) parts)?"
)


def mention(noun: str, number: int | str, parts: int = 1) -> str:
    if parts == 0:
        return f"{noun} {number} was removed"
    if parts > 1:
        return f"{noun} {number} is attached in {parts} parts"
    return f"{noun} {number} is attached"


def mentions_in(text: str) -> list[re.Match[str]]:
    """Finds the mentions in their order, each once for every attachment that it stands for."""
    return [found for found in MENTION.finditer(text) for _ in range(int(found["count"] or 1))]

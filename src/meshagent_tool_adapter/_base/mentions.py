"""The words by which a text refers to an attachment that follows it."""

import re

MENTION = re.compile(r"\b(image|file) (\d+) is attached(?: in (\d{1,2}) parts)?")


def mention(kind: str, number: int | str, parts: int = 1) -> str:
    if not parts:
        return f"{kind} {number} was removed"
    return f"{kind} {number} is attached{f' in {parts} parts' if parts > 1 else ''}"


def mentions_in(text: str) -> list[re.Match[str]]:
    """One for each attachment, in their order."""
    return [found for found in MENTION.finditer(text) for _ in range(int(found[3] or 1))]

"""Redacts Markdown by what it spells. Its emphasis and escapes would break up a key or a secret."""

import re
from collections.abc import Callable

_MARKUP = re.compile(
    r"(?P<kept>^```.*?(?:^```|\Z))"  # A block of code has no markup.
    r"|\\(?P<escaped>[!-/:-@\[-`{}~])|(?P<ampersand>&)amp;"  # "\|" stays, as it ends no cell
    r"|\*\*+|~~|(?<!\w)[*`](?=\S)|(?<=\S)[*`](?!\w)",
    re.MULTILINE | re.DOTALL,
)


def through_markup(text: str, redact: Callable[[str], str]) -> str:
    """Redacts a text without its markup. Only a line in which that finds a secret loses it."""
    plain = _MARKUP.sub(r"\g<kept>\g<escaped>\g<ampersand>", text)
    if plain == text:
        return text
    redacted = redact(plain)
    if redacted.count("\n") != plain.count("\n"):
        return redacted
    lines = zip(text.split("\n"), plain.split("\n"), redacted.split("\n"), strict=True)
    return "\n".join(written if new == old else new for written, old, new in lines)

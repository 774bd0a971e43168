"""The names that a host has called secret."""

import re
from collections.abc import Iterator
from typing import NamedTuple

HIDDEN = "[hidden]"
LONG_WORD = 5  # letters; PGPASSWORD ends in "password", but "spin" does not end in "pin"
MAX_KEY = 200  # characters at the end of a key that are looked at
MAX_CURSOR = 28  # characters in the longest name of a cursor

# After no letter, after an escape such as \n, or at the hump in "userPin".
_STARTS_A_WORD = r"(?:(?<![^\W\d_])|(?<=\\[nrt])|(?<=[a-z])(?=[A-Z]))"
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_WORD = re.compile(r"[^\W_]+")
# "nextPageToken", "continuation_token", "$skiptoken"
_CURSOR = re.compile(
    rf"{_STARTS_A_WORD}(?i:(?:(?:next|prev|previous)?(?:page|paging|pagination|continuation)|next"
    r"|next[-_ ]?(?:sync|forward|backward)|cursor|skip|delta|starting)[-_ ]?token)\Z"
)


class Span(NamedTuple):
    """Where a secret stands in a text."""

    start: int
    end: int


class SecretKeys:
    def __init__(self, names: tuple[str, ...]) -> None:
        either = "|".join(map(_pattern_for, names))
        self._anywhere = re.compile(either)
        self._at_end = re.compile(rf"(?:{either})\Z")
        # A host that names a cursor wants it hidden.
        cursors = "|".join(_pattern_for(name) for name in names if _CURSOR.search(name))
        self._named_cursor = re.compile(rf"(?:{cursors})\Z") if cursors else None

    def is_secret(self, key: object) -> bool:
        """Whether a whole key, such as one of a JSON object's, ends in a secret name."""
        if not isinstance(key, str):
            return False
        key = key[-MAX_KEY:].strip()
        return bool(self._at_end.search(key)) and not self._is_cursor(key, len(key))

    def occur_in(self, text: str) -> bool:
        return bool(self._anywhere.search(text))

    def mentions_in(self, text: str) -> Iterator[re.Match[str]]:
        """Finds each secret name in a text, whether or not a value follows."""
        for mention in self._anywhere.finditer(text):
            if not self._is_cursor(text, mention.end()):
                yield mention

    def placeholder_for(self, value: object) -> str:
        """Gives what is written in the place of a secret. Every secret passes through here."""
        return HIDDEN

    def _is_cursor(self, text: str, end: int) -> bool:
        """Whether the key that ends here marks a page, which the model needs for the next one."""
        start = max(0, end - MAX_CURSOR)
        if self._named_cursor and self._named_cursor.search(text, start, end):
            return False
        return bool(_CURSOR.search(text, start, end))


def _pattern_for(name: str) -> str:
    """Writes the pattern by which `api_key` also stands for apiKey and API-KEY."""
    words = _WORD.findall(_HUMP.sub("_", name))
    pattern = f"(?i:{'[-_. ]?'.join(words)})"
    is_short = len("".join(words)) < LONG_WORD
    return _STARTS_A_WORD + pattern if is_short else pattern

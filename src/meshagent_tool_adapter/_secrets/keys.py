"""The names that a host has called secret, and the values that are no secrets under any name."""

import functools
import re
from collections.abc import Iterator, Sequence

HIDDEN = "[hidden]"
LONG_WORD = 5  # letters; PGPASSWORD ends in "password", but "spin" does not end in "pin"
MAX_KEY = 200  # characters at the end of a key that are looked at
MAX_CURSOR = 28  # characters in the longest name of a cursor
REMEMBERED = 4096  # answers of each pure function here

# What a table or a record calls the value that stands beside a name: "setting", "default_value".
VALUE_LABEL = r"(?i:(?:\w{1,40}[ _]|parameter)?(?:value|val|setting|wert|valeur|valor))"

type Span = tuple[int, int]  # where a secret starts and ends in a text

# After a secret word, each of these makes the key one about the secret: `token_type`.
_ABOUT = frozenset(
    "algorithm arn at auth authentication budget changed class command config cost count created "
    "date days description dir enabled encryption endpoint env error expiration expire expires "
    "expiry field file format header hint id ids in index input kind label last len length "
    "lifetime limit location manager max method min minutes mode name names options param path "
    "pattern placeholder policy prefix prompt provider ref regex required rotation rules scope "
    "scopes seconds settings size source state status store strength time timeout ttl type "
    "updated uri url usage validity var version".split()
)
_ABOUT_IN_A_TABLE = ("comment", "definition", "meaning", "note", "notes", "purpose")
_HUMP = r"(?<=[a-z])(?=[A-Z])"
# After no letter, after an escape such as \n, or at the hump in "userPin".
_STARTS_A_WORD = rf"(?:(?<![^\W\d_])|(?<=\\[nrt])|{_HUMP})"
# The rest of a key: "_PROD", "2", "Key", ".key" or " Access Key"; but not the "s" of "tokens".
_REST = rf"(?:(?i:key)?(?![^\W\d_])|{_HUMP})[\w-]{{0,60}}+(?i:[ .](?:access )?(?:key|value)\b)?"
# "nextPageToken", "continuation_token", "$skiptoken"
_CURSOR = re.compile(
    rf"(?=[cdnpsCDNPS]){_STARTS_A_WORD}"  # Most places fail at once, on their letter.
    r"(?i:(?:(?:next|prev|previous)?(?:page|paging|pagination|continuation)|next"
    r"|next[-_ ]?(?:sync|forward|backward)|cursor|skip|delta|starting)[-_ ]?token)\Z"
)
# "${DB_PASSWORD}", "${{ secrets.X }}", "{{ vault.db }}", "$(cat a)", "$1", "$PASSWORD"
_REFERENCE = re.compile(
    r"\$\{[\w.]+(?::?\?[^{}]*|:?-)?\}|\$?\{\{[^{}]*\}\}|\$\(.*\)|\$(?:\d|[A-Z][A-Z_]+)"
)
_VALUE_LABEL = re.compile(VALUE_LABEL)
_NAME = re.compile(r"[^\W\d][\w./-]*(?: [\w./-]+){0,2}")  # A name has at most three words.


class SecretKeys:
    def __init__(self, names: tuple[str, ...]) -> None:
        self._word = re.compile("|".join(map(_pattern_for, names)))
        self._key = re.compile(f"(?:{self._word.pattern})(?P<rest>{_REST})")
        # A host that names a cursor wants it hidden.
        cursors = "|".join(_pattern_for(name) for name in names if _CURSOR.search(name))
        self._named_cursor = re.compile(rf"(?:{cursors})\Z") if cursors else None
        self.hides_urls = self.is_secret("password")

    def is_secret(self, key: object) -> bool:
        """Whether a whole key, such as one of a JSON object's, names a secret."""
        if not isinstance(key, str):
            return False
        key = key[-MAX_KEY:].strip()
        return any(mention.end() == len(key) for mention in self.mentions_in(key))

    def is_secrets_name(self, cell: object) -> bool:
        """Whether a table's cell names a secret. A sentence that ends in such a word does not."""
        return self.is_secret(cell) and is_a_name(cell)

    def values_named(self, cells: Sequence[object], values: Sequence[int]) -> list[int]:
        """Gives those of a row's value columns that stand after a secret's name."""
        names = (place for place, cell in enumerate(cells) if self.is_secrets_name(cell))
        name = next(names, None)
        return [] if name is None else [place for place in values if place > name]

    def may_be_in(self, text: str) -> bool:
        return (self.hides_urls and "@" in text and "://" in text) or bool(self._word.search(text))

    def mentions_in(self, text: str) -> Iterator[re.Match[str]]:
        """Finds each secret key from its secret word on, whether or not a value follows."""
        for mention in self._key.finditer(text):
            if mention["rest"] and self._is_about_a_secret(mention["rest"]):
                continue
            if not self._is_cursor(text, mention.start("rest")):
                yield mention

    def _is_about_a_secret(self, rest: str) -> bool:
        if _ABOUT.isdisjoint(_words_of(rest)):
            return False
        # In "TOKEN_ENCRYPTION_SECRET", a later word names a secret again.
        return not self.is_secret(rest) and _words_of(rest)[-1] != "key"

    def _is_cursor(self, text: str, end: int) -> bool:
        """Whether the key that ends here marks a page, which the model needs for the next one."""
        start = max(0, end - MAX_CURSOR)
        before = text[start:end]
        if self._named_cursor and self._named_cursor.search(before):
            return False
        return _ends_in_a_cursor(before)


@functools.lru_cache(REMEMBERED)
def named(names: tuple[str, ...]) -> SecretKeys:
    return SecretKeys(names)


def is_a_name(cell: object) -> bool:
    return isinstance(cell, str) and bool(_NAME.fullmatch(cell))


@functools.lru_cache(REMEMBERED)
def is_a_value_label(words: str) -> bool:
    return bool(_VALUE_LABEL.fullmatch(words))


def is_about_a_secret(words: str) -> bool:
    """Whether a column's name, such as "type" or "description", shows that it holds no secrets."""
    return words.lower() in _ABOUT or words.lower() in _ABOUT_IN_A_TABLE


def is_a_reference(value: str) -> bool:
    """Whether a value only says where the secret is to be found."""
    return bool(_REFERENCE.fullmatch(value))


@functools.lru_cache(REMEMBERED)
def _words_of(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(_HUMP, "_", name).lower())


def _ends_in_a_cursor(key: str) -> bool:
    return key[-len("token") :].lower() == "token" and bool(_CURSOR.search(key))


def _pattern_for(name: str) -> str:
    """Writes the pattern by which `api_key` also stands for apiKey and API-KEY.

    Each branch opens with one plain letter, so that `re` can skip to those letters.
    """
    words = _words_of(name)
    spelling = "[-_. ]?".join(words)
    is_short = len("".join(words)) < LONG_WORD
    boundary = f"(?<={_STARTS_A_WORD}.)" if is_short else ""
    initials = sorted({spelling[0], spelling[0].upper()})
    return "|".join(f"{initial}{boundary}(?i:{spelling[1:]})" for initial in initials)

"""Finds the secrets in a table: a secret column's cells, and the value beside a secret's name."""

import functools
import re
from collections.abc import Iterator
from itertools import accumulate

from .._tables.from_text import TextTable, find_table
from .._tables.table import MIN_ROWS
from .keys import SecretKeys, Span, is_a_reference, is_a_value_label, is_about_a_secret

WORDS_OF_A_CLAUSE = 6
REMEMBERED = 256  # patterns

# Lines with a separator, under any heading, with at most one blank line between two of them.
_RUN = re.compile(
    r"^(?:## .*\n)?(?:[^\n,;\t|]*+[,;\t|].*(?:\n|\Z)(?:[-+]*+\r?\n)?){2,}", re.MULTILINE
)
_CELL_END = re.compile(r"""["'*`]{0,2} *(?:[,;\t|]|\r?$)""", re.MULTILINE)
_NOTHING = frozenset({"", "null", "none", "true", "false"})


def secret_cells(text: str, keys: SecretKeys) -> Iterator[Span]:
    """Looks at the text as one table, or else at each run of lines that may be one."""
    if not _has_a_key_for_a_cell(text, keys):
        return
    whole = find_table(text)
    if whole and whole.table.separator:
        yield from _in_table(text, whole, keys)
        return
    for run in _RUN.finditer(text):
        found = find_table(run[0]) if _has_a_key_for_a_cell(run[0], keys) else None
        for start, end in _in_table(run[0], found, keys) if found else ():
            yield run.start() + start, run.start() + end


def _has_a_key_for_a_cell(text: str, keys: SecretKeys) -> bool:
    return any(_CELL_END.match(text, key.end()) for key in keys.mentions_in(text))


@functools.lru_cache(REMEMBERED)
def _pattern_for(separator: str, column: int) -> re.Pattern[str]:
    """Matches a row up to one of its cells. The last group is what that holds."""
    if separator == "|":
        cell = r" *+((?:\\\||[^|\n])*+)(?:\||\n|\Z)"
    else:
        cell = rf' *+(?:"((?:[^"]|"")*+)" *\r?|([^{separator}\n]*+))(?:{separator}|\n|\Z)'
    return re.compile(f"(?>{cell}){{{column}}}{cell}")


def _in_table(text: str, found: TextTable, keys: SecretKeys) -> Iterator[Span]:
    starts = list(accumulate(map(len, found.lines), initial=0))
    separator = found.table.separator or "|"

    def cell_in(record: Span, column: int) -> Span:
        """Finds a cell between a record's first and last line. It is empty if there is none."""
        first, last = record
        cell = _pattern_for(separator, column).match(text, starts[first - 1], starts[last])
        assert cell is not None  # Any text is some cells.
        return cell.span(cell.lastindex or 0)

    def words_in(cell: Span) -> str:
        return text[cell[0] : cell[1]].strip(" *`':\r\ufeff")

    def names_a_secret(cell: Span) -> bool:
        return keys.is_secrets_name(words_in(cell))

    width = len(found.table.names) + 1  # A Markdown row may start with its separator.
    header = [cell_in(found.header, column) for column in range(width)] if found.header else []
    is_spaced = separator != "|" and any(text[start - 1] == " " for start, _ in header[1:])
    if is_spaced and any(len(words_in(cell).split()) >= WORDS_OF_A_CLAUSE for cell in header):
        return  # The line is a sentence: "Send us the user, password, and all the rest of it".
    values = [n for n, cell in enumerate(header) if is_a_value_label(words_in(cell))]
    secret = [n for n, cell in enumerate(header) if names_a_secret(cell)]
    records = list(zip(found.table.lines, found.last_lines, strict=True))
    if not values and _may_be_names_and_values(found):
        # The second column holds the values, unless its top cell shows that it is a real header.
        has_a_bar_first = found.lines[records[0][0] - 1].lstrip().startswith("|")
        values = [2 if has_a_bar_first else 1]
        top = header[values[0]] if header else (0, 0)
        if is_about_a_secret(words_in(top)):
            values = []
        elif values[0] - 1 in secret and found.table.length < MIN_ROWS:
            yield top[0], top[0] + len(text[slice(*top)].rstrip())  # The header may be a row.
        elif secret:  # The header names a secret column.
            values = []
    if not secret and not values:
        return

    # A line that is no row, such as one with a cell too many, may hold a secret all the same.
    header_end = found.header[1] if found.header else 0
    strays = [line for line in found.strays if separator in found.lines[line - 1]]
    records += [(line, line) for line in strays if line > header_end]
    for record in records:
        names = [words_in(cell_in(record, column)) for column in range(max(values, default=0))]
        for column in secret + keys.values_named(names, values):
            start, end = cell_in(record, column)
            words = text[start:end].rstrip()
            if words.lower() not in _NOTHING and not is_a_reference(words):
                yield start, start + len(words)


def _may_be_names_and_values(found: TextTable) -> bool:
    """Whether a table may lack a header. Markdown puts any first row in a header's place."""
    if found.table.separator:
        return not found.has_sure_header and len(found.table.names) == 2
    return len(found.table.names) > 1

"""Tables in text: the start, then the last row and the rare rows, and a description of all."""

import bisect
import re
from itertools import chain

from .._base.ordering import in_turn
from .._tables.describe import describe
from .._tables.from_text import TextTable, find_table
from .._tables.reading import read
from .._tables.table import MIN_ROWS
from . import log
from .failures import SEVERE, WARNING, find_failures
from .rows import Ranking, Rows
from .terminal import without_codes

TABLE_FILES = ("csv", "tsv", "psv", "jsonl", "ndjson")
CELL_SHARE = 0.6  # the least share of the lines that have a separator
TABLE_SHARE = 0.8  # If less than this share of a text is the table, the text only holds one.
WORDS_PER_NAME = 4  # A first line with more is rather a sentence.
# A record that stands out may take this share of the budget. Of a longer one, the start is kept.
RECORD_SHARE = 0.1

_HAS_CELLS = re.compile(r".*?[\t;|,]|\s*\{")
_NUMBERED = re.compile(r"[^\s,;:]+:\d+:")  # a match of a search, "data/a.csv:7:x,y,z"


def rank(rows: Rows) -> Ranking | None:
    """Ranks a table; None for any other text, such as a log whose lines have as many commas."""
    if rows.share_like(_HAS_CELLS) < CELL_SHARE and rows.hint not in TABLE_FILES:
        return None
    found = find_table(without_codes(rows.text))
    if found is None or found.table.length < MIN_ROWS or not _is_sure(rows, found):
        return None

    def rows_of(first_line: int, last_line: int) -> list[int]:
        record = range(rows.first_of(first_line - 1), rows.first_of(last_line))
        return list(rows.filling(RECORD_SHARE, record))

    def record_at(row: int) -> int:
        return max(0, bisect.bisect_right(found.table.lines, rows.line_of(row) + 1) - 1)

    sentences, notable = describe(read(found.table))
    failures = find_failures(rows)  # A log may be written as a table.
    severe = [record_at(each.row) for each in failures if each.gravity == SEVERE]
    doubtful = [record_at(each.row) for each in failures if WARNING < each.gravity < SEVERE]
    records = chain([found.table.length - 1], in_turn([notable, severe]), doubtful)
    body = (rows_of(found.table.lines[record], found.last_lines[record]) for record in records)
    header = rows_of(*found.header) if found.header else []
    strays = [rows.first_of(line - 1) for line in found.strays]
    order = chain(header, chain.from_iterable(body))
    return Ranking(order, start=range(len(rows)), strays=strays, description=sentences)


def _is_sure(rows: Rows, found: TextTable) -> bool:
    """Whether nearly all of a text is this table, and it does not only look like one."""
    outside = [*found.lines[: found.table.lines[0] - 1], *found.lines[found.last_lines[-1] :]]
    if sum(map(len, outside)) > (1 - TABLE_SHARE) * len(rows.text):
        return False
    first_row = found.lines[found.table.lines[0] - 1]
    if rows.hint in TABLE_FILES or first_row.lstrip().startswith("{"):
        return True
    names = found.table.names
    words = re.findall(r"\w+", " ".join(names))
    if found.header and len(words) <= WORDS_PER_NAME * len(names):
        return found.has_sure_header or not _NUMBERED.match(first_row)
    return len(names) > 2 and not log.is_a_log(rows) and not _NUMBERED.match(first_row)

"""Tables in text: the header, both ends, the rows that stand out, and a description of all."""

import bisect
import re
from itertools import accumulate, chain

from .._base.ordering import in_turn, notable_first
from .._tables.describe import describe
from .._tables.from_text import TextTable
from .._tables.reading import read
from .._tables.table import MIN_ROWS
from .failures import WARNING, find_failures
from .outline import SOURCE_FILES
from .ranking import FAIR_START, Ranking, Span
from .source import Source, clipped, stray

CELL_SHARE = 0.6  # of the lines have a separator
TABLE_SHARE = 0.8  # of the text is the table, or else the text only holds one
WORDS_PER_NAME = 4  # a first line with more is rather a sentence
SHORTEST_CLIP, CLIP_SHARE = 300, 0.1  # how much of one row is kept

_HAS_CELLS = re.compile(r".*?[\t;|,]|\s*\{")


def rank_sure(source: Source) -> Ranking | None:
    """Ranks a text that is surely a table, however much its rows look like paths or matches."""
    found = _table_of(source)
    is_sure = found is not None and (source.hint in ("csv", "tsv") or _has_terse_header(found))
    return _ranked(source, found) if found and is_sure else None


def rank(source: Source) -> Ranking | None:
    """Ranks a table without a header, unless it is a log whose lines have as many commas each."""
    found = _table_of(source)
    if found is None:
        return None
    is_json = found.lines[found.table.lines[0] - 1].lstrip().startswith("{")
    is_wide = len(found.table.names) > 2
    if is_json or _has_terse_header(found, is_sure=False) or (is_wide and source.kind != "log"):
        return _ranked(source, found)
    return None


def _table_of(source: Source) -> TextTable | None:
    """Gives the table that is nearly all of a text, if there is one."""
    if source.hint in SOURCE_FILES or source.share_like(_HAS_CELLS) < CELL_SHARE:
        return None
    found = source.table
    if found is None or found.table.length < MIN_ROWS:
        return None
    before, after = found.lines[: found.table.lines[0] - 1], found.lines[found.last_lines[-1] :]
    outside = sum(map(len, before)) + sum(map(len, after))
    return found if outside <= (1 - TABLE_SHARE) * len(source.text) else None


def _has_terse_header(found: TextTable, is_sure: bool = True) -> bool:
    if found.header is None or (is_sure and not found.has_sure_header):
        return False
    words = re.findall(r"\w+", " ".join(found.table.names))
    return len(words) <= WORDS_PER_NAME * len(found.table.names)


def _ranked(source: Source, found: TextTable) -> Ranking:
    """Ranks a table's rows, and describes its columns."""
    starts = list(accumulate(map(len, found.lines), initial=0))

    def span_of(first: int, last: int) -> Span:
        return starts[first - 1], starts[last]

    sentences, notable = describe(read(found.table))
    failed = [_row_at(found, starts, position) for position in _failures(source)]
    rows = in_turn([notable_first(found.table.length, notable), failed])
    spans = (span_of(found.table.lines[row], found.last_lines[row]) for row in rows)
    top = [span_of(*found.header)] if found.header else []
    # Around a Markdown table, the rest of the text is not among its strays.
    strays = {stray(span_of(line, line)) for line in found.strays} | {*source.last_lines(1)}
    longest = max(SHORTEST_CLIP, int(CLIP_SHARE * source.budget.length))
    return Ranking(
        start=FAIR_START,
        strays=sorted(strays),
        picks=((clipped(span, longest),) for span in chain(top, spans)),
        rest_to_start=None,
        description=sentences,
    )


def _failures(source: Source) -> list[int]:
    """Lists where failures are reported, the gravest first. A log may be written as a table."""
    failures = sorted(find_failures(source.text, "log"), key=lambda failure: -failure.weight)
    return [failure.position for failure in failures if failure.weight > WARNING]


def _row_at(found: TextTable, starts: list[int], position: int) -> int:
    line = bisect.bisect_right(starts, position)
    return max(0, bisect.bisect_right(found.table.lines, line) - 1)

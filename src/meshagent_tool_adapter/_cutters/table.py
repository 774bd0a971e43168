"""Tables in text: the header, both ends, the rows that stand out, and a description of all."""

import bisect
import re
from itertools import chain

from .._base.ordering import in_turn, notable_first
from .._tables.describe import describe
from .._tables.from_text import TextTable, find_table
from .._tables.table import MIN_ROWS
from .failures import WARNING, find_failures
from .outline import SOURCE_FILES
from .ranking import FAIR_START, Ranking
from .source import Source, clipped, stray

_HAS_CELLS = re.compile(r".*?[\t;|,]|\s*\{")


def rank(source: Source) -> Ranking | None:
    if source.hint in SOURCE_FILES or source.share_like(_HAS_CELLS) < 0.6:
        return None
    found = find_table(source.text)
    if not found or found.table.length < MIN_ROWS or not _is_all_of(source, found):
        return None
    sentences, notable = describe(found.table)
    rows = in_turn([notable_first(found.table.length, notable), _failed_rows(source, found)])
    spans = ((found.starts[row], found.ends[row]) for row in rows)
    first = found.header or (found.starts[0], found.ends[0])
    longest = max(300, source.budget.length // 10)
    return Ranking(
        start=FAIR_START,
        strays=list(map(stray, found.strays)),
        picks=((clipped(span, longest),) for span in chain([first], spans)),
        rest_to_start=None,
        description=sentences,
    )


def _failed_rows(source: Source, found: TextTable) -> list[int]:
    """Lists the rows that report a failure, the gravest first. A log may be written as a table."""
    failures = sorted(find_failures(source.text, "log"), key=lambda failure: -failure.weight)
    places = (failure.position for failure in failures if failure.weight > WARNING)
    return [max(0, bisect.bisect_right(found.starts, place) - 1) for place in places]


def _is_all_of(source: Source, found: TextTable) -> bool:
    """Not a part of a document, nor a log whose lines happen to have as many commas each."""
    if found.ends[-1] - found.starts[0] < 0.8 * len(source.text):
        return False
    if source.hint in ("csv", "tsv") or source.text.startswith("{", found.starts[0]):
        return True
    header = source.text[slice(*found.header)] if found.header else ""
    is_terse = len(re.findall(r"\w+", header)) <= 4 * len(found.table.names)
    if header and is_terse and not re.search(r"\b\d+\b", header):
        return True
    return len(found.table.names) > 2 and source.kind != "log"

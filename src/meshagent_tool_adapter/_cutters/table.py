"""Tables in text: the header, both ends, the rows that stand out, and a description of all."""

import re
from itertools import chain

from .._base.ordering import in_turn, notable_first
from .._tables.describe import describe
from .._tables.from_text import TextTable, find_table
from .._tables.table import MIN_ROWS
from .failures import SEVERE, find_failures
from .outline import SOURCE_FILES
from .ranking import Ranking
from .source import Source, clipped

MAX_STRAYS = 20  # lines that are no rows, such as a title or a total

_HAS_CELLS = re.compile(r".*?[\t;|,]|\s*\{")


def rank(source: Source) -> Ranking | None:
    if source.hint in SOURCE_FILES or source.share_like(_HAS_CELLS) < 0.6:
        return None
    found = find_table(source.text)
    if not found or found.table.length < MIN_ROWS or not _is_all_of(source, found):
        return None
    sentences, notable = describe(found.table)
    rows = notable_first(found.table.length, notable)
    spans = in_turn(
        [((found.starts[row], found.ends[row]) for row in rows), found.strays[:MAX_STRAYS]]
    )
    if not found.header:  # it may be a log too
        failures = sorted(find_failures(source.text, "unknown"), key=lambda f: -f.weight)
        severe = (source.line_at(f.position) for f in failures if f.weight > SEVERE / 4)
        spans = in_turn([spans, severe])
    first = found.header or (found.starts[0], found.ends[0])
    around = [source.line_at(0), first, source.line_at(len(source.text) - 1)]
    picks = (
        (clipped(span, max(300, source.budget.length // 10)),) for span in chain(around, spans)
    )
    return Ranking(picks, rest_to_start=None, description=sentences)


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

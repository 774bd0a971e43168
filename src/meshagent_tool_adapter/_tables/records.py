"""Splits the lines of a text into records of cells, as CSV and Markdown write them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice

from .._base.measure import newline_of

SAMPLE = 200  # records at the start, by which a table is known
SEPARATORS = "\t;|,"  # Of those that fit equally well, the first is taken.
EVEN_SHARE = 0.7  # the least share of the records that have the same number of cells
BLOCK = 1 << 18  # characters that are split at once; between two blocks the event loop can run

# The index of its first line, that of the line after its last, and its cells. Without cells, it
# could not be read.
type Record = tuple[int, int, list[str] | None]

_CELL_END = re.compile(r"(?<!\\)\|")
# If a cell holds this, its quotes belong to other cells.
_SPLIT_QUOTES = re.compile(r'[\t;|,]"|"[\t;|,]')


def lines_of(text: str) -> Iterator[str]:
    """Gives each line with its end."""
    newline, start = newline_of(text), 0
    while start < len(text):
        end = text.find(newline, start + BLOCK) + 1 or len(text)
        yield from io.StringIO(text[start:end], newline=newline)
        start = end


def separator_of(first_lines: list[str]) -> str | None:
    """Chooses the separator that gives the most records the same number of cells."""
    best, most = None, 1
    for separator in SEPARATORS:
        records = [cells or [] for _, _, cells in islice(separated(first_lines, separator), SAMPLE)]
        filled = [cells for cells in records if any(cells)]
        clean = [cells for cells in filled if not any(map(_SPLIT_QUOTES.search, cells))]
        widths = Counter(len(cells) for cells in clean if sum(map(bool, cells)) > 1)
        even = max(Counter(map(len, filled))[width] for width in widths) if widths else 0
        score = max(widths.values(), default=0)
        if score > most and even >= EVEN_SHARE * len(filled):
            best, most = separator, score
    return best


def separated(lines: list[str], separator: str) -> Iterator[Record]:
    """Reads CSV. A quote that is never closed spoils its own line, and none after it."""
    start = 0
    while start < len(lines):
        base = start
        rest = map(lines.__getitem__, range(base, len(lines)))
        reader = csv.reader(rest, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            for cells in reader:
                end = base + reader.line_num
                if end - start > 1 and _are_rows(lines[start:end], separator, len(cells)):
                    raise csv.Error  # Two stray quotes have made one record of several.
                yield start, end, cells
                start = end
        except csv.Error:
            yield start, start + 1, _by_itself(lines[start], separator)
            start += 1


def markdown_cells(line: str) -> list[str]:
    line = line.strip()
    inner = line[1:].removesuffix("|") if line.startswith("|") else line
    if "\\" not in inner:
        return [cell.strip() for cell in inner.split("|")]
    return [cell.strip().replace("\\|", "|") for cell in _CELL_END.split(inner)]


def _are_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether each of a record's lines has a whole row's separators by itself."""
    counts = {line.count(separator) for line in lines}
    return len(counts) == 1 and counts.pop() >= max(1, width - 1)


def _by_itself(line: str, separator: str) -> list[str] | None:
    """Reads one line leniently. If its quotes do not pair up, they are only characters."""
    quoting: int = csv.QUOTE_NONE if line.count('"') % 2 else csv.QUOTE_MINIMAL
    try:
        options = {"delimiter": separator, "skipinitialspace": True, "quoting": quoting}
        return next(csv.reader([line], **options))  # type: ignore[arg-type]
    except csv.Error:
        return None

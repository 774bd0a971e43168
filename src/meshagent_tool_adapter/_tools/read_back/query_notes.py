"""Says why a query's figures may not be what they seem.

SQLite adds up "1.2 GB" as 1.2, sorts "900" after "1,000", and finds no row whose flag is 'true',
all without a word. So an answer says which of the columns that it read are of such a kind.
"""

import re
from collections.abc import Set

from ..._base.counting import counted
from ..._tables.columns import Column
from ..._tables.describe import MAY_OVERLAP, clipped, own_total
from ..._tables.table import sample_of
from .query_tables import SqlTable, as_written_in_sql

DIGIT_SHARE = 0.2  # This share of a column's cells have a digit.
SAMPLED = 100  # cells
MAX_COLUMNS = 4  # One note names at most this many.

_SORTS_AS_TEXT = re.compile(r"\d{4}-\d\d(?:-\d\d|$)|\d\d:\d\d")  # dates and times
_DIGIT = re.compile(r"\d")
_MONTH = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
# "10/1/24", "2024/10/01", "01.10.2024", "1-Oct-24", "Oct 1, 2024"
_DATE = re.compile(
    rf"(?:\d{{1,4}}([-/])\d\d?\1\d{{1,4}}|\d\d?\.\d\d?\.\d{{4}}|\d\d\.\d\d\.\d\d"
    rf"|\d\d?[- ]{_MONTH}[-, ]+\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})(?:$|[ ,T])"
)
_USE_STRPTIME = (
    "dates as text, which do not compare or sort as dates. "
    "strptime(text, format) gives an ISO date, with a format such as '%m/%d/%y' or '%d.%m.%Y'"
)


def notes_on(table: SqlTable, read: Set[str]) -> list[str]:
    """Lists the notes for a statement that reads these columns of a table."""
    if table.totals_name is None:
        return []
    used = {name: column for name, column in table.columns.items() if name in read}
    texts: list[str] = []
    dates: list[str] = []
    flags, percentages, on_odd_cells = [], [], []
    nulls: list[str] = []
    empty_strings: list[str] = []
    for name, column in used.items():
        shown = f'"{clipped(name)}"'
        example = _digits_in(column)
        if example:
            doubt = ", whose mark may be for thousands or decimals" if column.is_ambiguous else ""
            kind = dates if _DATE.match(example) else texts
            kind.append(f'{shown} (such as "{clipped(example)}"{doubt})')
        if bool in column.kinds:
            flags.append(shown)
        if column.unit == "%":
            percentages.append(shown)
        if str in column.kinds or column.kinds == {type(None)}:
            nulls += _with_count(shown, column.cells.count(None))
            empty_strings += _with_count(shown, column.cells.count(""))
        if column.odd_cells:
            on_odd_cells.append(_on_odd_cells(name, table))
    return [
        *table.reading.notes(f"the table {as_written_in_sql(table.totals_name)}"),
        *_on_doubtful_sums(table, read)[:MAX_COLUMNS],
        *_naming(dates, _USE_STRPTIME),
        *_naming(texts, "text, which is not added up or sorted as numbers"),
        *_naming(flags, "flags, with 1 for true and 0 for false"),
        *_naming(percentages, "in percent, so 12.5% is 12.5"),
        *_naming(nulls, "empty cells are NULL; find them with IS NULL, since = and != skip them"),
        *_naming(empty_strings, "empty cells are '' and not NULL; find them with = ''"),
        *on_odd_cells[:MAX_COLUMNS],
    ]


def _with_count(name: str, count: int) -> list[str]:
    return [f"{name} ({counted(count, 'row')})"] if count else []


def _naming(columns: list[str], kind: str) -> list[str]:
    more = f", and {len(columns) - MAX_COLUMNS} more" if columns[MAX_COLUMNS:] else ""
    return [f"{', '.join(columns[:MAX_COLUMNS])}{more}: {kind}."] if columns else []


def _on_doubtful_sums(table: SqlTable, read: Set[str]) -> list[str]:
    """Gives the report's own total for each column whose sum it does not bear out."""
    reading = table.reading
    return [
        f'"{clipped(name)}": {own_total(doubt, reading)}. {MAY_OVERLAP}'
        for name, doubt in zip(table.columns, reading.doubts, strict=False)
        if name in read and doubt and not doubt.is_a_rate
    ]


def _on_odd_cells(name: str, table: SqlTable) -> str:
    reading, column = table.reading, table.columns[name]
    rows = [reading.rows[row] for row in column.odd_cells]
    example = clipped(next(iter(column.odd_cells.values())))
    return (
        f'"{clipped(name)}" is NULL for {counted(len(rows), "cell")} of text, such as '
        f'"{example}" ({reading.table.place_of(rows)}). '
        f'"{table.text_names[name]}" has every cell as written.'
    )


def _digits_in(column: Column) -> str | None:
    """Gives one of a column's cells, if it is text and many of them hold digits."""
    if column.figures:
        return None
    filled = sample_of([cell for cell in column.cells if cell and cell is not True], SAMPLED)
    texts = [text for text in map(str, filled) if _DIGIT.search(text)]
    doubtful = [text for text in texts if not _SORTS_AS_TEXT.match(text)]
    return doubtful[0] if doubtful and len(texts) >= DIGIT_SHARE * len(filled) else None

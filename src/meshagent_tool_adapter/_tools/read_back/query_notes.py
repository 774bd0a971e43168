"""Says why a query's figures may not be what they seem.

SQLite adds up "1.2 GB" as 1.2, sorts "900" after "1,000", and finds no row whose flag is 'true',
all without a word. So an answer says which of the columns that it read are of such a kind. A sum
comes with its greatest row, from which the model can tell whether rows overlap.
"""

import re
from collections.abc import Iterator, Sequence, Set
from itertools import islice

from ..._base.counting import counted
from ..._json.parse import NUMBERS
from ..._tables.columns import Column
from ..._tables.describe import clipped
from ..._tables.table import as_text, sample_of
from .query_tables import SqlTable, as_written_in_sql

DIGIT_SHARE = 0.2  # the least share of a column's cells with a digit, for a note on it
SAMPLED = 100  # cells
MAX_COLUMNS = 4  # the most that one note names
MAX_LABELS = 3  # the texts by which a row is named
MAX_TOTALS = 3  # the total rows whose figure is given

_ADDING = {"sum", "total", "avg"}
_WEIGHING = {*_ADDING, "min", "max", "median", "stddev", "round", "abs"}
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
# The star of "SELECT * FROM" or "count(*)" is no operator.
_OPERATOR = re.compile(r"(?i)[-+/%<>=]|\*(?!\s*(?:from\b|[,)]))|\b(?:order|between|in|cast)\b")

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
    "strptime(text, format) gives an ISO date, with a format that fits as in Python"
)


def notes_on(table: SqlTable, read: Sequence[str], sql: str, functions: Set[str]) -> list[str]:
    """Lists the notes for a statement that reads these columns, and calls these functions."""
    if table.totals_name is None:
        return []
    used = {name: table.columns[name] for name in read if name in table.columns}
    added = [name for name in used if used[name].figures] if functions & _ADDING else []
    is_weighing = functions & _WEIGHING or _OPERATOR.search(_QUOTED.sub("", sql))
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
        *(_on_a_sum(name, table) for name in added[:MAX_COLUMNS]),
        *_naming(dates, _USE_STRPTIME),
        *_naming(texts if is_weighing else [], "text, which is not added up or sorted as numbers"),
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


def _on_a_sum(name: str, table: SqlTable) -> str:
    """Names a column's greatest row, and gives its figures in the rows that were set aside."""
    reading, column = table.reading, table.columns[name]
    assert column.figures is not None
    whole = reading.with_summaries[list(table.columns).index(name)]

    def figure_in(row: int, figure: object) -> str:
        labels = islice(_labels_of(row, reading.with_summaries), MAX_LABELS)
        return f"{clipped(figure)} ({', '.join([reading.table.place_of([row]), *labels])})"

    greatest = column.figures.greatest
    row = reading.rows[column.cells.index(greatest)]
    note = f'Greatest "{clipped(name)}": {figure_in(row, greatest)}, of all rows.'
    totals = [row for row in reading.summaries if type(whole.cells[row]) in NUMBERS]
    totals.sort(key=lambda row: -abs(whole.cells[row]))
    if not totals:
        return note
    figures = [figure_in(row, whole.cells[row]) for row in totals[:MAX_TOTALS]]
    more = ", and more" if totals[MAX_TOTALS:] else ""
    return f"{note} Set aside: {', '.join(figures)}{more}."


def _labels_of(row: int, columns: list[Column]) -> Iterator[str]:
    """Gives a row's texts, apart from those that every row has."""
    for column in columns:
        cell = column.odd_cells.get(row, column.cells[row])
        if cell and type(cell) is str and column.cells.count(cell) < len(column.cells):
            yield clipped(cell)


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
    texts = [text for text in map(as_text, filled) if _DIGIT.search(text)]
    doubtful = [text for text in texts if not _SORTS_AS_TEXT.match(text)]
    return doubtful[0] if doubtful and len(texts) >= DIGIT_SHARE * len(filled) else None

"""Says why a query's figures may not be what they seem.

SQLite adds up "1.2 GB" as 1.2, sorts "900" after "1,000", and finds no row whose flag is 'true',
all without a word. So an answer says which of the columns that it read are of such a kind.
"""

import re

from ..._tables.columns import Column
from ..._tables.describe import clipped
from ..._tables.reading import Reading
from ..._tables.table import counted, sample_of

DIGIT_SHARE = 0.2  # of a column's cells have a digit
SAMPLED = 100  # cells
MAX_COLUMNS = 4  # are named in one note

_SORTS_AS_TEXT = re.compile(r"\d{4}-\d\d(?:-\d\d|$)|\d\d:\d\d")  # dates and times
_DIGIT = re.compile(r"\d")


def notes_on(reading: Reading, used: dict[str, Column]) -> list[str]:
    """Lists the notes for a statement that reads these columns of a table, by their SQL names."""
    texts, flags, percentages, on_odd_cells = [], [], [], []
    nulls: list[str] = []
    empty_strings: list[str] = []
    for name, column in used.items():
        shown = f'"{clipped(name)}"'
        example = _digits_in(column)
        if example:
            doubt = ", whose mark may be for thousands or decimals" if column.is_ambiguous else ""
            texts.append(f'{shown} (such as "{clipped(example)}"{doubt})')
        if bool in column.kinds:
            flags.append(shown)
        if column.unit == "%":
            percentages.append(shown)
        if str in column.kinds or column.kinds == {type(None)}:
            nulls += _with_count(shown, column.cells.count(None))
            empty_strings += _with_count(shown, column.cells.count(""))
        if column.odd_cells:
            on_odd_cells.append(_on_odd_cells(shown, column, reading))
    return [
        *reading.notes,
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


def _on_odd_cells(name: str, column: Column, reading: Reading) -> str:
    rows = [reading.rows[row] for row in column.odd_cells]
    example = clipped(next(iter(column.odd_cells.values())))
    return (
        f"{name} is NULL for {counted(len(rows), 'cell')} of text, such as "
        f'"{example}" ({reading.table.place_of(rows)}).'
    )


def _digits_in(column: Column) -> str | None:
    """Gives one of a column's cells, if it is text and many of them hold digits."""
    if column.figures:
        return None
    filled = sample_of([cell for cell in column.cells if cell and cell is not True], SAMPLED)
    texts = [text for text in map(str, filled) if _DIGIT.search(text)]
    doubtful = [text for text in texts if not _SORTS_AS_TEXT.match(text)]
    return doubtful[0] if doubtful and len(texts) >= DIGIT_SHARE * len(filled) else None

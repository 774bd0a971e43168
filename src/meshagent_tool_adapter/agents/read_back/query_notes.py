"""Says why a query's figures may not be what they seem.

SQLite adds up "1.2 GB" as 1.2, and sorts "900" after "1,000", without a word. So a statement that
computes with a column of text gets a note. To find out, the uses that are safe for text are struck
from the statement, and whatever names the column after that counts as computing with it.
"""

import re

from ..._tables.columns import Column
from ..._tables.describe import clipped
from ..._tables.reading import Reading
from ..._tables.table import counted, sample_of

DIGIT_SHARE = 0.2  # of a column's cells have a digit
SAMPLED = 100  # cells
MAX_COLUMNS = 4  # that get a note of one kind

_STRING = re.compile(r"'(?:[^']|'')*+'")
_GROUP_BY = re.compile(r"\bgroup\s+by\b[^()]*?(?=\b(?:having|order|limit|union)\b|\)|$)")
_ORDER_BY = re.compile(r"\border\s+by\b")
_ORDER_BY_NUMBER = re.compile(r"\border\s+by\s+(?:[^()]*,\s*)?\d+\b")
_SORTS_AS_TEXT = re.compile(r"\d{4}-\d\d(?:-\d\d|$)|\d\d:\d\d")  # dates and times
_DIGIT = re.compile(r"\d")


def notes_on(sql: str, reading: Reading, used: dict[str, Column]) -> list[str]:
    """Lists the notes for a statement that reads these columns of `rows`, by their SQL names."""
    statement = _GROUP_BY.sub(" ", _STRING.sub("''", sql.lower()))
    on_text, on_odd_cells, on_percent = [], [], []
    for name, column in used.items():
        if column.odd_cells:
            on_odd_cells.append(_on_odd_cells(name, column, reading))
        if column.unit == "%":
            on_percent.append(f'"{clipped(name)}" is in percent: 12.5% is 12.5.')
        if column.figures is None and _is_misused(statement, name, column):
            on_text.append(_on_text(name, column))
    limited = (notes[:MAX_COLUMNS] for notes in (on_text, on_odd_cells, on_percent))
    return [*reading.notes, *(note for notes in limited for note in notes)]


def _on_text(name: str, column: Column) -> str:
    example = next((cell for cell in column.cells if _has_digit(cell)), None)
    such_as = "" if example is None else f', such as "{clipped(example)}"'
    why = ": its mark could be for thousands or for decimals" if column.is_ambiguous else ""
    return (
        f'"{clipped(name)}" is text{such_as}{why}. Adding, comparing or sorting it does not '
        "treat it as numbers, unless the query converts it."
    )


def _on_odd_cells(name: str, column: Column, reading: Reading) -> str:
    rows = [reading.rows[row] for row in column.odd_cells]
    example = clipped(next(iter(column.odd_cells.values())))
    return (
        f'"{clipped(name)}" is NULL for {counted(len(rows), "cell")} of text, such as '
        f'"{example}" ({reading.table.place_of(rows)}).'
    )


def _is_misused(statement: str, name: str, column: Column) -> bool:
    """Whether a column of text is added up; or is computed with in any way, if it has digits."""
    if str not in column.kinds:
        return False
    escaped = re.escape(name.lower().replace('"', '""'))
    named = rf"(?:\w+\.)?(?:[\"`\[]{escaped}[\"`\]]|(?<![\w\"]){escaped}(?![\w\"]))"
    if re.search(rf"\b(?:sum|avg|total)\s*\(\s*(?:distinct\s+)?{named}\s*\)", statement):
        return True
    if not _looks_like_numbers(column):
        return False
    if _ORDER_BY_NUMBER.search(statement):
        selected = statement.partition("from")[0]
        if re.search(rf"{named}|(?:select|,)\s*\*", selected):
            return True
    counts = rf"count\s*\(\s*(?:distinct\s+)?{named}\s*\)|\bas\s+{named}"
    matches = rf"{named}\s*(?:=|!=|<>|(?:not\s+)?(?:like|glob|regexp|in|is)\b)"
    selects = rf"(?:\bselect|\bdistinct|,)\s*{named}\s*(?=,|from\b)"
    before, *ordering = _ORDER_BY.split(statement, maxsplit=1)
    rest = " ".join([re.sub(selects, " ", before), *ordering])
    return bool(re.search(named, re.sub(f"{counts}|{matches}", " ", rest)))


def _looks_like_numbers(column: Column) -> bool:
    filled = sample_of(list(filter(None, column.cells)), SAMPLED)
    with_digits = [cell for cell in filled if _has_digit(cell)]
    if all(_SORTS_AS_TEXT.match(str(cell)) for cell in with_digits):
        return False
    return len(with_digits) >= DIGIT_SHARE * len(filled)


def _has_digit(cell: object) -> bool:
    return cell is not None and bool(_DIGIT.search(str(cell)))

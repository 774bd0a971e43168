"""Workbooks: attached, or as one Markdown table for each sheet."""

import contextlib
import datetime
import itertools
from collections.abc import Iterable, Sequence

from ..._base.model import Options, Part
from ..._base.wire import MAX_SHEET_ROWS, SHEET_ROWS_NOTE
from ...chunks import TextChunk
from .. import documents, office
from ..file import File
from ..kinds import Unusable
from .readers import Sheet, sheets_of

MAX_TEXT = 200_000_000  # characters


def read(file: File, options: Options) -> list[Part]:
    extension, obstacle = str(file.office), None
    sound = office.is_sound(file.data, extension)
    if extension not in office.NOT_TAKEN:
        obstacle = file.obstacle(options) or (None if sound else "its layout is unusual")
        if not obstacle:
            return [file.attached(extension, office.TYPES[extension]), *_skipped(file, extension)]
    try:
        tables = [(sheet, *_table(sheet.rows())) for sheet in sheets_of(file.data, extension)]
    except Unusable as reason:
        if extension != "xls" or str(reason) != office.DAMAGED:
            raise
        # xlrd refuses about one sound file in a hundred, which the reader of documents opens.
        with contextlib.suppress(Unusable):
            text = documents.markdown(file.data, "xlsx")
            doubt = "It is damaged or unusual, so parts may be missing."
            return [TextChunk(text=text), file.converted(obstacle, doubt)]
        raise
    if not any(lines for _, lines, _ in tables):
        raise Unusable("the workbook holds no values")
    texts = [TextChunk(text=_section(*table)) for table in tables]
    left_out = (
        "Formulas show their last saved value. Number formats, charts and empty rows are left out."
    )
    return [*texts, file.converted(obstacle, left_out)]


def _skipped(file: File, extension: str) -> list[Part]:
    long: list[str] = []
    with contextlib.suppress(Exception):  # the API may open what our reader does not
        sheets = sheets_of(file.data, extension)
        long = [f"{s.name} has {s.height}" for s in sheets if s.height > MAX_SHEET_ROWS]
    more = f", and {len(long) - 8} more sheets are as long" if long[8:] else ""
    return [f"[{SHEET_ROWS_NOTE}: {', '.join(long[:8])}{more}.]"] if long else []


def _section(sheet: Sheet, lines: list[str], width: int) -> str:
    size = f"{_count(len(lines), 'row')}, {_count(width, 'column')}" if lines else "empty"
    heading = f"## {' '.join(sheet.name.split())} ({size}{', hidden' if sheet.hidden else ''})"
    if not lines:
        return f"{heading}\n"
    return "\n".join(itertools.chain([heading, lines[0], f"|{' --- |' * width}"], lines[1:], [""]))


def _table(rows: Iterable[Sequence[object]]) -> tuple[list[str], int]:
    """The rows that hold anything, and how many columns they take."""
    lines, width, first, length = [], 0, 0, 0
    for row in rows:
        cells = [cell if cell == "" else _shown(cell) for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            lines.append(f"| {' | '.join(map(str, cells))} |")
            width, first = max(width, len(cells)), first or len(cells)
            length += len(lines[-1])
        if length > MAX_TEXT:
            raise Unusable(f"a sheet is too large (the limit is {MAX_TEXT // 10**6} MB of text)")
    if lines:  # Markdown wants a first row as wide as any
        lines[0] += "  |" * (width - first)
    return lines, width


def _shown(value: object) -> str:
    match value:
        case str():
            return "<br>".join(value.strip().splitlines()).replace("|", "\\|")
        case bool():
            return "TRUE" if value else "FALSE"
        case float():  # a spreadsheet shows 15 digits
            return str(int(value)) if value.is_integer() and abs(value) < 1e17 else f"{value:.15g}"
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case datetime.timedelta():
            minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return str(value)


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"

"""Workbooks: attached, or as one Markdown table for each sheet."""

import contextlib
from collections.abc import Iterator

from ..._base.model import Note, Options, Part
from ..._base.wire import MAX_SHEET_ROWS, SHEET_ROWS_NOTE
from ...chunks import TextChunk
from .. import office, omissions
from ..file import File
from ..kinds import Unusable
from .model import Workbook
from .tables import Table

MAX_NAMED = 8  # long sheets in a note, and as many with a handle


def read(file: File, options: Options) -> list[Part]:
    extension, obstacle = str(file.office), None
    sound = office.is_sound(file.data, extension)
    if extension not in office.NOT_TAKEN:
        obstacle = file.obstacle(options) or (None if sound else "its layout is unusual")
        if not obstacle:
            notes = _notes_on_long_sheets(file, extension, options)
            return [file.attached(extension, office.TYPES[extension]), *notes]
    try:
        with _opened(file.data, extension) as book:
            tables = [Table(sheet, book.shows_formulas) for sheet in book.sheets()]
            remarks = _remarks(book, tables)
    except Unusable as reason:
        if extension != "xls" or str(reason) != office.DAMAGED:
            raise
        # xlrd refuses about one sound file in a hundred, which the reader of documents opens.
        from ..documents import markdown

        with contextlib.suppress(Unusable):
            if text := markdown(file.data, "xlsx").strip():
                doubt = "It is damaged or unusual, so parts may be missing."
                return [TextChunk(text=text), file.converted(obstacle, [doubt])]
        raise
    if not any(table.lines for table in tables):
        raise Unusable("the workbook holds no values")
    return [*(TextChunk(text=str(table)) for table in tables), file.converted(obstacle, remarks)]


@contextlib.contextmanager
def _opened(data: bytes, extension: str) -> Iterator[Workbook]:
    try:
        if extension == "xls":
            from . import old

            yield old.Workbook(data)
        else:
            from . import zipped

            yield zipped.Workbook(data)
    except Unusable:
        raise
    except Exception as error:
        locked = "password" in str(error).lower() or "encrypted" in str(error)
        raise Unusable(office.LOCKED if locked else office.DAMAGED) from error


def _remarks(book: Workbook, tables: list[Table]) -> list[str]:
    extras, skips_rows = book.extras(), any(table.skips_rows for table in tables)
    remarks = {
        omissions.sentence([*extras.left_out, *["empty rows"] * skips_rows, "layout"]): True,
        "Formulas show their last saved value.": extras.has_saved_formulas,
        "A formula that was never worked out shows itself.": book.shows_formulas,
        "Hidden rows or columns read like the rest.": extras.hides_unmarked_cells,
    }
    return [remark for remark, is_true in remarks.items() if is_true]


def _notes_on_long_sheets(file: File, extension: str, options: Options) -> list[Part]:
    """Names the sheets that the API reads only in part. With a store, each gets a handle."""
    heights: list[str] = []
    texts: list[str] = []
    # The API may open what our reader does not.
    with contextlib.suppress(Unusable), _opened(file.data, extension) as book:
        for sheet in book.sheets():
            if sheet.height <= MAX_SHEET_ROWS:
                continue
            heights.append(f"{sheet.name} has {sheet.height}")
            if options.storing and len(heights) <= MAX_NAMED:
                texts.append(str(Table(sheet, book.shows_formulas)))
    notes: list[Part] = [
        Note(text=f"[{SHEET_ROWS_NOTE}: {height}.]", whole=text)
        for height, text in zip(heights, texts, strict=False)
    ]
    rest = heights[len(texts) :]
    if rest:
        more = f", and {len(rest) - MAX_NAMED} more sheets are as long" if rest[MAX_NAMED:] else ""
        notes.append(f"[{SHEET_ROWS_NOTE}: {', '.join(rest[:MAX_NAMED])}{more}.]")
    return notes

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
    """Attaches a workbook if the API takes it, and otherwise converts it."""
    extension = str(file.office)
    is_sound = office.is_sound(file.data, extension)
    if extension in office.NOT_TAKEN:
        return _as_text(file, extension, why=None)
    obstacle = file.obstacle(options)
    if obstacle or not is_sound:
        return _as_text(file, extension, why=obstacle or "its layout is unusual")
    notes = _notes_on_long_sheets(file, extension, options)
    return [file.attached(extension, office.TYPES[extension]), *notes]


def _as_text(file: File, extension: str, why: str | None) -> list[Part]:
    """Gives a table for each sheet, and a note on what the tables lack."""
    try:
        with _opened(file.data, extension) as book:
            tables = [Table(sheet, book.shows_formulas) for sheet in book.sheets()]
            remarks = _remarks(book, tables)
    except Unusable as reason:
        is_refused_by_xlrd = extension == "xls" and str(reason) == office.DAMAGED
        text = _as_a_document(file.data) if is_refused_by_xlrd else ""
        if not text:
            raise
        doubt = "It is damaged or unusual, so parts may be missing."
        return [TextChunk(text=text), file.converted(why, [doubt])]
    if not any(table.lines for table in tables):
        raise Unusable("the workbook holds no values")
    return [*(TextChunk(text=str(table)) for table in tables), file.converted(why, remarks)]


def _as_a_document(data: bytes) -> str:
    """Tries the reader of documents. xlrd refuses about one sound file in a hundred."""
    from ..documents import markdown

    try:
        return markdown(data, "xlsx").strip()
    except Unusable:
        return ""


@contextlib.contextmanager
def _opened(data: bytes, extension: str) -> Iterator[Workbook]:
    """Opens a workbook. Any error while it is read becomes `Unusable`."""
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
    """Says how the tables differ from what the workbook shows."""
    extras = book.extras()
    left_out = list(extras.left_out)
    if any(table.skips_rows for table in tables):
        left_out.append("empty rows")
    remarks = [omissions.sentence([*left_out, "layout"])]
    if extras.has_saved_formulas:
        remarks.append("Formulas show their last saved value.")
    if book.shows_formulas:
        remarks.append("A formula that was never worked out shows itself.")
    if extras.hides_unmarked_cells:
        remarks.append("Hidden rows or columns read like the rest.")
    return remarks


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

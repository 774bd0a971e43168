"""Workbooks: attached, or as one Markdown table for each sheet. A child process reads them."""

import functools
import re
from dataclasses import dataclass, field

from ..._base import child, workers
from ..._base.child_main import Limits
from ..._base.internal_chunks import Part
from ..._base.options import Options
from ..._base.wire import MAX_SHEET_ROWS
from ...chunks import TextChunk
from .. import archive, office
from ..file import File, Later
from ..unusable import DAMAGED, Unusable

SHEET_SECONDS, SECONDS = 60, 120
MAX_CHILDREN = 4  # One workbook gets at most this many. A sheet that passes a limit ends one.
SMALL = 200_000  # bytes

# The start of a row, with its number.
_ROW = re.compile(rb"""<(?:\w+:)?row\b(?:[^>]*?\sr=["'](\d{1,9}))?""")
_CHILD = f"{__name__}.child"
_LIMITS = (
    f"{SHEET_SECONDS} seconds and 1 GB of memory, in which the empty cells between values count"
)
_READ_IN_PART = f"the API reads only the first {MAX_SHEET_ROWS} rows of an attached sheet"


@dataclass
class _Reading:
    texts: list[str] = field(default_factory=list)  # one for each sheet
    height: int = 0  # the height of the longest sheet that was read
    remarks: list[str] = field(default_factory=list)
    has_unread: bool = False


def read(file: File, options: Options) -> Later:
    is_sound = office.is_sound(file.data, str(file.office))
    return functools.partial(_convert, file, options, is_sound)


async def _convert(file: File, options: Options, is_sound: bool) -> list[Part]:
    """Attaches a workbook if the API takes it and reads all of it, and otherwise converts it."""
    extension = str(file.office)
    why = None
    if extension not in office.NOT_TAKEN:
        why = file.obstacle(options) or (None if is_sound else "its layout is unusual")
    may_attach = extension not in office.NOT_TAKEN and not why

    async def attached(*notes: str) -> list[Part]:
        return [await workers.files.run(file.attached, extension, office.TYPES[extension]), *notes]

    if may_attach and await workers.files.run(_is_surely_short, file):
        return await attached()
    try:
        reading = await _read_sheets(file)
    except Unusable as reason:
        if may_attach:  # The API may open what our reader does not.
            return await attached(f"[{file.name} was not checked, and {_READ_IN_PART}.]")
        if extension == "ods" and is_sound and str(reason) == DAMAGED:  # Calamine gives no cause.
            raise Unusable(f"it is damaged or too large (the limits are {_LIMITS})") from reason
        if extension != "xls" or str(reason) != DAMAGED:
            raise
        return await workers.files.run(_as_a_document, file, why)
    if may_attach and reading.height <= MAX_SHEET_ROWS:
        notes = [f"[{file.name} has a very large sheet, and {_READ_IN_PART}.]"]
        return await attached(*notes) if reading.has_unread else await attached()
    if not reading.height and not reading.has_unread:
        raise Unusable("the workbook holds no values")
    note = file.converted(_READ_IN_PART if may_attach else why, reading.remarks)
    return [*(TextChunk(text=text) for text in reading.texts), note]


def _is_surely_short(file: File) -> bool:
    """Whether a small xlsx file's XML shows that no sheet is too long. That spares it a child."""
    if file.office != "xlsx" or len(file.data) > SMALL:
        return False
    try:
        parts = archive.unpacked(file.data, only="xl/worksheets/")
    except Unusable:
        return False
    sheets = [_ROW.findall(xml) for xml in parts.values()]
    numbers = (int(number) for rows in sheets for number in rows if number)
    # A row need not state its number, so the rows are counted too.
    return any(sheets) and max([*map(len, sheets), *numbers]) <= MAX_SHEET_ROWS


async def _read_sheets(file: File) -> _Reading:
    """Reads each sheet. After one that passes a limit, a new child goes on with the next."""
    reading = _Reading()
    limits = Limits(SHEET_SECONDS, SHEET_SECONDS, SECONDS)
    names: list[str] = []
    for _ in range(MAX_CHILDREN):
        request = {"data": file.data, "extension": file.office, "first": len(reading.texts)}
        outcome = await child.run(workers.sheets, _CHILD, request, limits)
        if outcome.fault:
            raise Unusable(f"the process that reads workbooks {outcome.fault}")
        if not outcome.answers:
            raise Unusable(f"the workbook is too large (the limits are {_LIMITS})")
        for answer in outcome.answers:
            match answer:
                case {"fault": fault}:
                    raise Unusable(fault)
                case {"names": found}:
                    names = found
                case {"text": text, "height": height}:
                    reading.texts.append(text)
                    reading.height = max(reading.height, height)
                case {"remarks": remarks}:
                    reading.remarks = remarks
                    return reading
        _pass_over(reading, names, f"it is too large. The limits are {_LIMITS}", count=1)
    _pass_over(reading, names, "too many sheets before it were too large", count=len(names))
    return reading


def _pass_over(reading: _Reading, names: list[str], why: str, count: int) -> None:
    for name in names[len(reading.texts) :][:count]:
        reading.texts.append(f"## {name}\n[This sheet was not read: {why}.]\n")
        reading.has_unread = True


def _as_a_document(file: File, why: str | None) -> list[Part]:
    """Tries the reader of documents. xlrd refuses about one sound file in a hundred."""
    from ..documents import markdown

    text = markdown(file.data, "xlsx").strip()
    if not text:
        raise Unusable(DAMAGED)
    doubt = "It is damaged or unusual, so parts may be missing."
    return [TextChunk(text=text), file.converted(why, [doubt])]

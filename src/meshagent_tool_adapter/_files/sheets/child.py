"""Runs in a child process: opens a workbook, and gives its sheets one by one as text.

Calamine fills the whole rectangle around a sheet's values, and aborts the process if it cannot.
"""

from collections.abc import Iterator
from typing import Any

from .. import omissions
from ..unusable import DAMAGED, LOCKED, Unusable
from .model import Workbook
from .tables import Table


def answers(data: bytes, extension: str, first: int) -> Iterator[dict[str, Any]]:
    """Gives the sheets' names, then each sheet from the `first` on, and then the remarks."""
    try:
        yield from _read(data, extension, first)
    except (MemoryError, GeneratorExit):
        raise
    except Unusable as reason:
        yield {"fault": str(reason)}
    except BaseException as error:  # Rust's panics are no ordinary exceptions
        said = str(error).lower()
        if "cells" in said and "limit" in said:
            raise MemoryError from error
        yield {"fault": LOCKED if "password" in said or "encrypted" in said else DAMAGED}


def _read(data: bytes, extension: str, first: int) -> Iterator[dict[str, Any]]:
    book = _opened(data, extension)
    yield {"names": book.names()}
    skips_rows = repeats_text = False
    for name in book.names()[first:]:
        sheet = book.sheet(name)
        table = Table(sheet, book.shows_formulas)
        skips_rows |= table.skips_rows
        repeats_text |= table.filler.has_filled
        yield {"text": str(table), "height": sheet.height if table.lines else 0}
    yield {"remarks": _remarks(book, skips_rows, repeats_text)}


def _opened(data: bytes, extension: str) -> Workbook:
    if extension == "xls":
        from . import old

        return old.Workbook(data)
    from . import zipped

    return zipped.Workbook(data)


def _remarks(book: Workbook, skips_rows: bool, repeats_text: bool) -> list[str]:
    """Says how the tables differ from what the workbook shows."""
    extras = book.extras()
    left_out = list(extras.left_out)
    if skips_rows:
        left_out.append("empty rows")
    remarks = [omissions.sentence([*left_out, "layout"])]
    if repeats_text:
        remarks.append("Short text that is merged down stands in each of its rows.")
    if extras.has_saved_formulas:
        remarks.append("Formulas show their last saved value.")
    if book.shows_formulas:
        remarks.append("A formula that was never worked out shows itself.")
    if extras.hides_unmarked_cells:
        remarks.append("Hidden rows or columns read like the rest.")
    return remarks

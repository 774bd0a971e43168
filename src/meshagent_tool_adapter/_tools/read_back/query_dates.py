"""The SQL function `strptime`, which keeps account of the values that it could not read."""

import datetime
import functools
import re

from ..._base.counting import counted
from ..._tables.describe import clipped

_DIRECTIVE = re.compile(r"%-?(.?)", re.DOTALL)  # In reading, "%-m" means the same as "%m".
_SHORTHANDS = {"T": "%H:%M:%S", "R": "%H:%M", "F": "%Y-%m-%d"}
_PYTHONS = frozenset("aAbBcdfGHIjmMpSuUVwWxXyYzZ%")
_HAS_TIME = re.compile("%[HIMSXcz]")


class DateReader:
    """Reads the dates of one statement."""

    def __init__(self) -> None:
        self.fault = ""  # SQLite does not pass on the words of an exception.
        self._fitted_by_text: dict[str, bool] = {}

    def strptime(self, value: object, date_format: object) -> str | None:
        """Gives an ISO date, with its time if the format has one. None if the text does not fit."""
        text = "" if value is None else str(value)
        try:
            date = _read(text, _in_pythons_directives(str(date_format)))
        except (LookupError, re.error):  # Python's pattern fails if a directive stands twice.
            self.fault = f"strptime does not know the format '{clipped(date_format)}'"
            raise
        if text:
            self._fitted_by_text[text] = date is not None or self._fitted_by_text.get(text, False)
        return date

    def notes(self) -> list[str]:
        """Says how many values fitted no format, since a comparison skips them without a word."""
        misfits = [text for text, fitted in self._fitted_by_text.items() if not fitted]
        if not misfits:
            return []
        count = counted(len(misfits), "distinct value")
        example = clipped(misfits[0])
        return [f'strptime gave NULL for {count} that no format fits, such as "{example}".']


@functools.cache
def _in_pythons_directives(date_format: str) -> str:
    """Rewrites a format for Python. Raises `LookupError` for an unknown directive."""

    def rewritten(directive: re.Match[str]) -> str:
        letter = directive[1]
        return f"%{letter}" if letter in _PYTHONS else _SHORTHANDS[letter]

    return _DIRECTIVE.sub(rewritten, date_format)


@functools.cache  # A column has few distinct dates, and the child soon ends.
def _read(text: str, date_format: str) -> str | None:
    try:
        moment = datetime.datetime.strptime(text, date_format)
        if moment.tzinfo:  # SQLite compares times as text, so all must be in one zone.
            moment = moment.astimezone(datetime.UTC).replace(tzinfo=None)
    except (ValueError, OverflowError):
        return None
    return str(moment if _HAS_TIME.search(date_format) else moment.date())

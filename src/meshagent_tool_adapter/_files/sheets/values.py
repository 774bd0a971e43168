"""A cell's value, as a person sees it."""

import datetime
import re

LAST_DAY = 2_958_465  # the end of the year 9999
FOUR_YEARS = 1500  # days, rounded up; a workbook that counts from 1904 gets there so much sooner
FALSE_LEAP_DAY = 60  # Excel counts a 29 February 1900
DAY = 86_400  # seconds
DIGITS = 15  # A spreadsheet shows this many.
MAX_WHOLE = 1e17  # A larger number is written with an exponent.

# What a format shows as it stands: "days" in quotes, \-, padding, a colour such as [Red].
_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]|general|am/pm', re.IGNORECASE)


def dated(days: float, number_format: str, from_1904: bool) -> object:
    """Gives a date, a time or a duration, if the format shows the number as one."""
    codes = _LITERAL.sub("", number_format).lower()
    if not re.search("[ymdhs]", codes) or not abs(days) < LAST_DAY:
        return days
    span = datetime.timedelta(seconds=round(days * DAY))
    if "[" in codes:  # A format such as [h]:mm counts on past 24 hours.
        return span
    has_no_date = re.search("[hs]", codes) and not re.search("[yd]", codes)
    if has_no_date:
        return _time_of_day(span) if 0 <= span.total_seconds() < DAY else span
    if days < 0 or (from_1904 and days >= LAST_DAY - FOUR_YEARS):
        return days
    if days < 1:
        return _time_of_day(span)
    return _day_zero(days, from_1904) + span


def shown(value: object) -> str:
    """Writes a value for a cell of a Markdown table."""
    match value:
        case str():
            return "<br>".join(value.strip().splitlines()).replace("|", "\\|")
        case bool():
            return "TRUE" if value else "FALSE"
        case float() if value.is_integer() and abs(value) < MAX_WHOLE:
            return str(int(value))
        case float():
            return f"{value:.{DIGITS}g}"
        case datetime.datetime():
            return str(value).removesuffix(" 00:00:00")
        case datetime.timedelta():
            return _duration(value)
    return str(value)


def _day_zero(days: float, from_1904: bool) -> datetime.datetime:
    if from_1904:
        return datetime.datetime(1904, 1, 1)
    if days < FALSE_LEAP_DAY:
        return datetime.datetime(1899, 12, 31)
    return datetime.datetime(1899, 12, 30)


def _time_of_day(span: datetime.timedelta) -> datetime.time:
    return (datetime.datetime.min + span).time()


def _duration(span: datetime.timedelta) -> str:
    """Writes a duration in hours, such as "-36:00:00"."""
    minutes, seconds = divmod(round(abs(span.total_seconds())), 60)
    hours, minutes = divmod(minutes, 60)
    sign = "-" if span.days < 0 else ""
    return f"{sign}{hours}:{minutes:02}:{seconds:02}"

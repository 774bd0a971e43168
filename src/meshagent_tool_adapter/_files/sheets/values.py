"""A cell's value, as a person sees it."""

import datetime
import re

LAST_DAY = 2_958_465  # the end of the year 9999

_LITERAL = re.compile(r'"[^"]*"|\\.|[_*].|\[(?![hms]+\])[^\]]*\]|general|am/pm', re.IGNORECASE)


def dated(days: float, number_format: str, from_1904: bool) -> object:
    """A date, a time or a duration, if the format shows the number as one."""
    codes = _LITERAL.sub("", number_format).lower()
    if not re.search("[ymdhs]", codes) or not abs(days) < LAST_DAY:
        return days
    span = datetime.timedelta(seconds=round(days * 86400))
    if "[" in codes or (re.search("[hs]", codes) and not re.search("[yd]", codes)):
        is_time = "[" not in codes and 0 <= span.total_seconds() < 86400
        return (datetime.datetime.min + span).time() if is_time else span
    if days < 1:
        return (datetime.datetime.min + span).time() if days >= 0 else days
    # Excel counts a 29 February 1900.
    start = (1904, 1, 1) if from_1904 else (1899, 12, 31 if days < 60 else 30)
    return datetime.datetime(*start) + span if days < LAST_DAY - 1500 * from_1904 else days


def shown(value: object) -> str:
    """For a Markdown table."""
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

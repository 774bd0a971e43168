"""The events of a calendar part, whose time is often nowhere else in the mail."""

import re

_FIELDS = {
    "SUMMARY": "Event",
    "DTSTART": "Starts",
    "DTEND": "Ends",
    "DURATION": "Lasts",
    "RRULE": "Repeats",
    "EXDATE": "Except on",
    "RECURRENCE-ID": "In the place of",
    "LOCATION": "Place",
    "STATUS": "Status",
    "DESCRIPTION": "Description",
}
MAX_NESTING = 10  # This many BEGIN lines are remembered.

# DTSTART;TZID="Europe/Berlin":20260105T093000
_PROPERTY = re.compile(r'([\w-]+)((?:;(?:"[^"]*"|[^";:])*+)*+):(.*)')
_MOMENT = re.compile(r"\b(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?\b")
_TIMES = ("DTSTART", "DTEND", "EXDATE", "RECURRENCE-ID")


def invitation(calendar: str) -> str:
    """Writes a calendar's events as lines such as "Starts: 2026-01-05 09:30 (Europe/Berlin)"."""
    lines: list[str] = []
    within: list[str] = []
    method = ""
    unfolded = re.sub(r"\n[ \t]", "", calendar)
    for line in unfolded.split("\n"):
        found = _PROPERTY.match(line)
        if not found:
            continue
        name, parameters, value = found[1].upper(), found[2], found[3].strip()
        if name == "BEGIN":
            within = [*within, value.upper()][-MAX_NESTING:]
        elif name == "END":
            within = within[:-1]
        elif name == "METHOD":
            method = f": {value.lower()}"
        # A time zone has a start too.
        elif name in _FIELDS and value and within[-1:] == ["VEVENT"]:
            words = _time(name, parameters, value) if name in _TIMES else _unescaped(value)
            lines.append(f"{_FIELDS[name]}: {words}")
    return "\n".join([f"[Invitation{method}]", *lines]) if lines else ""


def _time(name: str, parameters: str, value: str) -> str:
    words = _MOMENT.sub(_moment, value)
    zone = re.search(r'TZID="?([^";]+)', parameters)
    if zone:
        words += f" ({zone[1]})"
    if name == "DTEND" and ":" not in words:  # An event of whole days names the day after its last.
        words += " (not included)"
    return words


def _moment(found: re.Match[str]) -> str:
    year, month, day, hour, minute, utc = found.groups()
    words = f"{year}-{month}-{day}"
    if hour:
        words += f" {hour}:{minute}"
    return f"{words} UTC" if utc else words


def _unescaped(value: str) -> str:
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nN" else escape[1], value)

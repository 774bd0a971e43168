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
_PROPERTY = re.compile(r'([\w-]+)((?:;(?:"[^"]*"|[^";:])*+)*+):(.*)')
_MOMENT = re.compile(r"\b(\d{4})(\d\d)(\d\d)(?:T(\d\d)(\d\d)\d\d(Z?))?\b")


def invitation(calendar: str) -> str:
    lines: list[str] = []
    within: list[str] = []
    method = ""
    for line in re.sub(r"\n[ \t]", "", calendar).split("\n"):
        if not (found := _PROPERTY.match(line)):
            continue
        name, value = found[1].upper(), found[3].strip()
        if name in ("BEGIN", "END"):
            within = [*within[-9:], value.upper()] if name == "BEGIN" else within[:-1]
        elif name == "METHOD":
            method = f": {value.lower()}"
        elif name in _FIELDS and value and within[-1:] == ["VEVENT"]:  # time zones start, too
            lines.append(f"{_FIELDS[name]}: {_value(name, found[2], value)}")
    return "\n".join([f"[Invitation{method}]", *lines]) if lines else ""


def _value(name: str, parameters: str, value: str) -> str:
    if name.startswith(("DT", "EX", "REC")):
        zone = re.search(r'TZID="?([^";]+)', parameters)
        value = _MOMENT.sub(_moment, value) + (f" ({zone[1]})" if zone else "")
        return value + " (not included)" * (name == "DTEND" and ":" not in value)
    return re.sub(r"\\(.)", lambda escape: " " if escape[1] in "nN" else escape[1], value)


def _moment(parts: re.Match[str]) -> str:
    time = f" {parts[4]}:{parts[5]}{' UTC' * bool(parts[6])}" if parts[4] else ""
    return f"{parts[1]}-{parts[2]}-{parts[3]}{time}"

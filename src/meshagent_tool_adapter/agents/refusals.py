"""Reads an API error: could a tool output have caused it, and if so, which?

In websocket mode only the message survives, so this goes by the words.
"""

import re
from dataclasses import dataclass, field
from typing import Any, Literal

from openai import APIError, APIStatusError

from .._log import shorten

type Complaint = Literal["count", "bytes", "length", "image", "file", "attachment"]

# The first that matches decides.
_COMPLAINTS: dict[Complaint, str] = {
    "count": r"(too many|number of|at most \d+|more than \d+|up to \d+) (image|file)s?\b(?! bytes)",
    "bytes": r"\b(total|combined|too many)\b.{0,40}\b(file|image|attachment|byte)s?\b"
    r"|\b(file|image|attachment)s\b.{0,40}\b(exceed|total|too large)"
    r"|\b(payload|entity|body|request)( is)? too large|content size limit|close_code=1009",
    "length": r"\b(string|output|result)( is)? too (long|large)",
    "image": r"\b(input_)?images?(_url)?\b",
    "file": r"\b(input_|invalid_)?files?(_data|name)?\b|\bpdf\b",
    "attachment": r"invalid type for 'input'|output of tool call|tool.result",
}
_UNRELATED = re.compile(
    r"rate.limit|per min|quota|api.key|credits|invalid schema|\btools\[|tool_choice"
    r"|(unknown|unsupported|required) parameter|server (had|error)|try again (later|in)"
    r"|\b(image|file)[ -](generation|search)"
)
_FROM_THE_API = ("Error from OpenAI", "OpenAI websocket")
_OVER_A_SIZE = re.compile(
    r"(?=.*(\d ?([kmg]i?b|bytes)\b|\b(file|request) (size|bytes|data)\b))"
    r"(?=.*\b(exceed|limit|maximum|at most|too (large|big|much)|larger than))",
    re.DOTALL,
)
_PATH = re.compile(r"\binput[\[.](\d+)\]?(?:\.(\w+)(?:[\[.](\d+))?)?")
_NUMBER = re.compile(r"(?<![\w.\[])(\d[\d,]*(?:\.\d+)?) ?([kmg]i?b)?")
_UNITS = {"k": 10**3, "m": 10**6, "g": 10**9}


@dataclass(frozen=True)
class Refusal:
    """Two are equal if they make the same complaint about the same place."""

    complaint: Complaint
    index: int | None  # of the input item that the error names
    part: int | None
    limit: int | None = field(compare=False)
    reason: str = field(compare=False)


def read_refusal(error: BaseException) -> Refusal | None:
    if not isinstance(error, APIError) and not str(error).startswith(_FROM_THE_API):
        return None  # a native tool's own failure, say
    # MeshAgent wraps the client's error, which knows the status, code and parameter.
    source = error if isinstance(error, APIError) else error.__context__
    message, detail, status = str(error).removeprefix("Error from OpenAI websocket: "), "", 400
    if isinstance(source, APIError):
        body = source.body if isinstance(source.body, dict) else {}
        message = str(body.get("message") or source.message)
        detail = f"{source.param} {source.code}"
        status = source.status_code if isinstance(source, APIStatusError) else 400
    if status not in (400, 413, 415, 422):
        return None

    reason = " ".join(shorten(message, 300).split())
    words = f"{message[:2000]} {detail}".lower()
    complaint = next((name for name, says in _COMPLAINTS.items() if re.search(says, words)), None)
    path = _PATH.search(words)
    vague = not path and complaint not in ("count", "length")
    if status == 413 or (vague and _OVER_A_SIZE.match(words)):
        complaint = "bytes"
    limit = _smallest_number(message[:2000].lower(), sized=complaint == "bytes")
    if complaint in ("count", "bytes") and not _UNRELATED.search(words):
        return Refusal(complaint, None, None, limit, reason)
    if path and path[2] == "output":
        part = int(path[3]) if path[3] else None
        return Refusal(complaint or "attachment", int(path[1]), part, limit, reason)
    if complaint is None or (path and path[2]) or _UNRELATED.search(words):
        return None
    return Refusal(complaint, None, None, limit, reason)


def is_tool_output(item: Any) -> bool:
    return (
        isinstance(item, dict) and item.get("type") == "function_call_output" and "output" in item
    )


def tool_name(messages: list[Any], call_id: str | None) -> str | None:
    calls = (item for item in reversed(messages) if isinstance(item, dict) and "name" in item)
    return next((call["name"] for call in calls if call.get("call_id") == call_id), None)


def _smallest_number(message: str, *, sized: bool) -> int | None:
    """A message that gives two numbers gives the limit and something over it."""
    numbers = [
        float(digits.replace(",", "")) * (_UNITS[unit[0]] if unit else 1)
        for digits, unit in _NUMBER.findall(message)
    ]
    plausible = [number for number in numbers if not sized or number > 1009]  # not a status code
    return int(min(*plausible, 1e15)) if plausible else None

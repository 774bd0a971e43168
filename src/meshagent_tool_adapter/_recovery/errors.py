"""Brings the ways in which servers report a failure into one form."""

import contextlib
import json
import re
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx
from meshagent.api import RoomException
from openai import APIError, APIStatusError

MAX_LISTED = 4  # errors in a list that are read

_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
_INNER_FIELDS = ("message", "msg", "error", "detail", "metadata", "raw")
_ERROR_STATUS = re.compile(r"[45]\d\d")
_FROM_THE_API = ("Error from OpenAI", "OpenAI websocket")
_PASSING = re.compile(r"rate.?limit|server.?error|internal|overload|time.?out|unavailable|capacity")
# In a stream, where there is no status to go by.
_PASSING_IN_A_STREAM = re.compile(r"slow|stream|unknown|api_error|busy|temporar|connect")
_ABOUT_THE_REQUEST = re.compile(r"invalid|exceed|length|token|too (long|large)|blocked|unsupported")
# Codes such as "bio_policy" and "misalignment_policy_violation".
_POLICY_CODE = re.compile(r"[._-]policy(?:[._-]violation)?$|safety[._-](?:stop|violation)")
# Codes such as "content_filter", "image_content_policy_violation" and Azure's inner
# "ResponsibleAIPolicyViolation". These refuse one input, and do not stop the work.
_FILTER_CODE = re.compile(r"content.?(?:filter|policy)|responsibleai|moderation|data.?inspection")


class BrokenStream(RoomException):
    """A response's stream ended before the response did."""

    def __init__(self, how: str) -> None:
        super().__init__(f"Error from OpenAI: {how}")


class ServerError(NamedTuple):
    status: int | None  # an error inside a stream may have none
    codes: str  # the error's codes and types, in lower case
    param: str
    message: str
    fields: dict[str, Any]  # all of them, from any depth

    @property
    def is_safety_stop(self) -> bool:
        """Whether the provider has stopped the work itself. OpenAI's guide forbids a retry."""
        codes = self.codes.split()
        return any(_POLICY_CODE.search(code) and not _FILTER_CODE.search(code) for code in codes)

    @property
    def has_filter_code(self) -> bool:
        """Whether its code is that of a content filter."""
        return bool(_FILTER_CODE.search(self.codes))

    @property
    def is_passing(self) -> bool:
        """Whether waiting may help."""
        status = self.status or HTTPStatus.OK
        if status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return True
        return bool(_PASSING.search(self.codes))

    @property
    def is_lasting(self) -> bool:
        """Whether the same request is sure to fail again. In a stream, neither may be known."""
        if self.is_passing:
            return False
        if self.status:
            return True
        code = " ".join(set(self.codes.split()) - {"error"})  # an event's own type
        if code:
            return not _PASSING_IN_A_STREAM.search(code)
        return bool(_ABOUT_THE_REQUEST.search(self.message.lower()))


def failure(body: Any) -> APIError:
    """Makes the error that the client would raise, from an event or a failed response."""
    message = _read(body, None).message or "The response failed."
    return APIError(message, httpx.Request("POST", "responses"), body=body)


def is_from_the_stream(error: httpx.TransportError) -> bool:
    """Whether the error is from the API's response, and not from a native tool's own request."""
    with contextlib.suppress(RuntimeError):  # the error has no request
        return error.request.url.path.endswith("/responses")
    return False


def read_error(error: BaseException) -> ServerError | None:
    """Reads an error that the API caused, and gives None for any other."""
    if not isinstance(error, APIError) and not str(error).startswith(_FROM_THE_API):
        return None  # a native tool's own failure, say
    # MeshAgent wraps the client's error, which knows the status, code and parameter.
    source = error if isinstance(error, APIError) else error.__cause__ or error.__context__
    if isinstance(source, APIStatusError):
        body = source.body
        with contextlib.suppress(Exception):
            body = source.response.json()  # the client keeps only its "error"
        return _read(body or source.message, source.status_code)
    if isinstance(source, APIError):
        return _read(source.body or source.message, None)
    return _read(str(error).removeprefix("Error from OpenAI websocket: "), None)


def _read(body: Any, status: int | None) -> ServerError:
    """Gathers all that a body says. A gateway wraps the error of the server behind it."""
    messages: list[str] = []
    codes: list[str] = []
    fields: dict[str, Any] = {}
    pending = [body]
    for value in pending:  # the list grows as inner errors are found
        if isinstance(value, list):
            pending += value[:MAX_LISTED]
        elif isinstance(value, str):
            before, brace, rest = value.partition("{")  # 'Provider said: {"error": ...}'
            try:
                pending.append(json.loads(brace + rest))
                messages.append(before)
            except (ValueError, RecursionError):
                messages.append(value)
        elif isinstance(value, dict):
            fields |= {name: field for name, field in value.items() if field is not None}
            pending += map(value.get, _INNER_FIELDS)
            codes += [str(value[name]).lower() for name in ("code", "type") if value.get(name)]
    message = " ".join(filter(None, messages))
    param = str(fields.get("param", ""))
    return ServerError(status or _status_in(fields), " ".join(codes), param, message, fields)


def _status_in(fields: dict[str, Any]) -> int | None:
    for name in ("status", "status_code", "code"):
        if _ERROR_STATUS.fullmatch(str(fields.get(name))):
            return int(fields[name])
    return None

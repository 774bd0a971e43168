"""Brings the ways in which servers report a failure into one form, and says whether it may pass.

A failure is passing, lasting, or neither. A passing one is never repaired. `refusals.py` decides
which of the others are sure enough to go without stock's retries. All patterns are for lower case.
"""

import contextlib
import json
import re
from http import HTTPStatus
from typing import Any, NamedTuple

import httpx
from meshagent.api import RoomException
from openai import APIConnectionError, APIError, APIStatusError

from .stated_limits import MESSAGE_TOO_BIG

MAX_LISTED = 4  # errors in a list that are read
MAX_WORDS = 4000  # characters of a message that are read

_BUSY = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.CONFLICT, HTTPStatus.TOO_MANY_REQUESTS)
_BLAME_THE_REQUEST = (400, 404, 413, 415, 422)
_BLAME_THE_ACCOUNT = (HTTPStatus.UNAUTHORIZED, HTTPStatus.PAYMENT_REQUIRED)
_INNER_FIELDS = ("message", "msg", "error", "detail", "metadata", "raw")
_ERROR_STATUS = re.compile(r"[45]\d\d")
_FROM_THE_API = "Error from OpenAI"
_FROM_THE_SOCKET = "OpenAI websocket"

RATE_LIMIT = re.compile(
    r"rate[ _-]?limit|too.many.requests|throttl|slow.down|resource.exhausted|concurren"
    r"|(\bper[ -]|\bthis |s/)(sec|second|min|minute|hour|day)\b|\b[rt]p[md]\b"
)
_PASSING_CODE = re.compile(
    r"server.?error|internal|overload|time.?out|unavail|capacity|connect|download"
)
_PASSING_WORDS = re.compile(
    r"overload|temporar|unavailable|timed? ?out|deadline|\bbusy|(at|over) capacity|high demand"
    r"|(internal|server|server had an) error|try again (later|shortly|in \d)"
)
# Codes such as "invalid_api_key", "insufficient_quota" and "project_spend_limit_exceeded". The
# word "quota" alone may be about a rate limit.
_ACCOUNT_CODE = re.compile(
    r"api.key|authentication|insufficient.quota|(spend|usage).limit|billing|credit"
)
_WRONG_KEY = re.compile(r"(invalid|incorrect) api.key")

# The sure signs of a lasting failure. "invalid" or "exceeded" alone may be about the server.
_CODE_BLAMES_THE_REQUEST = re.compile(
    r"(invalid|bad).?(request|prompt|input|file|value|type|arg|param|payload|union)"
    r"|image|unsupported|too.(long|large)|max.length|context.?(length|size|window)|too.many.tokens"
)
_INPUT = r"(input|prompt|image|file|conversation)s?"
# "token count of 140,000", "(length 7000)", "body"
_ITS_SIZE = r"( \(?(body|size|length|text|tokens?|count|of|[\d,.]+)\)?){0,5}"
_WORDS_BLAME_THE_REQUEST = re.compile(
    rf"\b(invalid|malformed|unsupported|bad|a valid) ['`]?(request|{_INPUT})\b"
    rf"|\b(request|{_INPUT}){_ITS_SIZE} (is |was |are )?"
    r"(too (long|large|big)|longer than|invalid|malformed|blocked|not valid)"
    rf"|\b(request size|{_INPUT}){_ITS_SIZE} exceed"
    r"|context[ _-]?(length|size|window)|maximum (input|prompt) length|range of input length"
)
# Codes such as "bio_policy" and "misalignment_policy_violation".
_POLICY_CODE = re.compile(r"[._-]policy(?:[._-]violation)?$|safety[._-](?:stop|violation)")
# Codes such as "content_filter", "image_content_policy_violation" and Azure's inner
# "ResponsibleAIPolicyViolation". A filter refuses one input, and does not stop the work.
_FILTER_CODE = re.compile(r"content.?(?:filter|policy)|responsibleai|moderation|data.?inspection")


class BrokenStream(RoomException):
    """A response's stream ended before the response did."""

    def __init__(self, how: str) -> None:
        super().__init__(f"Error from OpenAI: {how}")


class ServerError(NamedTuple):
    status: int | None  # An error inside a stream may have none.
    codes: str  # the error's codes and types, in lower case
    param: str
    message: str
    fields: dict[str, Any]  # the body's fields, from any depth

    @property
    def words(self) -> str:
        """The start of the message, in lower case."""
        return self.message[:MAX_WORDS].lower()

    @property
    def is_safety_stop(self) -> bool:
        """Whether the provider has stopped the work itself. OpenAI's guide forbids a retry."""
        codes = self.codes.split()
        return any(_POLICY_CODE.search(code) and not _FILTER_CODE.search(code) for code in codes)

    @property
    def is_final(self) -> bool:
        """Whether it is a safety stop, a wrong key or a spent quota. No pause or repair helps."""
        if self.is_safety_stop or self.status in _BLAME_THE_ACCOUNT:
            return True
        return bool(_ACCOUNT_CODE.search(self.codes) or _WRONG_KEY.search(self.words))

    @property
    def has_filter_code(self) -> bool:
        """Whether its code is that of a content filter."""
        return bool(_FILTER_CODE.search(self.codes))

    @property
    def is_passing(self) -> bool:
        """Whether something says that a later request will succeed."""
        status = self.status or HTTPStatus.OK
        if status in _BUSY or status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return True
        if RATE_LIMIT.search(self.codes) or _PASSING_CODE.search(self.codes):
            return True
        return self.status is None and self._sounds_passing

    @property
    def is_lasting(self) -> bool:
        """Whether the same request is sure to fail again."""
        if self.is_passing or self._sounds_passing:
            return False
        return self.status in _BLAME_THE_REQUEST or self.blames_the_request

    @property
    def blames_the_request(self) -> bool:
        """Whether its code or its words say that something is wrong with the request."""
        if self.has_filter_code or _CODE_BLAMES_THE_REQUEST.search(self.codes):
            return True
        return bool(_WORDS_BLAME_THE_REQUEST.search(self.words))

    @property
    def _sounds_passing(self) -> bool:
        """Whether its words are those of a passing fault. A rate limit wins over all others."""
        words = self.words
        if RATE_LIMIT.search(words):
            return True
        return bool(_PASSING_WORDS.search(words)) and not _WORDS_BLAME_THE_REQUEST.search(words)


def failure(body: Any) -> APIError:
    """Makes the error that the client would raise, from an event or a failed response."""
    message = _read(body, None).message or "The response failed."
    return APIError(message, httpx.Request("POST", "responses"), body=body)


def is_from_the_stream(error: httpx.TransportError) -> bool:
    """Whether the error is from the API's response, and not from a native tool's own request."""
    with contextlib.suppress(RuntimeError):  # The error has no request.
        return error.request.url.path.endswith("/responses")
    return False


def read_error(error: BaseException) -> ServerError | None:
    """Reads an error that the API caused, and gives None for any other."""
    if isinstance(error, BrokenStream) or str(error).startswith(_FROM_THE_SOCKET):
        return _of_the_connection(error)
    if not isinstance(error, APIError) and not str(error).startswith(_FROM_THE_API):
        return None  # A native tool's own failure ends up here too.
    # MeshAgent wraps the client's error, which knows the status, code and parameter.
    source = error if isinstance(error, APIError) else error.__cause__ or error.__context__
    if isinstance(source, APIConnectionError):
        return _of_the_connection(source)
    if isinstance(source, APIStatusError):
        body = source.body
        with contextlib.suppress(Exception):
            body = source.response.json()  # The client keeps only its "error".
        return _read(body or source.message, source.status_code)
    if isinstance(source, APIError):
        return _read(source.body or source.message, None)
    return _read(str(error), None)


def _of_the_connection(error: BaseException) -> ServerError:
    """Reads a connection's failure. It passes, unless the server hung up on a large message."""
    is_too_big = f"close_code={MESSAGE_TOO_BIG}" in str(error)
    status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE if is_too_big else HTTPStatus.SERVICE_UNAVAILABLE
    return _read(str(error), status)


def _read(body: Any, status: int | None) -> ServerError:
    """Gathers all that a body says. A gateway wraps the error of the server behind it."""
    messages: list[str] = []
    codes: list[str] = []
    fields: dict[str, Any] = {}
    pending = [body]
    for value in pending:  # The list grows as inner errors are found.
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

"""Reads an API error: could a tool output have caused it, and if so, which?

The status, the code and the parameter decide where they can, and the words come last.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

from openai import APIStatusError

from .._core.log import shorten
from .errors import ServerError, read_error

type Complaint = Literal[
    "window",
    "count",
    "bytes",
    "length",
    "image",
    "file",
    "attachment",
    "strings",
    "pdf only",
    "filter",
    "unknown",
]

_REFUSED = (None, 400, 413, 415, 422)
_UNRELATED = re.compile(
    r"rate.limit|per min|\btpm\b|quota|api.key|credits|invalid schema|\btools[\[.]\d|tool_choice"
    r"|(unknown|unsupported|required) parameter|server (had|error)|try again (later|in)"
    r"|\b(image|file)[ _-](generation|search)(?!#)"
)
# With these too, changing a tool's output cannot help.
_NOT_THE_OUTPUTS = re.compile(
    r"(invalid|unsupported) (value|type)(?: for|:) '(?!input)|no tool (output|call) found"
    r"|model\b.{0,60}(not.found|not exist)|residency|authenticat|permission|billing"
    r"|previous.response|failed to deserialize"
)
# "Your prompt was flagged as potentially violating our usage policy."
_FILTER = re.compile(
    r"content[ _-](filter|moderation|(management |safety )?polic)|usage polic|safety system"
    r"|for safety reasons|requires moderation"
)
_WINDOW_CODE = re.compile(r"context.?(length|size|window)|prompt.too.long|too.many.tokens")
_WINDOW = re.compile(
    r"context[ _-]?(length|size|window|limit).{0,120}(exceed|too (long|large|small)|however|reduce)"
    r"|(exceed|longer than).{0,60}"
    r"(context|model('s)? length|max_model_len|number of tokens|token limit)"
    r"|(prompt|input|conversation) (is )?too long|maximum (context|prompt) length",
    re.DOTALL,
)
_STRINGS = re.compile(
    r"output of tool call should be|invalid type for 'input'|unmarshal array.{0,80}output"
    r"|output\W.{0,40}(expected|must be|should be) (a |of type )?(valid )?string(?! with)"
    r"|tool (message |result |output )?(content|output|result)s? must be (a )?string"
)
# These are followed by a word for the kind of part.
_NOT_TAKEN = (
    r"(not|n't|no endpoints found that) (currently )?(support|accept|allow)s? (the )?['\"`]?{0}"
    r"(?![ _]?(format|type|size|dimension|with|of|larger|over|above|generation|search))"
    r"|{0}(s are|[ _](input|content|part|upload|attachment|url)s?['\"`]? (is|are)) (not|only) "
    r"(currently |yet )?(supported|allowed|enabled)"
    r"|(unsupported|unknown|invalid) (\w+ ){{0,3}}(type|variant|value):? ['\"`]?"
    r"{0}(_url)?(?![/\w ])"
    r"|not an? {0}[ -](\w+ )?model"
)
_KINDS: dict[Complaint, str] = {
    "image": r"(input_image|image|vision)",
    "file": r"(input_file|file|pdf|document)",
    "attachment": r"multi-?modal",
}
_PDF_ONLY = re.compile(r"supported format: \.pdf but|only pdf|only support(s|ed)?( \w+)? pdf")
_COUNT = re.compile(
    r"(too many|number of|at most \d+|more than \d+|up to \d+|(maximum|limit) of \d+|only \d+) "
    r"(input )?(image|file)s?\b(?! (bytes|tokens|size))|\b(image|file) count\b"
)
_TOO_LARGE = re.compile(r"exceed|limit|maximum|at most|too (large|big|much|many)|larger than")
_IN_ALL = re.compile(
    r"\b(total|combined|payload|entity|body|request size|(file|image)s|too many \w* ?bytes)\b"
    r"|content size limit|request (is )?too large|request exceeded"
)
_LENGTH = re.compile(r"\b(string|output|result)( is)? too (long|large)|string.above.max.length")
_USERS_URL = re.compile(r"(while|to|error) download|downloading")
_PATH = re.compile(r"\binput[\[.](\d+)\]?(?:\.(\w+)(?:[\[.](\d+)\]?(?:\.(\w+))?)?)?")

_NUMBER = r"(?<![\w.\[/-])(\d{1,3}(?:,\d{3})+|\d{1,15})(?![\w/-]|\.\d)"
_LIMITS = re.compile(
    rf"(?:\b(?:max\w*|limit|at most|up to|more than|only|exceeds?|context \w+)\b"
    rf"(?:(?!\. )[^;]){{0,60}}?|[><]=? ?){_NUMBER}|{_NUMBER}(?: \w+)? (?:max|limit|allowed)"
)
_TOKENS = re.compile(
    rf"{_NUMBER}(?= (?:\w+ )?tokens)|(?:length|got|requested|count|given|tokens)[ =:(]+{_NUMBER}"
)
_FOR_THE_ANSWER = re.compile(
    rf"{_NUMBER} (?:output tokens|(?:tokens )?(?:in|for) the (?:output|completion))"
)
_SIZE = re.compile(r"(?<![\w.])(\d[\d,]{0,18}(?:\.\d+)?) ?([kmg]i?b|bytes)\b")
_UNITS = {"b": 1, "k": 10**3, "m": 10**6, "g": 10**9}


@dataclass(frozen=True)
class Refusal:
    """Two are equal if they make the same complaint about the same place."""

    complaint: Complaint
    index: int | None = None  # of the input item that the error names
    part: int | None = None
    is_general: bool = False  # against a kind of part, and not against one image or file
    limit: int | None = field(default=None, compare=False)  # in tokens, parts, bytes or characters
    sent: int | None = field(default=None, compare=False)  # as the server counted it
    reason: str = field(default="", compare=False)


def read_refusal(error: BaseException) -> Refusal | None:
    failure = read_error(error)
    if failure is None or failure.is_safety_stop:
        return None
    words = failure.message[:4000].lower()
    path = _PATH.search(failure.param) or _PATH.search(words)
    complaint, is_general = _complaint(failure, words, path)
    if complaint is None:
        return None
    limit, sent = _numbers(complaint, failure, words)
    index = part = None
    if path and path[2] == "output" and complaint not in ("window", "count", "bytes"):
        index, part = int(path[1]), int(path[3]) if path[3] else None
    reason = " ".join(shorten(failure.message, 300).split())
    return Refusal(complaint, index, part, is_general, limit, sent, reason)


def read_unexplained(error: BaseException) -> Refusal | None:
    """For a refusal whose cause cannot be read, and which a tool's output may have caused."""
    failure = read_error(error)
    if failure is None or failure.is_safety_stop:
        return None
    if failure.status not in _REFUSED or not failure.is_lasting:
        return None
    words = failure.message[:4000].lower()
    said = f"{words} {failure.codes} {failure.param}"
    if any(pattern.search(said) for pattern in (_UNRELATED, _NOT_THE_OUTPUTS, _USERS_URL)):
        return None
    if _is_elsewhere(failure, _PATH.search(failure.param) or _PATH.search(words)):
        return None
    return Refusal("unknown", reason=" ".join(shorten(failure.message, 300).split()))


def will_recur(error: Exception) -> bool:
    """Whether waiting and sending the same request again is pointless, or forbidden."""
    failure = read_error(error)
    if failure is None:
        return False
    if failure.is_safety_stop or read_refusal(error) is not None:
        return True
    if isinstance(error, APIStatusError):  # stock goes by the status
        return False
    # These concern the websocket, which stock opens anew for its next try.
    return failure.is_lasting and not re.search("previous_response|connection", failure.codes)


def _is_elsewhere(failure: ServerError, path: re.Match[str] | None) -> bool:
    """Whether it names a part of the request that is no tool's output."""
    if path:
        return path[2] not in (None, "output")
    return failure.param not in ("", "input", "messages", "prompt", "url", "image")


def _complaint(
    failure: ServerError, words: str, path: re.Match[str] | None
) -> tuple[Complaint | None, bool]:
    in_output = bool(path and path[2] == "output")
    kinds = (kind for kind, name in _KINDS.items() if re.search(_NOT_TAKEN.format(name), words))
    not_taken = next(kinds, None)
    unrelated = not in_output and _UNRELATED.search(f"{words} {failure.codes} {failure.param}")
    is_full = _WINDOW_CODE.search(failure.codes) or (_WINDOW.search(words) and not unrelated)
    if failure.status not in _REFUSED or failure.is_passing:
        # llama.cpp says these two with a 500, and OpenRouter the second with a 404.
        if failure.status in (404, 500, None) and not unrelated:
            return "window" if is_full else not_taken, True
        return None, False
    if failure.has_filter_code or _FILTER.search(words):
        return "filter", False
    if is_full:
        return "window", True
    if unrelated or (_is_elsewhere(failure, path) and not _COUNT.search(words)):
        return None, False
    if _STRINGS.search(words):
        return "strings", True
    if _PDF_ONLY.search(words):
        return "pdf only", True
    if _COUNT.search(words):
        return "count", True
    if not_taken:
        return not_taken, True
    too_large = not path and _TOO_LARGE.search(words) and _IN_ALL.search(words)
    sized = _SIZE.search(words) or not re.search(r"pixel|patch|dimension|page", words)
    if failure.status == 413 or "close_code=1009" in words or (too_large and sized):
        return "bytes", True
    named = f"{path[4] if path else ''} {words} {failure.codes}"
    if _LENGTH.search(named) and not re.search(r"image|file", named):
        return "length", True
    if not in_output and _USERS_URL.search(words):  # tool outputs hold no URL to download
        return None, False
    if kind := re.search(r"(?<![a-z])(?:(image)|file|pdf)(?:s|name)?(?![a-z])", named):
        return "image" if kind[1] else "file", False
    return "attachment" if in_output or re.search(r"tool.result", words) else None, False


def _numbers(
    complaint: Complaint, failure: ServerError, words: str
) -> tuple[int | None, int | None]:
    """The limit, and how much was sent."""
    limits = _found(_LIMITS, words)
    if complaint == "window":
        limit, sent = failure.fields.get("n_ctx"), failure.fields.get("n_prompt_tokens")
        if not (isinstance(limit, int) and isinstance(sent, int)):
            limit = min((number for number in limits if number >= 128), default=0)
            sent = max([0, *limits, *_found(_TOKENS, words)])
            answer = max(_found(_FOR_THE_ANSWER, words), default=0)
            limit, sent = limit - answer, sent - answer
        # "At least N tokens" is where the server stopped counting.
        return (limit, sent) if 0 < limit < sent and "at least" not in words else (None, None)
    if complaint == "count":
        return min(limits, default=None), None
    if complaint == "length" or _LENGTH.search(words):
        return min((number for number in limits if number >= 64), default=None), None
    sizes = [int(float(n.replace(",", "")) * _UNITS[unit[0]]) for n, unit in _SIZE.findall(words)]
    sizes = sorted(sizes or (number for number in limits if number > 1009 and complaint == "bytes"))
    return (sizes[0], sizes[-1] if sizes[-1] > sizes[0] else None) if sizes else (None, None)


def _found(pattern: re.Pattern[str], words: str) -> list[int]:
    return [int(found[found.lastindex or 0].replace(",", "")) for found in pattern.finditer(words)]

"""Reads an API error: could a tool output have caused it, and if so, which?

The status, the code and the parameter decide where they can, and the words come last. All patterns
are for lower case. `_complaint` asks its questions from the surest to the least sure, so their
order matters.
"""

import re
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Any, Literal, NamedTuple

from openai.types.responses.response_create_params import ResponseCreateParamsBase

from .._conversation.history import FILES, IMAGES, MEDIA, tool_parts
from .._core.log import shorten
from . import stated_limits
from .errors import RATE_LIMIT, ServerError, read_error
from .limits import with_control_tokens
from .stated_limits import Numbers

type Complaint = Literal[
    "window",  # The context window is full.
    "count",  # too many images or files
    "bytes",  # the request, or its attachments together, are too large
    "length",  # One text is too long.
    "image",
    "file",
    "attachment",  # an image or a file
    "strings",  # An output must be a string, and not a list of parts.
    "pdf only",
    "filter",  # a content filter refused it
    "unknown",
]

MAX_REASON = 300  # characters of a message that are repeated to the model and in the log

# A status of None is that of an error inside a stream.
_REFUSED = (None, 400, 413, 415, 422)
# llama.cpp gives a 500 for a full window or a refused image. OpenRouter gives a 404 for the image.
_REFUSED_BY_SOME = (None, 404, 500)
_ABOUT_THE_WHOLE_REQUEST = ("window", "count", "bytes")
# Words such as "exceeded" and "limit" give these complaints, and passing faults have them too.
_EASILY_MISREAD = ("window", "bytes")
_PARTS: dict[str, tuple[str, ...]] = {"image": IMAGES, "file": FILES, "pdf only": FILES}
# Azure calls the input "prompt". A gateway may name a field of the API that is behind it.
_OTHER_FIELDS = frozenset(ResponseCreateParamsBase.__annotations__) - {"input", "prompt"}

# "Rate limit reached for tokens per min", "Invalid schema for function", "Unknown parameter",
# "The encrypted content for item rs_1 could not be verified", "Duplicate item found with id"
_UNRELATED = re.compile(
    rf"{RATE_LIMIT.pattern}|quota|api.key|credits|invalid schema|\btools[\[.]\d|tool_choice"
    r"|(unknown|unsupported|required) parameter|server (had|error)"
    r"|\b(image|file)[ _-](generation|search)(?!#)"
    r"|encrypted.content|duplicate.(item|id)|\bitem.(with.)?id|\bitem '\w+_"
)
_TRY_LATER = re.compile(r"try again (later|in \d)")
# With these too, changing a tool's output cannot help: "The model `x` does not exist".
_NOT_THE_OUTPUTS = re.compile(
    r"(invalid|unsupported) (value|type)(?: for|:) '(?!input)|no tool (output|call) found"
    r"|model\b.{0,60}(not.found|not exist)|residency|authenticat|permission|billing"
    r"|failed to deserialize"
)
# "Your prompt was flagged as potentially violating our usage policy."
_FILTER = re.compile(
    r"content[ _-](filter|moderation|(management |safety )?polic)|usage polic|safety system"
    r"|for safety reasons|requires moderation"
)
_WINDOW_CODE = re.compile(r"context.?(length|size|window)|prompt.too.long|too.many.tokens")
# "Your input exceeds the context window of this model", "prompt is too long"
_WINDOW = re.compile(
    r"context[ _-]?(length|size|window|limit).{0,120}(exceed|too (long|large|small)|however|reduce)"
    r"|(exceed|longer than).{0,60}"
    r"(context(?! (deadline|cancel))|model('s)? length|max_model_len|number of tokens|token limit)"
    r"|(prompt|input|conversation) (is )?too long|maximum (context|prompt) length"
    r"|(prompt|input) (length|token).{0,30}exceed|range of input length",
    re.DOTALL,
)
# llama.cpp says this also when another chat has filled the cache that they share.
_SHARED_CACHE = "context size has been exceeded"
# "Invalid type for 'input[2].output': expected a string, but got an array."
_STRINGS = re.compile(
    r"output of tool call should be|invalid type for 'input'|unmarshal array.{0,80}output"
    r"|output\W.{0,40}(expected|must be|should be) (a |of type )?(valid )?string(?! with)"
    r"|tool (message |result |output )?(content|output|result)s? must be (a )?string"
)
# With a word for the kind of part in the place of {0}: "No endpoints found that support image
# input", "Unsupported content part type: 'input_file'", "tiny-3b is not a multimodal model".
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
# "Exceeded maximum number of images (20) allowed.", "At most 4 image(s) may be provided"
_COUNT = re.compile(
    r"(too many|number of|at most \d+|more than \d+|up to \d+|(maximum|limit) of \d+|only \d+) "
    r"(input )?(image|file)s?\b(?! (bytes|tokens|size))|\b(image|file) count\b"
)
# Both are in "Total image size is 21.5MB, which exceeds the limit of 20MB."
_TOO_LARGE = re.compile(r"exceed|limit|maximum|at most|too (large|big|much|many)|larger than")
_IN_ALL = re.compile(
    r"\b(total|combined|payload|entity|body|request size|(file|image)s|too many \w* ?bytes)\b"
    r"|content size limit|request (is )?too large|request exceeded"
)
_NOT_IN_BYTES = re.compile(r"pixel|patch|dimension|page")
_LENGTH = re.compile(r"\b(string|output|result)( is)? too (long|large)|string.above.max.length")
_USERS_URL = re.compile(r"(while|to|error) download|downloading")
_ATTACHMENT = re.compile(r"(?<![a-z])(?:(?P<image>image)|file|pdf)(?:s|name)?(?![a-z])")
_TOOL_RESULT = re.compile(r"tool.result")
# "input[2].output[0].file_data", "input.2.output"
_PATH = re.compile(
    r"\binput[\[.](?P<item>\d+)\]?(?:\.(?P<field>\w+)(?:[\[.](?P<part>\d+)\]?(?:\.(?P<key>\w+))?)?)?"
)


@dataclass(frozen=True)
class Refusal:
    """Two are equal if they make the same complaint about the same place, with the same count."""

    complaint: Complaint
    index: int | None = None  # the index of the input item that the error names
    part: int | None = None
    is_general: bool = False  # True if it refuses a kind of part, and not one image or file.
    # The unit is tokens, parts, bytes or characters.
    limit: int | None = field(default=None, compare=False)
    sent: int | None = None  # how much was sent, as the server counted it
    reason: str = field(default="", compare=False)
    kinds: tuple[str, ...] = field(default=MEDIA, compare=False)  # the types of part that it means


class _Finding(NamedTuple):
    complaint: Complaint
    is_general: bool


class _ErrorWords:
    """What an error says, in the forms that the patterns read."""

    def __init__(self, failure: ServerError) -> None:
        self.failure = failure
        self.words = failure.words
        self.everything = f"{self.words} {failure.codes} {failure.param}"
        self.path = _PATH.search(failure.param) or _PATH.search(self.words)
        self.names_an_output = self.path is not None and self.path["field"] == "output"
        self.reason = " ".join(shorten(failure.message, MAX_REASON).split())

    @property
    def is_elsewhere(self) -> bool:
        """Whether it names a part of the request that is no tool's output."""
        if self.path:
            return self.path["field"] not in (None, "output")
        return re.split(r"[\[.]", self.failure.param)[0] in _OTHER_FIELDS


def read_refusal(error: BaseException) -> Refusal | None:
    """Reads an error that says what is wrong with the input, and gives None for any other."""
    failure = read_error(error)
    if failure is None or failure.is_final:
        return None
    said = _ErrorWords(failure)
    never_admitted = stated_limits.of_a_rate_limit(said.words)
    if never_admitted.sent:
        return Refusal("window", None, None, True, *never_admitted, said.reason)
    found = _complaint(said)
    if found is None:
        return None
    index = part = None
    if said.path and said.names_an_output and found.complaint not in _ABOUT_THE_WHOLE_REQUEST:
        index = int(said.path["item"])
        part = int(said.path["part"]) if said.path["part"] else None
    limit, sent = _numbers(found.complaint, said)
    kinds = _kinds_meant(found.complaint, said.words)
    return Refusal(found.complaint, index, part, found.is_general, limit, sent, said.reason, kinds)


def _read_unexplained(error: BaseException) -> Refusal | None:
    """Reads a refusal whose cause is not stated, if a tool's output may have caused it."""
    failure = read_error(error)
    if failure is None or failure.is_final or failure.status not in _REFUSED or failure.is_passing:
        return None
    said = _ErrorWords(failure)
    other_causes = (_UNRELATED, _TRY_LATER, _NOT_THE_OUTPUTS, _USERS_URL)
    if said.is_elsewhere or any(pattern.search(said.everything) for pattern in other_causes):
        return None
    return Refusal("unknown", reason=said.reason)


def will_recur(error: Exception, messages: list[Any]) -> bool:
    """Whether to go without stock's retries, which are surely pointless or are forbidden."""
    failure = read_error(error)
    if failure is None:
        return False
    if failure.is_final:
        return True
    refusal = read_refusal(error)
    if refusal is None:
        return "invalid_prompt" in failure.codes and bool(with_control_tokens(messages))
    if _SHARED_CACHE in failure.words:
        return False
    is_sure = failure.is_lasting or failure.blames_the_request
    if refusal.complaint in _EASILY_MISREAD:
        return is_sure or refusal.sent is not None
    if refusal.is_general or refusal.complaint == "filter":
        return True
    # A passing fault may speak of a file too, so the outputs must hold one.
    return is_sure and (refusal.index is not None or bool(tool_parts(messages, refusal.kinds)))


def may_be_a_lost_chain(error: Exception) -> bool:
    """Whether a request that built on an earlier response may pass if it is sent in full.

    Servers report a lost chain in too many words, so only a few refusals are ruled out.
    """
    failure = read_error(error)
    if failure is None or failure.is_safety_stop or failure.is_passing:
        return False
    refusal = read_refusal(error)
    return refusal is None or refusal.complaint not in (*_ABOUT_THE_WHOLE_REQUEST, "filter")


def read_any_refusal(error: BaseException) -> Refusal | None:
    """Reads an error that a repair may cure, whether or not it states its cause."""
    return read_refusal(error) or _read_unexplained(error)


def _complaint(said: _ErrorWords) -> _Finding | None:
    """Decides what the server objects to, if it is something that a repair can change."""
    failure, words = said.failure, said.words
    is_unrelated = not said.names_an_output and _UNRELATED.search(said.everything)
    is_full = _WINDOW_CODE.search(failure.codes) or (_WINDOW.search(words) and not is_unrelated)
    if not is_full and not said.names_an_output and _TRY_LATER.search(words):
        return None

    if failure.status not in _REFUSED or failure.is_passing:
        if failure.status not in _REFUSED_BY_SOME or is_unrelated:
            return None
        complaint = "window" if is_full else _kind_not_taken(words)
        return _Finding(complaint, is_general=True) if complaint else None
    if failure.has_filter_code or _FILTER.search(words):
        return _Finding("filter", is_general=False)
    if is_full:
        return _Finding("window", is_general=True)
    # A count may name a user's image, although a tool's images made it one too many.
    if is_unrelated or (said.is_elsewhere and not _COUNT.search(words)):
        return None

    complaint = _rule_broken(said)
    if complaint:
        return _Finding(complaint, is_general=True)
    complaint = _part_refused(said)
    return _Finding(complaint, is_general=False) if complaint else None


def _rule_broken(said: _ErrorWords) -> Complaint | None:
    """Finds a rule of the server's that holds for every request."""
    words = said.words
    if _STRINGS.search(words):
        return "strings"
    if _PDF_ONLY.search(words):
        return "pdf only"
    if _COUNT.search(words):
        return "count"
    not_taken = _kind_not_taken(words)
    if not_taken:
        return not_taken
    if _is_too_large_in_all(said):
        return "bytes"
    named = _names_in(said)
    if _LENGTH.search(named) and "image" not in named and "file" not in named:
        return "length"
    return None


def _part_refused(said: _ErrorWords) -> Complaint | None:
    """Finds the kind of the one attachment that the server could not use."""
    if not said.names_an_output and _USERS_URL.search(said.words):
        return None  # Tool outputs hold no URL to download.
    kind = _ATTACHMENT.search(_names_in(said))
    if kind:
        return "image" if kind["image"] else "file"
    if said.names_an_output or _TOOL_RESULT.search(said.words):
        return "attachment"
    return None


def _kind_not_taken(words: str) -> Complaint | None:
    for kind, name in _KINDS.items():
        if re.search(_NOT_TAKEN.format(name), words):
            return kind
    return None


def _is_too_large_in_all(said: _ErrorWords) -> bool:
    words = said.words
    if said.failure.status == HTTPStatus.REQUEST_ENTITY_TOO_LARGE:
        return True
    if said.path or not (_TOO_LARGE.search(words) and _IN_ALL.search(words)):
        return False
    return bool(stated_limits.SIZE.search(words) or not _NOT_IN_BYTES.search(words))


def _names_in(said: _ErrorWords) -> str:
    """Joins all that may name a kind of part: a path's last key, the words and the codes."""
    key = said.path["key"] if said.path else ""
    return f"{key} {said.words} {said.failure.codes}"


def _kinds_meant(complaint: Complaint, words: str) -> tuple[str, ...]:
    """Gives the types of part that a complaint is about."""
    count = _COUNT.search(words)
    if complaint == "count" and count:
        return IMAGES if "image" in count[0] else FILES
    if complaint == "bytes":
        named = [_PARTS[noun] for noun in ("image", "file") if noun in words]
        return named[0] if len(named) == 1 else MEDIA
    return _PARTS.get(complaint, MEDIA)


def _numbers(complaint: Complaint, said: _ErrorWords) -> Numbers:
    if complaint == "window":
        return stated_limits.of_tokens(said.words, said.failure.fields)
    if complaint == "count":
        return stated_limits.of_parts(said.words)
    if complaint == "length" or _LENGTH.search(said.words):
        return stated_limits.of_characters(said.words)
    return stated_limits.of_bytes(said.words, is_about_bytes=complaint == "bytes")

"""Calls a host's hooks.

Their signatures have no room for the call in hand, so a hook's default learns of it from a context
variable. A task copies that variable, so its value is switched off when the hook returns.
"""

from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from meshagent.api.messaging import Content

from .._base import workers
from .._base.logger import logger
from .._base.wire import WITHHELD
from .._json.write import Serialized, write_async
from .._redaction.redactor import Redactor
from ..chunks import JsonChunk
from .conversion import Conversion, conversion_for_host

if TYPE_CHECKING:
    from ..adapter import OpenAIResponsesToolResponseAdapter as Adapter


type Phase = Literal["formatting", "cutting", "summarizing", "other"]


@dataclass
class Scope:
    """What a hook's default needs to know while the hook runs."""

    conversion: Conversion
    phase: Phase = "other"
    chunk: Content | None = None  # the chunk that the hook was given, which is redacted already
    cut: Callable[[str], str] | None = None  # what `truncate` does to a text while cutting
    serialized: Serialized | None = None  # what the default `format_json` wrote
    is_open: bool = False  # The hook is running.

    def __enter__(self) -> None:
        self.is_open = True
        self._token = _scope.set(self)

    def __exit__(self, *_: object) -> None:
        self.is_open = False
        _scope.reset(self._token)


_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)


def current_tool_call() -> Any:
    """Inside a hook, gives the tool call whose result is being converted; None elsewhere."""
    scope = _scope.get()
    return scope.conversion.tool_call if scope and scope.is_open else None


def current_call_failed() -> bool:
    """Inside `summarize` or `log_call`, says whether the tool call failed; False outside a hook."""
    scope = _scope.get()
    return scope is not None and scope.is_open and scope.conversion.has_failed


def scope_of(adapter: "Adapter") -> Scope:
    """Gives the scope of this adapter's running hook, or a new one if the host has called it."""
    scope = _scope.get()
    if scope and scope.is_open and scope.conversion.adapter is adapter:
        return scope
    return Scope(conversion_for_host(adapter))


async def run(scope: Scope, hook: Callable[..., Any], **arguments: Any) -> Any:
    """Runs a hook in its scope. It may be written with or without `async`."""
    with scope:
        value = hook(**arguments)
        return await value if hasattr(value, "__await__") else value


async def redact(conversion: Conversion, chunk: Content, *, for_model: bool = True) -> Content:
    """Passes a chunk through `secret_keys` and `redact`, and notes the placeholders."""
    # What is read back was redacted when new, and a second pass could corrupt a part of it.
    if not conversion.options.is_hiding or conversion.is_read_back:
        return chunk
    redactor = Redactor(conversion.keys, conversion.adapter.redact)
    text = await write_async(chunk.json) if isinstance(chunk, JsonChunk) else None

    def work() -> tuple[Content, set[str]]:
        redacted = redactor.in_chunk(chunk, text)
        return redacted, redactor.placeholders() if conversion.turn and for_model else set()

    length = len(text or str(getattr(chunk, "text", None) or getattr(chunk, "url", "")))
    with Scope(conversion):
        redacted, placeholders = await workers.by_size(length, work)
    conversion.guard(placeholders)
    conversion.is_untouched &= not redactor.has_replaced
    return redacted


def redact_value(conversion: Conversion, value: Any) -> Any:
    """Redacts a value that the model does not get. If a hook raises, nothing of it is left."""
    redactor = Redactor(conversion.keys, conversion.adapter.redact)
    try:
        with Scope(conversion):
            if isinstance(value, str):
                return redactor.in_text(value)
            return getattr(redactor.in_chunk(JsonChunk(json=value)), "json", None)
    except Exception as error:
        error.__context__ = None  # The context may be the exception that was to be redacted.
        logger.exception("redact failed on an event or an exception")
        return WITHHELD

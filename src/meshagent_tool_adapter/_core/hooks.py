"""The only caller of a host's overrides.

The hooks' released signatures force four oddities:

- They have no room for the call in hand, so a hook learns of it from a context variable. A task
  copies that variable, so its value is switched off when the hook returns.
- `to_plain_text` has two modes. A host that calls it gets a summary. Called from here, it gives
  one chunk's whole text, so that an override reaches all that the model gets.
- An override may call `truncate` itself, and hand our own notice back with the text.
- JSON is shrunk before it is written only if no override wants to see it whole.
"""

import contextlib
import inspect
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from meshagent.api import RoomClient
from meshagent.api.messaging import Content

from .._base import workers
from .._base.model import Budget, logger
from .._secrets.keys import SecretKeys
from ..chunks import FileChunk, RawOutputsChunk, TextChunk
from .model import Call, Text
from .redact import Redactor, size_of
from .unpack import as_text


@dataclass
class Scope:
    """What a hook's default needs to know while the hook runs."""

    call: Call
    budget: Budget | None = None  # what `truncate` cuts to; None while a text is wanted whole
    is_formatting: bool = False
    offered: Text | None = None  # what `truncate` was given, and the default cut of it
    default: Text | None = None
    has_cut: bool = False  # the default `truncate` has shortened something
    is_open: bool = True  # the hook has not returned


# `_inside` sets this for one call of a hook, and resets it when the hook returns.
_scope: ContextVar[Scope | None] = ContextVar("scope", default=None)
# The adapter's own methods, by name. They are noted once, when its class is made.
_defaults: dict[str, Any] = {}


def holds_the_defaults[T: type](cls: T) -> T:
    """Notes a class's methods, so that a subclass's or a patch's can be told from them."""
    _defaults.update(vars(cls))
    return cls


@contextlib.contextmanager
def _inside(scope: Scope) -> Iterator[None]:
    token = _scope.set(scope)
    try:
        yield
    finally:
        scope.is_open = False
        _scope.reset(token)


def current_tool_call() -> Any:
    """Inside a hook, gives the tool call whose result is being converted; None elsewhere."""
    scope = _scope.get()
    return scope.call.tool_call if scope and scope.is_open else None


def scope_of(adapter: object) -> Scope | None:
    """Gives the scope if this adapter's hook is running. Another one keeps its own options."""
    scope = _scope.get()
    return scope if scope and scope.is_open and scope.call.adapter is adapter else None


def is_formatting(adapter: object) -> bool:
    scope = scope_of(adapter)
    return scope is not None and scope.is_formatting


def is_overridden(call: Call, hook: str) -> bool:
    return getattr(getattr(call.adapter, hook), "__func__", None) is not _defaults[hook]


def want_summary(call: Call) -> bool:
    """Whether an override would see a summary, even with no room to log it to."""
    return any(is_overridden(call, name) for name in ("summarize", "log_call", "to_plain_text"))


def want_whole_json(call: Call) -> bool:
    """Whether an override would see a JSON value's whole text."""
    return any(is_overridden(call, hook) for hook in ("format_json", "to_plain_text", "truncate"))


async def redact(call: Call, chunk: Content) -> Content:
    """Passes a chunk through `secret_keys` and `redact`."""
    if call.is_read_back:  # it was redacted when new, and a second pass could corrupt a part of it
        return chunk
    keys = call.adapter._keys_to_hide
    if not keys and not is_overridden(call, "redact"):
        return chunk

    def hide(text: str) -> str:
        hidden = call.adapter.redact(text=text)
        if not isinstance(hidden, str):
            raise TypeError("redact must return a string, and cannot be async")
        return hidden

    redactor = Redactor(SecretKeys(keys) if keys else None, hide)
    with _inside(Scope(call, call.options.budget)):
        return await workers.by_size(size_of(chunk), redactor.in_chunk, chunk)


async def format_chunk(scope: Scope, chunk: Content) -> str:
    """Gives one chunk's whole text, through `to_plain_text` and the chunk's formatter."""
    adapter = scope.call.adapter
    method = adapter.to_plain_text
    if not scope.call.for_model:  # the host's own call has been through its override already
        method = _defaults["to_plain_text"].__get__(adapter)
    return await as_text(await _call(scope, method, response=chunk), "to_plain_text")


async def format_file(call: Call, file: FileChunk) -> Any:
    scope = Scope(call, call.options.budget, is_formatting=True)
    return await _call(scope, call.adapter.format_file, response=file)


async def format_raw_outputs(call: Call, chunk: RawOutputsChunk) -> str:
    text = await _call(Scope(call), call.adapter.format_raw_outputs, response=chunk)
    return await as_text(text, "format_raw_outputs")


async def truncate(scope: Scope, content: Content) -> str:
    found = await _call(scope, scope.call.adapter.truncate, content=content)
    return await as_text(found, "truncate")


async def summarize(call: Call, result: Content, text: str) -> str:
    """Gives the host's summary, redacted, or else the default one."""
    if not is_overridden(call, "summarize"):
        return text
    scope = Scope(call, call.options.budget)
    found = await _call(scope, call.adapter.summarize, response=result, text=text)
    summary = await as_text(found, "summarize")
    if summary not in text:  # it may quote the tool's own result
        summary = await as_text(await redact(call, TextChunk(text=summary)), "redact")
    return summary


async def log_call(
    call: Call, room: RoomClient | None, result: Content, summary: str, messages: list[Any]
) -> None:
    """Calls `log_call`. Its failure is only a warning, since the model must get the result."""
    try:
        await _call(
            Scope(call, call.options.budget),
            call.adapter.log_call,
            room=room,
            context=call.context,
            tool_call=call.tool_call,
            response=result,
            summary=summary,
            messages=messages,
        )
    except Exception:
        logger.warning("log_call failed", exc_info=True)


async def _call(scope: Scope, hook: Callable[..., Any], **arguments: Any) -> Any:
    """Runs a hook in its scope. It may be written with or without `async`."""
    with _inside(scope):
        value = hook(**arguments)
        return await value if value is not None and inspect.isawaitable(value) else value

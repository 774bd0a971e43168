"""How a hook learns of the call in hand, since the released signatures have no room for it."""

from collections.abc import Sequence
from contextvars import ContextVar, Token
from typing import Any, NamedTuple

from meshagent.agents.context import AgentSessionContext

from ._model import Budget, Media, Options, Piece, attached_bytes
from ._settings import for_a_page, reads_a_page
from ._shelf import Shelf, shelf_of
from ._turn import current_turn
from .store import OutputStore


class Scope(NamedTuple):
    owner: int  # the adapter's id: another adapter, used inside a hook, keeps its own options
    options: Options
    budget: Budget | None  # what `truncate` cuts to; None while a text is wanted whole
    shelf: Shelf | None = None
    for_model: bool = True  # and not for a host that called `to_plain_text`
    verbatim: Any = None  # the tool's own text or value, in which a notice is only words

    def for_host(self) -> "Scope":
        return Scope(self.owner, self.options._replace(storing=False), self.budget, None, False)

    def after(self, pieces: Sequence[Piece]) -> "Scope":
        """With the room that these pieces leave for more attachments."""
        parts = [piece.part for piece in pieces if isinstance(piece, Media)]
        if not parts:
            return self
        slots = max(0, self.options.slots - len(parts))
        space = max(0, self.options.space - sum(map(attached_bytes, parts))) if slots else 0
        return self._replace(options=self.options._replace(slots=slots, space=space))


_current: ContextVar[Scope | None] = ContextVar("scope", default=None)


def new_scope(
    owner: int,
    options: Options,
    store: OutputStore | None,
    tool_call: Any,
    context: AgentSessionContext | None,
) -> Scope:
    if turn := current_turn.get():
        options = turn.limits.applied_to(options)
    shelf = None
    if store is not None and reads_a_page(tool_call):
        options = for_a_page(options)
    elif store is not None:
        options, shelf = options._replace(storing=True), shelf_of(store, context)
    return Scope(owner, options, options.budget, shelf)


def scope_of(adapter: object) -> Scope | None:
    scope = _current.get()
    return scope if scope and scope.owner == id(adapter) else None


class Entered:
    """`with Entered(scope)`. A class, because `contextmanager` is slow for a 10 µs call."""

    __slots__ = ("_scope", "_token")
    _token: Token[Scope | None]

    def __init__(self, scope: Scope, verbatim: object = None) -> None:
        self._scope = Scope(*scope[:-1], verbatim)

    def __enter__(self) -> None:
        self._token = _current.set(self._scope)

    def __exit__(self, *_: object) -> None:
        _current.reset(self._token)

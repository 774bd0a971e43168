"""Converts the output that MeshAgent writes itself, uncut and unredacted, when a tool raises."""

import contextlib
import json
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from meshagent.api import RoomException

from .._base.wire import FUNCTION_OUTPUT, type_of, with_caller
from .._conversation.history import call_of
from .._conversation.replay import replay
from .._conversation.turn import ConvertedOutput, Report, Turn
from .._core import hooks, log
from .._core.conversion import conversion_in_turn
from .._core.options import is_hiding
from ..chunks import ErrorChunk

_FAILED = "unable to complete tool call"
_RAISED = f'{{"error": "{_FAILED}: '  # how such an output begins


class _Raised(NamedTuple):
    call_id: str
    output: str  # the output as MeshAgent wrote it


class RaisedErrors:
    """Finds such outputs in the history of one turn, and replaces each."""

    def __init__(self, turn: Turn, emit: Callable[..., None]) -> None:
        self._turn = turn
        self._context = turn.context
        self._emit = emit
        self.start_again()

    def start_again(self) -> None:
        """Leaves the outputs that are in the history now as they are."""
        self._earlier = Counter(self._found().values())
        self._converted: dict[_Raised, Any] = {}
        self._description_by_message: dict[str, str] = {}

    @contextlib.contextmanager
    def noting(self, call: dict[str, Any]) -> Iterator[None]:
        """Runs a tool's code, and notes an exception, of which MeshAgent keeps only the message.

        MeshAgent also logs the exception and puts it on a span, so under hiding it gets another.
        """
        self._turn.is_in_tool = True
        try:
            yield
        except Exception as error:
            handed = self._redacted(error, call)
            self._description_by_message[str(handed)] = _described(error)
            if handed is error:
                raise
            try:
                raise handed from None
            finally:
                handed.__context__ = None  # `from None` only hides the original from a traceback
        finally:
            self._turn.is_in_tool = False

    def _redacted(self, error: Exception, call: dict[str, Any]) -> Exception:
        """Gives an exception that holds no secret; the same one if the host hides nothing."""
        if not is_hiding(self._turn.own_adapter):
            return error
        conversion = conversion_in_turn(self._turn, call)
        message = hooks.redact_value(conversion, str(error))
        # MeshAgent logs a RoomException only for debugging.
        kind = RoomException if isinstance(error, RoomException) else Exception
        redacted = kind(message)
        frames = traceback.extract_tb(error.__traceback__)
        places = [f"  {frame.filename}, line {frame.lineno}, in {frame.name}" for frame in frames]
        redacted.add_note("\n".join([f"This stands for a {type(error).__name__} from:", *places]))
        return redacted

    async def convert(self) -> None:
        """Replaces the outputs of the newest response's exceptions."""
        messages = self._context.messages
        to_pass_over = self._earlier.copy()
        for index, raised in self._found().items():
            if to_pass_over[raised] > 0:
                to_pass_over[raised] -= 1
                continue
            call = call_of(messages, raised.call_id)
            # MeshAgent rebuilds the history after each tool, so one may turn up more than once.
            if raised not in self._converted:
                self._converted[raised] = await self._output_for(call, raised)
            item = {**messages[index], "output": self._converted[raised]}
            messages[index] = with_caller(item, call)
            self._turn.converted[raised.call_id] = ConvertedOutput(messages[index])

    async def _output_for(self, call: dict[str, Any], raised: _Raised) -> Any:
        try:
            text = str(json.loads(raised.output)["error"])
        except ValueError:
            return raised.output
        message = text.removeprefix(f"{_FAILED}: ")
        error = ErrorChunk(text=self._description_by_message.get(message, message) or _FAILED)
        turn = self._turn.for_replay(source="raised")
        output = await replay(turn, call, error)
        report = await _report(turn, call, error)
        self._emit(
            "llm.error",
            tool=call.get("name"),
            arguments=log.shorten(report.arguments),
            call_id=raised.call_id,
            error=log.shorten(report.summary),
        )
        return output

    def _found(self) -> dict[int, _Raised]:
        """Gives those in the history, by their index."""
        return {
            index: _Raised(item.get("call_id", ""), item["output"])
            for index, item in enumerate(self._context.messages)
            if type_of(item) == FUNCTION_OUTPUT
            and isinstance(item.get("output"), str)
            and item["output"].startswith(_RAISED)
            and not self._was_returned(item)
        }

    def _was_returned(self, item: dict[str, Any]) -> bool:
        """Whether the adapter made this output, from a tool that returned the same words."""
        converted = self._turn.converted.get(item.get("call_id", ""))
        return converted is not None and converted.item == item


def _described(error: Exception) -> str:
    """Gives the message, after the exception's type if the message says nothing by itself."""
    message, name = str(error), type(error).__name__
    if isinstance(error, ExceptionGroup):  # A group's message only counts the errors.
        return "\n".join([message, *_errors_in(error)])
    if not message.strip():
        return name
    # A KeyError's message is only the key: "'customer_id'".
    if isinstance(error, KeyError) or not any(map(str.isalpha, message)):
        return f"{name}: {message}"
    return message


def _errors_in(group: ExceptionGroup[Exception]) -> Iterator[str]:
    """Gives the type and the message of each error in a group, however deep."""
    for error in group.exceptions:
        if isinstance(error, ExceptionGroup):
            yield from _errors_in(error)
        else:
            yield f"{type(error).__name__}: {error}"


async def _report(turn: Turn, call: dict[str, Any], error: ErrorChunk) -> Report:
    """Gives what the log says of the error. Our own adapter made that as it converted it."""
    if turn.own_adapter is None:
        with contextlib.suppress(Exception):
            summary = await turn.tool_adapter.to_plain_text(response=error)
            return Report(call.get("arguments", ""), summary)
    # Without one, an override has raised, and unredacted text is not logged.
    return turn.report or Report("", f"Error: {_FAILED}")

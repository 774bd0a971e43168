"""Puts pieces together as an output, and remembers what a cut text was made of."""

import json
import threading
from collections import OrderedDict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from .._base.measure import sendable
from .._base.model import Budget
from .._base.wire import MAX_TEXT_LENGTH, Item, Output, function_output, text_part
from .._cutters.lines import cut_lines
from .._cutters.notices import Offer
from .._json.encode import write
from .model import Media, Piece, Text, field_of, texts_in

MAX_REMEMBERED = 10_000_000  # characters, of the newest texts

# A history holds only strings, so a second cut finds its excerpt by the text that it rendered.
_remembered: OrderedDict[str, list[Text]] = OrderedDict()
_lock = threading.Lock()


def assemble(pieces: Sequence[Piece]) -> Output:
    """A plain string unless there is media, because some servers take nothing else."""
    texts = texts_in(pieces)
    said = "\n".join(text.text for text in texts) if len(texts) < len(pieces) else ""
    wanted = [piece for piece in pieces if isinstance(piece, Text) or piece.mention in said]
    if len(wanted) == len(texts):
        return _joined(texts)
    parts: list[Any] = []
    for is_text, run in groupby(wanted, lambda piece: isinstance(piece, Text)):
        if not is_text:
            parts += [piece.part for piece in run if isinstance(piece, Media)]
        elif text := _joined(texts_in(list(run))):
            parts.append(text_part(text))
    return parts


def output_item(tool_call: Any, output: Output) -> Item:
    caller = field_of(tool_call, "caller")
    return function_output(tool_call.call_id, output, caller and json.loads(write(caller)))


def remember(text: str, pieces: list[Text]) -> None:
    with _lock:
        _remembered[text] = [p._replace(wholes={}, files=(), is_settled=False) for p in pieces]
        _remembered.move_to_end(text)
        size = sum(len(known) + 5000 for known in _remembered)
        while size > MAX_REMEMBERED:
            size -= len(_remembered.popitem(last=False)[0]) + 5000


def pieces_of(text: str) -> list[Text]:
    """Those from which we made the text; for any other text, just that."""
    return _remembered.get(text) or [Text(text)]


def _joined(pieces: list[Text]) -> str:
    """With line breaks. Some servers would join the parts with nothing."""
    text = "\n".join([piece.text for piece in pieces])
    if len(text) > MAX_TEXT_LENGTH + 2048:  # only a `truncate` override lets this much through
        text = cut_lines(text, Budget(MAX_TEXT_LENGTH, MAX_TEXT_LENGTH), Offer()).render()
    text = sendable(str.__str__(text))  # a str subclass would drag its attributes into the history
    if any(piece.excerpt or piece.handle for piece in pieces):
        remember(text, pieces)
    return text

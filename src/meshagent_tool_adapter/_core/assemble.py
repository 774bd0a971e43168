"""Puts pieces together as an output, and remembers what a cut text was made of."""

import json
import threading
from collections import OrderedDict
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from .._base.measure import sendable
from .._base.model import UNLIMITED
from .._base.wire import MAX_TEXT_LENGTH, Item, Output, function_output, text_part
from .._cutters.lines import cut_lines
from .._cutters.notices import Offer
from .._json.encode import write
from .model import Media, Piece, Text, field_of, texts_in

MAX_REMEMBERED = 10_000_000  # characters, of the newest texts
ENTRY_SIZE = 5000  # characters' worth of memory that an entry takes beside its text
ROOM_FOR_NOTICES = 2048  # characters; the API's own limit is that far past the largest budget

# A history holds only strings, so a second cut finds its excerpt by the text that it rendered.
# `remember` adds to this for the whole process. An entry lasts until newer ones push it out, and
# without it the text is cut as any other.
_remembered: OrderedDict[str, list[Text]] = OrderedDict()
_lock = threading.Lock()


def assemble(pieces: Sequence[Piece]) -> Output:
    """Makes the output: a plain string unless there is media, since some servers take no other."""
    texts = texts_in(pieces)
    if len(texts) == len(pieces):
        return _joined(texts)
    said = "\n".join(text.text for text in texts)
    wanted = [piece for piece in pieces if isinstance(piece, Text) or piece.mention in said]
    if len(wanted) == len(texts):
        return _joined(texts)
    parts: list[Any] = []
    for is_text, run in groupby(wanted, lambda piece: isinstance(piece, Text)):
        if not is_text:
            parts += [piece.part for piece in run if isinstance(piece, Media)]
            continue
        text = _joined(texts_in(list(run)))
        if text:
            parts.append(text_part(text))
    return parts


def output_item(tool_call: Any, output: Output) -> Item:
    """Makes the item that answers a call, with the call's `caller` as plain JSON."""
    caller = field_of(tool_call, "caller")
    if caller:
        caller = json.loads(write(caller))
    return function_output(tool_call.call_id, output, caller)


def remember(text: str, pieces: list[Text]) -> None:
    """Keeps the pieces of a text for `pieces_of`, without the whole texts that they offered."""
    light = [piece._replace(wholes={}, files=(), is_settled=False) for piece in pieces]
    with _lock:
        _remembered[text] = light
        _remembered.move_to_end(text)
        size = sum(len(known) + ENTRY_SIZE for known in _remembered)
        while size > MAX_REMEMBERED:
            oldest, _ = _remembered.popitem(last=False)
            size -= len(oldest) + ENTRY_SIZE


def pieces_of(text: str) -> list[Text]:
    """Gives the pieces from which we made the text; for any other text, just that."""
    return _remembered.get(text) or [Text(text)]


def _joined(pieces: list[Text]) -> str:
    """Joins texts with line breaks. Some servers would join separate parts with nothing."""
    text = "\n".join([piece.text for piece in pieces])
    if len(text) > MAX_TEXT_LENGTH + ROOM_FOR_NOTICES:  # only after a `truncate` override
        text = cut_lines(text, UNLIMITED, Offer()).render()
    text = sendable(str.__str__(text))  # a str subclass would drag its attributes into the history
    if any(piece.excerpt or piece.handle for piece in pieces):
        remember(text, pieces)
    return text

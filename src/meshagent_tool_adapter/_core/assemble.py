"""Puts pieces together as an output."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any

from .. import _cutters
from .._base.digest import handle_for
from .._base.measure import sendable, size
from .._base.options import UNLIMITED
from .._base.wire import MAX_TEXT_LENGTH, Item, Output, field_of, function_output, text_part
from .._cutters.notices import Markers
from .._json.write import write
from .._pieces import Media, Piece, Text, texts_in
from .conversion import Conversion

SPARE_LENGTH = 2048  # characters; the API's own limit is that far past the largest budget


def assemble(conversion: Conversion, pieces: Sequence[Piece]) -> Output:
    """Makes the output: a plain string unless there is media, since some servers take no other."""
    texts = texts_in(pieces)
    if len(texts) < len(pieces):
        said = "\n".join(text.text for text in texts)
        pieces = [piece for piece in pieces if isinstance(piece, Text) or piece.mention in said]
    if len(texts) == len(pieces):
        return _joined(conversion, texts)
    parts: list[Any] = []
    for is_text, run in groupby(pieces, lambda piece: isinstance(piece, Text)):
        if not is_text:
            parts += [piece.part for piece in run if isinstance(piece, Media)]
            continue
        text = _joined(conversion, texts_in(list(run)))
        if text:
            parts.append(text_part(text))
    return parts


def output_item(tool_call: Any, output: Output) -> Item:
    """Makes the item that answers a call, with the call's `caller` as plain JSON."""
    caller = field_of(tool_call, "caller")
    if caller:
        caller = json.loads(write(caller))
    return function_output(tool_call.call_id, output, caller)


def _joined(conversion: Conversion, pieces: list[Text]) -> str:
    """Joins texts with line breaks. Some servers would join separate parts with nothing."""
    text = "\n".join([piece.text for piece in pieces])
    # Only an override of `truncate` can leave so much.
    if len(text) > MAX_TEXT_LENGTH + SPARE_LENGTH:
        text = _cutters.cut(text, UNLIMITED, Markers())
    text = sendable(str.__str__(text))  # A str subclass would drag its attributes into the history.

    sent = size(text)
    conversion.sent_bytes += sent
    conversion.original_bytes += sent
    for piece in pieces:
        if piece.uncut is not None:
            conversion.original_bytes += size(piece.uncut) - size(piece.text)
        handles = [piece.handle, *piece.handle_by_inner_text.values()]
        conversion.handles += [handle for handle in handles if handle and handle in piece.text]
    if conversion.turn and any(piece.handle for piece in pieces):
        conversion.turn.conversation.sources[handle_for(text)] = list(map(_source_of, pieces))
    return text


def _source_of(piece: Text) -> Text:
    """Keeps what a second cut needs of a piece. If its text is stored, that is only the handle."""
    if piece.handle and not piece.was_truncated:
        return piece._replace(text="", uncut=None, handle_by_inner_text={}, serialized=None)
    return Text(piece.text, is_note=piece.is_note)

"""Redacts chunks and formats them as pieces: whole texts, notes and attachments."""

import asyncio
from collections.abc import Sequence

from meshagent.api.messaging import Content

from .._base import workers
from .._base.measure import sendable
from .._base.mentions import mentions_in
from .._base.model import HintedText, Note
from .._cutters.notices import TRUNCATED, Offer, with_handle
from .._cutters.text_excerpt import Rewritten
from ..chunks import FileChunk, JsonChunk, LinkChunk, TextChunk
from . import embedded, hooks
from .assemble import pieces_of
from .budget import NO_ROOM_FOR_IMAGE
from .cutting import cut_value
from .mcp import may_be_json
from .model import Call, Media, Piece, Text, texts_in
from .unpack import file_parts

CHUNKS_AT_ONCE = 200  # between pauses, so that thousands of blocks do not hold up the event loop


async def format_all(call: Call, chunks: Sequence[Content | Media]) -> list[Piece]:
    """Redacts and formats chunks. A file gives several pieces, and any other chunk one."""
    pieces: list[Piece] = []
    for number, chunk in enumerate(chunks, 1):
        if isinstance(chunk, Media):
            call.count_attachment(chunk.part)
            pieces.append(chunk)
        else:
            redacted = await hooks.redact(call, chunk)
            pieces += await _format(call, redacted, is_alone=len(chunks) == 1)
        if number % CHUNKS_AT_ONCE == 0:
            await asyncio.sleep(0)
    return pieces


async def open_files(call: Call, pieces: list[Piece]) -> list[Piece]:
    """Formats the files inside JSON, and refers to each in the place of its token."""
    result: list[Piece] = []
    for piece in pieces:
        if not (isinstance(piece, Text) and piece.files):
            result.append(piece)
            continue
        opened = {}
        for number, (token, file) in enumerate(embedded.files_in(piece).items(), 1):
            chunks = await embedded.chunks_of(call, file, number)
            opened[token] = await format_all(call, chunks)
        result += embedded.with_references(piece, opened)
    return result


async def summary_of_file(call: Call, file: FileChunk) -> str:
    """Gives a file's name, as the hooks would have it."""
    piece = await _format_text(call, await hooks.redact(call, file))
    return sendable(piece.text)


async def _format(call: Call, chunk: Content, *, is_alone: bool) -> list[Piece]:
    if isinstance(chunk, FileChunk):
        return await _format_file(call, chunk)
    if isinstance(chunk, JsonChunk) and is_alone and _may_cut_unwritten(call):
        return [await cut_value(call, chunk.json)]
    piece = await _format_text(call, chunk)
    if piece.is_json:
        piece = await workers.by_size(len(piece.text), embedded.with_tokens, piece)
    return [piece]


def _may_cut_unwritten(call: Call) -> bool:
    """Whether nothing needs the whole text of a JSON value."""
    return not call.tool_limit and not hooks.want_whole_json(call)


async def _format_file(call: Call, file: FileChunk) -> list[Piece]:
    if not call.for_model:
        name = await _format_text(call, file)
        return [name._replace(is_note=True)]
    if not call.options.slots and str(file.mime_type).startswith("image/"):
        return [NO_ROOM_FOR_IMAGE]
    parts = file_parts(await hooks.format_file(call, file))
    return _with_mentions(await format_all(call, parts))


def _with_mentions(pieces: list[Piece]) -> list[Piece]:
    """Ties each attachment to the words in the file's text that mention it, in their order."""
    if len(texts_in(pieces)) == len(pieces):
        return pieces
    tied: list[Piece] = []
    waiting: list[str] = []
    for piece in pieces:
        if isinstance(piece, Text) and not piece.is_note:
            waiting += [found[0] for found in mentions_in(piece.text)]
        elif isinstance(piece, Media) and waiting:
            piece = piece._replace(mention=waiting.pop(0))
        tied.append(piece)
    return tied


async def _format_text(call: Call, chunk: Content) -> Text:
    """Passes a chunk through its formatter, and keeps what is known of it beside the text."""
    scope = hooks.Scope(call, call.options.budget, is_formatting=True)
    piece = Text(
        await hooks.format_chunk(scope, chunk),
        is_json=isinstance(chunk, JsonChunk | LinkChunk) or may_be_json(chunk),
        is_note=isinstance(chunk, Note),
        hint=chunk.hint if isinstance(chunk, HintedText) else "",
    )
    if call.is_read_back and isinstance(chunk, TextChunk):  # a page can be made shorter later
        return piece._replace(excerpt=pieces_of(chunk.text)[0].excerpt)
    if scope.has_cut and TRUNCATED in piece.text:  # an override called `truncate`
        if not call.store:
            excerpt = pieces_of(piece.text)[0].excerpt or Rewritten(Offer(), piece.text)
            return piece._replace(excerpt=excerpt)
        uncut = hooks.Scope(call, budget=None, is_formatting=True)  # the store needs all of it
        piece = piece._replace(text=await hooks.format_chunk(uncut, chunk))
    if call.store and isinstance(chunk, Note) and chunk.whole:
        return await _offering(call, piece, chunk.whole)
    return piece


async def _offering(call: Call, note: Text, whole: str) -> Text:
    """Adds a handle to a note on a text that is not sent. That text goes through the hooks too."""
    redacted = await hooks.redact(call, TextChunk(text=whole))
    formatted = await _format_text(call, redacted)
    note = await workers.by_size(len(formatted.text), note.offering, formatted.text)
    return note._replace(text=with_handle(note.text, note.handle))

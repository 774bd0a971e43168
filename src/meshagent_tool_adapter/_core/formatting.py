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


async def format_all(call: Call, chunks: Sequence[Content | Media]) -> list[Piece]:
    pieces: list[Piece] = []
    for number, chunk in enumerate(chunks, 1):
        if isinstance(chunk, Media):
            call.count_attachment(chunk.part)
            pieces.append(chunk)
        elif isinstance(chunk := await hooks.redact(call, chunk), FileChunk):
            pieces += await _format_file(call, chunk)
        elif isinstance(chunk, JsonChunk) and len(chunks) == 1 and _may_cut_unwritten(call):
            pieces.append(await cut_value(call, chunk.json))
        elif (piece := await _format_text(call, chunk)).is_json:
            pieces.append(await workers.by_size(len(piece.text), embedded.with_tokens, piece))
        else:
            pieces.append(piece)
        if number % 200 == 0:
            await asyncio.sleep(0)  # thousands of blocks must not hold up the event loop
    return pieces


async def open_files(call: Call, pieces: list[Piece]) -> list[Piece]:
    """Formats the files inside JSON, and refers to each in the place of its token."""
    result: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, Text) and piece.files:
            opened = {
                token: await format_all(call, await embedded.chunks_of(call, file, number))
                for number, (token, file) in enumerate(embedded.files_in(piece).items(), 1)
            }
            result += embedded.with_references(piece, opened)
        else:
            result.append(piece)
    return result


async def summary_of_file(call: Call, file: FileChunk) -> str:
    return sendable((await _format_text(call, await hooks.redact(call, file))).text)


def _may_cut_unwritten(call: Call) -> bool:
    return not call.tool_limit and not hooks.want_whole_json(call)


async def _format_file(call: Call, file: FileChunk) -> list[Piece]:
    if not call.for_model:
        return [(await _format_text(call, file))._replace(is_note=True)]
    if not call.options.slots and str(file.mime_type).startswith("image/"):
        return [NO_ROOM_FOR_IMAGE]
    pieces = await format_all(call, file_parts(await hooks.format_file(call, file)))
    # Ties the attachments to the words in the file's text that mention them.
    waiting: list[str] = []
    for index, piece in enumerate(pieces if len(texts_in(pieces)) < len(pieces) else []):
        if isinstance(piece, Text) and not piece.is_note:
            waiting += [found[0] for found in mentions_in(piece.text)]
        elif isinstance(piece, Media) and waiting:
            pieces[index] = piece._replace(mention=waiting.pop(0))
    return pieces


async def _format_text(call: Call, chunk: Content) -> Text:
    scope = hooks.Scope(call, call.options.budget, is_formatting=True)
    is_json = isinstance(chunk, JsonChunk | LinkChunk) or may_be_json(chunk)
    piece = Text(await hooks.format_chunk(scope, chunk), is_json, isinstance(chunk, Note))
    if isinstance(chunk, HintedText):
        piece = piece._replace(hint=chunk.hint)
    if call.is_read_back and isinstance(chunk, TextChunk):  # a page can be made shorter later
        return piece._replace(excerpt=pieces_of(chunk.text)[0].excerpt)
    if scope.has_cut and TRUNCATED in piece.text:  # an override called `truncate`
        if not call.store:
            excerpt = pieces_of(piece.text)[0].excerpt or Rewritten(Offer(), piece.text)
            return piece._replace(excerpt=excerpt)
        uncut = hooks.Scope(call, budget=None, is_formatting=True)  # the store needs all of it
        piece = piece._replace(text=await hooks.format_chunk(uncut, chunk))
    if call.store and isinstance(chunk, Note) and chunk.whole:
        redacted = await hooks.redact(call, TextChunk(text=chunk.whole))
        whole = (await _format_text(call, redacted)).text
        piece = await workers.by_size(len(whole), piece.offering, whole)
        return piece._replace(text=with_handle(piece.text, piece.handle))
    return piece

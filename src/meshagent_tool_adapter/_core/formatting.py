"""Takes chunks through `redact` and the format hooks. Their texts are still whole afterwards."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence

from meshagent.api.messaging import Content

from .._base import workers
from .._base.internal_chunks import Note
from .._base.wire import MAX_ATTACHMENTS
from .._pieces import Media, Piece, Text, piece_of, with_mentions
from ..chunks import ErrorChunk, FileChunk
from . import embedded, hooks
from .budget import NO_ROOM_FOR_IMAGE
from .conversion import Conversion
from .hooks import Scope
from .unpack import as_text, file_parts, is_a_failure

# A pause follows this many, so that thousands of blocks do not hold up the loop.
CHUNKS_AT_ONCE = 200


async def redact_and_format(
    conversion: Conversion, chunks: Sequence[Content | Media]
) -> list[Piece]:
    """Redacts and formats chunks. A file gives several pieces, and any other chunk one."""
    pieces: list[Piece] = []
    for number, chunk in enumerate(chunks, 1):
        if isinstance(chunk, Media):
            conversion.count_attachment(chunk.part)
            pieces.append(chunk)
            continue
        chunk = await hooks.redact(conversion, chunk)
        if isinstance(chunk, FileChunk):
            pieces += await _format_file(conversion, chunk)
        else:
            pieces.append(await format_chunk(conversion, chunk))
        if number % CHUNKS_AT_ONCE == 0:
            await asyncio.sleep(0)
    return pieces


async def format_chunk(conversion: Conversion, chunk: Content) -> Text:
    """Gives one chunk's whole text, through `to_plain_text` and the chunk's formatter."""
    # A host's own call has been through its override of `to_plain_text` already.
    hook: Callable[..., Awaitable[str]] = conversion.adapter.to_plain_text
    if not conversion.for_model:
        hook = conversion.adapter._format_by_type
    conversion.holds_an_error |= isinstance(chunk, ErrorChunk)
    conversion.has_failed |= is_a_failure(chunk)
    scope = Scope(conversion, "formatting", chunk)
    text = await as_text(await hooks.run(scope, hook, response=chunk), "to_plain_text")
    piece = piece_of(chunk, text, scope.serialized)
    if piece.is_json:
        piece = await workers.by_size(len(text), embedded.with_tokens, conversion, piece)
        conversion.holds_documents |= any(file.kind != "image" for file in piece.files)
    return piece


async def _format_file(conversion: Conversion, file: FileChunk) -> list[Piece]:
    """Gives a file's texts, notes and attachments; for the host, only its name."""
    if not conversion.for_model:
        name = await format_chunk(conversion, file)
        return [name._replace(is_note=True)]
    is_image = str(file.mime_type).startswith("image/")
    conversion.holds_documents |= not is_image
    if is_image and not conversion.options.slots:
        conversion.has_failed = True
        return [NO_ROOM_FOR_IMAGE]
    had_failed = conversion.has_failed  # A mail has not failed if one of its attachments has.
    pieces = await redact_and_format(conversion, await parts_of_file(conversion, file))
    is_unsent = all(isinstance(piece, Text) and piece.is_note for piece in pieces)
    conversion.has_failed = had_failed or is_unsent
    return with_mentions(pieces)


async def parts_of_file(conversion: Conversion, file: FileChunk) -> list[Content | Media]:
    """Gives what the `format_file` hook makes of a file. Its texts are not redacted yet."""
    scope = Scope(conversion, "formatting", file)
    parts = await hooks.run(scope, conversion.adapter.format_file, response=file)
    return [_unless_too_many(conversion, part) for part in file_parts(parts)]


def _unless_too_many(conversion: Conversion, part: Content | Media) -> Content | Media:
    """Gives a note for a file inside a file, once too many have been opened. They may nest."""
    if not isinstance(part, FileChunk):
        return part
    conversion.files_inside_files += 1
    if conversion.files_inside_files <= MAX_ATTACHMENTS:
        return part
    return Note(text=f"[It was not opened: the limit is {MAX_ATTACHMENTS} attachments.]")

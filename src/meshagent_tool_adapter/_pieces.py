"""The pieces of an output: texts and attachments."""

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import Any, NamedTuple

from meshagent.api.messaging import Content

from ._base.internal_chunks import HintedText, Note, ReadBack
from ._base.mentions import mentions_in
from ._base.options import Paging
from ._base.wire import Attachment
from ._json.media import Embedded
from ._json.write import Serialized
from .chunks import JsonChunk, LinkChunk


class Text(NamedTuple):
    """A formatted piece of text."""

    text: str
    is_json: bool = False
    is_note: bool = False
    hint: str = ""  # the extension that the text has as a file
    paging: Paging | None = None
    handle: str | None = None  # The whole text is stored under this handle.
    handle_by_inner_text: Mapping[str, str] = MappingProxyType({})
    files: Sequence[Embedded] = ()  # `text` has a token for each of these.
    has_true_line_numbers: bool = True  # False if the text holds the gaps of an earlier cut.
    uncut: str | None = None  # what `text` was cut from
    was_truncated: bool = False  # The text has been through `truncate`.
    serialized: Serialized | None = None

    @property
    def value(self) -> Any:
        """The plain value that the text was written from, or None if that is not at hand."""
        return (
            self.serialized.value if self.serialized and self.serialized.text is self.text else None
        )


class Media(NamedTuple):
    """An image or a file, ready to send."""

    part: Attachment
    mention: str = ""  # The attachment is sent only if these words survive the cut.


type Piece = Text | Media


def texts_in(pieces: Sequence[Piece]) -> list[Text]:
    return [piece for piece in pieces if isinstance(piece, Text)]


def piece_of(chunk: Content, text: str, serialized: Serialized | None) -> Text:
    """Puts what is known of a chunk beside its formatted text."""
    if serialized and serialized.text is text:
        return Text(text, is_json=True, serialized=serialized)
    if isinstance(chunk, HintedText):
        return Text(text, is_json=chunk.may_be_json, hint=chunk.hint)
    # With its handle and offset, it can be made a shorter page.
    if isinstance(chunk, ReadBack) and chunk.page_of:
        paging = Paging(chunk.start, by_the_tool=False, as_written=True)
        return Text(text, handle=chunk.page_of, paging=paging)
    return Text(text, isinstance(chunk, JsonChunk | LinkChunk), isinstance(chunk, Note))


def with_mentions(pieces: list[Piece]) -> list[Piece]:
    """Ties each of a file's attachments to the words in its text that mention it, in order."""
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

"""Turns JSON into a piece of text, with references in the place of the files that it holds."""

import contextlib
from collections.abc import Sequence
from typing import NamedTuple

from meshagent.api.messaging import Content

from .. import _pool
from .._model import Budget, Media, Note, Options, Piece, Text
from .._text.measure import fits
from .._text.mentions import mention
from .._text.notices import handle_for
from ..chunks import FileChunk
from . import media
from .encode import Encoder
from .parse import parse
from .quick import TooLarge, dumps, quickly
from .shrink import shrink

AT_ONCE = 100_000  # bytes; the most that is written on the event loop


class Draft(NamedTuple):
    piece: Text  # with a token for each file
    files: Sequence[media.Embedded] = ()  # in the order of their tokens


class _Tokens(list[media.Embedded]):
    def add(self, file: media.Embedded) -> str:
        self.append(file)
        return media.token(len(self) - 1)

    def draft(self, piece: Text) -> Draft:
        numbers = media.tokens_in(piece.text) if self else []
        files = [self[number % len(self)] for number in numbers]
        if self and not files:  # the cut may have left a part of a token
            piece = piece._replace(text=media.replace_tokens(piece.text, str))
        return Draft(piece, files)


def at_once(value: object, length: int = AT_ONCE) -> str | None:
    """The JSON of a small and ordinary value."""
    try:
        data = quickly(value, min(length, AT_ONCE))
    except TooLarge:
        return None
    return data.decode() if data and len(data) <= length else None


async def of_value(value: object, options: Options) -> Draft:
    """Reads no more of the value than is kept, unless its whole text is to be stored."""
    if text := at_once(value, options.budget.length):
        return Draft(Text(text, is_json=True))
    return await _pool.texts.run(_of_value, value, options.budget, options.storing)


async def of_text(piece: Text, options: Options, *, keep_whole: bool) -> Draft:
    """Text that holds files is shrunk first, so that only those that are kept get opened."""
    budget = None if keep_whole else options.budget
    return await _pool.by_size(len(piece.text), _of_text, piece, budget, options.storing)


async def chunks_of(
    file: media.Embedded, number: int, slots: int, for_model: bool
) -> list[Content]:
    """What to render for a file. It is decoded only if the model can get it."""
    name = file.name or f"{file.kind} {number}"
    if not for_model:
        return [Note(text=name)]
    if not slots:
        return [Note(text=f"{name} was not sent: this output holds no more attachments.")]
    chunk = FileChunk(name=name, mime_type=file.mime_type, data=await _pool.files.run(file.read))
    return [Note(text=f"({name})"), chunk] if file.name else [chunk]


def _of_value(value: object, budget: Budget, storing: bool) -> Draft:
    tokens = _Tokens()
    encoder = Encoder(tokens.add)
    if (data := encoder.measure(value, budget.length)) is not None:
        return tokens.draft(Text(data.decode(), is_json=True))
    whole = Encoder(_left_out).write(value) if storing else None
    return tokens.draft(_shrunk(value, budget, whole, encoder))


def _of_text(piece: Text, budget: Budget | None, storing: bool) -> Draft:
    tokens = _Tokens()
    piece = piece._replace(text=media.replace_files(piece.text, tokens.add))
    if tokens and budget and not piece.is_cut and not fits(piece.text, budget):
        whole = media.replace_tokens(piece.text, lambda n: _left_out(tokens[n % len(tokens)]))
        with contextlib.suppress(ValueError):
            value = parse(piece.text)
            piece = _shrunk(value, budget, whole if storing else None, Encoder())
    return tokens.draft(piece)


def finished(draft: Draft, opened: Sequence[Sequence[Piece]]) -> list[Piece]:
    """Notes on a file take its token's place, so that the text stays JSON."""
    if not opened:
        return [draft.piece]
    references: list[str] = []
    attached: list[Piece] = []
    contents: list[Piece] = []
    for number, pieces in enumerate(opened, 1):
        words = [piece.text for piece in pieces if isinstance(piece, Text) and piece.is_note]
        rest = [piece for piece in pieces if not (isinstance(piece, Text) and piece.is_note)]
        parts = [piece.part for piece in rest if isinstance(piece, Media)]
        if len(parts) < len(rest):
            words.insert(0, f"The text of file {number} follows this JSON.")
            contents += [Text(f"[file {number}]", is_note=True), *rest]
        elif parts:
            said = mention(parts[0]["type"].removeprefix("input_"), number, len(parts))
            words.insert(0, f"{said}.")
            attached += [Media(part, said) for part in parts]
        references.append(dumps(f"[{' '.join(words)}]").decode()[1:-1])
    waiting = iter(references)
    text = media.replace_tokens(draft.piece.text, lambda _: next(waiting))
    return [draft.piece._replace(text=text), *attached, *contents]


def _shrunk(value: object, budget: Budget, whole: str | None, encoder: Encoder) -> Text:
    budget = budget._replace(handle=whole and handle_for(whole))
    text = shrink(value, budget, encoder=encoder, stored=whole)
    return Text(text, is_json=True, is_cut=True, whole=whole)


def _left_out(file: media.Embedded) -> str:
    return f"[{file.kind}]"

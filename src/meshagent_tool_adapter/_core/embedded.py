"""Files inside JSON. Each is a token until the cut is made, and then a reference."""

from collections.abc import Mapping, Sequence

from meshagent.api.messaging import Content

from .._base import workers
from .._base.internal_chunks import Note
from .._base.mentions import MENTION, mention
from .._base.wire import noun_for
from .._json.media import Embedded, find_files, put_tokens, replace_tokens, tokens_in
from .._json.write import dumps
from .._pieces import Media, Piece, Text, texts_in
from .._redaction.placeholders import general_form, placeholders_for
from ..chunks import FileChunk
from .conversion import Conversion


def with_tokens(conversion: Conversion, piece: Text) -> Text:
    """Gives the piece with a token in the place of each file's base64."""
    found = list(find_files(piece.text))
    if not found:
        return piece
    # A style sheet with an inline image stays as written while it fits, so that it can be saved.
    whole = [file for file in found if file.is_a_whole_string_of(piece.text)]
    text = put_tokens(piece.text, whole)
    if conversion.options.budget.holds(text):
        found = whole
    else:
        text = put_tokens(piece.text, found)
    piece = piece._replace(text=text, files=[each.file for each in found])
    _guard(conversion, text, _kinds_of(piece))  # The model sees these when it reads the text back.
    return piece


def _guard(conversion: Conversion, text: str, phrases: dict[int, str]) -> None:
    """Guards the phrases that stand for a text's tokens, even as in "![logo]([image omitted])"."""
    forms = set(map(general_form, phrases.values()))
    conversion.guard(placeholders_for(forms, [(text, replace_tokens(text, phrases))]))
    conversion.is_untouched &= not phrases


def files_in(piece: Text) -> dict[int, Embedded]:
    """Gives the files whose tokens the text still has, by their numbers."""
    return {n: piece.files[n] for n in tokens_in(piece.text) if n < len(piece.files)}


def as_stored(piece: Text) -> str:
    """Gives the text for the store, which keeps no files."""
    if not piece.files:
        return piece.text
    return replace_tokens(piece.text, _kinds_of(piece))


def _kinds_of(piece: Text) -> dict[int, str]:
    """Writes what stands for each file that is not sent."""
    return {number: f"[{file.kind} omitted]" for number, file in enumerate(piece.files)}


async def chunks_of(conversion: Conversion, file: Embedded, number: int) -> list[Content]:
    """Gives the chunks for a file. It is decoded only if the model can get it."""
    name = file.name or f"{file.kind} {number}"
    if not conversion.for_model:
        return [Note(text=name)]
    if not conversion.options.slots:
        return [Note(text=f"{name} was not sent: this output holds no more attachments.")]
    data = await workers.files.run(file.read)
    chunk = FileChunk(name=name, mime_type=file.mime_type, data=data)
    return [Note(text=f"({name})"), chunk] if file.name else [chunk]


def with_references(
    conversion: Conversion, piece: Text, opened: Mapping[int, Sequence[Piece]]
) -> list[Piece]:
    """Gives the JSON, then its files' attachments, then its files' texts.

    `opened` has the pieces for each token. A file's notes take its token's place, inside the same
    string, so that the text stays JSON.
    """
    references: dict[int, str] = {}
    attached: list[Piece] = []
    contents: list[Piece] = []
    for number, (token, pieces) in enumerate(opened.items(), 1):
        words = [text.text for text in texts_in(pieces) if text.is_note]
        rest = [each for each in pieces if not (isinstance(each, Text) and each.is_note)]
        parts = [each.part for each in rest if isinstance(each, Media)]
        has_text = len(parts) < len(rest)
        if has_text:
            words.insert(0, f"The text of file {number} follows this JSON.")
            contents += [Text(f"[file {number}]", is_note=True), *rest]
        elif parts:
            said = mention(noun_for(parts[0]), number, len(parts))
            words.insert(0, f"{said}.")
            attached += [Media(part, said) for part in parts]
        references[token] = f"[{' '.join(words)}]"
    removed = {token: _as_removed(reference) for token, reference in references.items()}
    _guard(conversion, piece.text, references)
    _guard(conversion, piece.text, removed)

    escaped = {token: dumps(words).decode()[1:-1] for token, words in references.items()}
    # The references are longer than the tokens, so the JSON may have to be cut anew.
    uncut = piece.uncut and replace_tokens(piece.uncut, _kinds_of(piece) | escaped)
    text = replace_tokens(piece.text, escaped)
    return [piece._replace(text=text, uncut=uncut, files=()), *attached, *contents]


def _as_removed(reference: str) -> str:
    """Writes a reference as it reads once recovery, or a restart, has removed its attachment."""
    return MENTION.sub(lambda said: mention(said["noun"], said["number"], 0), reference)

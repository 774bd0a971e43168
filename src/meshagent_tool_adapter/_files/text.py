"""A file that is text goes to the model as it is."""

from .._base.internal_chunks import Part
from .._base.options import Options
from .file import File
from .kinds import EXACT_TYPES, text_chunk
from .unusable import Unusable


def read(file: File, options: Options) -> list[Part]:
    if not file.text:
        raise Unusable("it is empty")
    return [text_chunk(file.text, file.name, file.claimed), *notes_on(file)]


def notes_on(file: File) -> list[str]:
    """Gives the notes on a text: how it was read, and a type that it falsely claims."""
    if file.claimed in EXACT_TYPES:
        return [*file.notes, f"[{file.name} claims to be {file.claimed}, but holds this text.]"]
    return file.notes

"""Turns a file into the most useful parts that the API accepts. Blocking: run it in a thread."""

from dataclasses import dataclass

from .._log import logger
from .._parts import MAX_IMAGE_BYTES, Part, data_url
from ..chunks import FileChunk, TextChunk
from . import html, images, kinds, office, pdf, text
from .kinds import UNNAMED, File, Unusable

__all__ = ["UNNAMED", "Allowance", "convert"]

MIN_IMAGE_SPACE = 100_000  # bytes; squeezed into less, a picture is of no use


@dataclass(frozen=True)
class Allowance:
    """What the server takes, and how many bytes this output can still attach."""

    images: bool
    files: bool
    patches: int
    space: int


def convert(chunk: FileChunk, allowance: Allowance) -> list[Part]:
    name = UNNAMED
    try:
        file = kinds.describe(chunk)
        name = file.name
        return _convert(file, allowance)
    except Unusable as reason:
        return [f"{name} was not sent: {reason}."]
    except Exception as error:  # parsers raise all sorts of things on damaged input
        logger.debug("could not read a tool's file", exc_info=True)
        return [f"{name} was not sent: it is damaged or unreadable ({type(error).__name__})."]


def _convert(file: File, allowance: Allowance) -> list[Part]:
    if not file.data:
        raise Unusable("it is empty")
    if kinds.image_type(file.data):
        return _image(file, allowance) or _unreadable_image(file)
    if kinds.is_pdf(file):
        return _pdf(file, allowance)
    if extension := office.identify(file):
        if not (obstacle := _obstacle(file, allowance)):
            return [_attach(file, extension, office.TYPES[extension])]
        if extension != "rtf":  # RTF can still be read as text
            raise Unusable(obstacle)

    decoded = text.decode(file)
    if (not decoded or file.claimed.startswith("image/")) and (parts := _image(file, allowance)):
        return parts
    if decoded:
        return _text(file, *decoded)
    if file.claimed in _DOCUMENTS or file.claimed in images.SENDABLE.values():
        raise Unusable(f"it is damaged, or is not the {file.claimed} that it claims to be")
    return _unsupported(file.name, file.claimed)


_DOCUMENTS = {"application/pdf", *office.TYPES.values()}


def _image(file: File, allowance: Allowance) -> list[Part]:
    """Empty unless Pillow knows the format."""
    picture = images.identify(file)
    if picture is None:
        return []
    if not allowance.images:
        size = f"{picture.width}x{picture.height}"
        raise Unusable(f"it is an image ({size}), and this model takes no images")
    if allowance.space < MIN_IMAGE_SPACE:
        raise Unusable("this output holds no more attachments")
    max_bytes = min(MAX_IMAGE_BYTES, allowance.space)
    mime_type, data, changes = images.prepare(file, picture, allowance.patches, max_bytes)
    image: Part = {"type": "input_image", "image_url": data_url(mime_type, data)}
    return [image, f"{file.name}: {'; '.join(changes)}."] if changes else [image]


def _unreadable_image(file: File) -> list[Part]:
    if (mime_type := kinds.image_type(file.data)) == "image/heic":  # needs a Pillow plugin
        return _unsupported(file.name, mime_type)
    raise Unusable(images.DAMAGED)


def _pdf(file: File, allowance: Allowance) -> list[Part]:
    obstacle = _obstacle(file, allowance)
    with pdf.opened(file.data) as document:
        if pdf.is_cut_off(document, file.data):
            obstacle = "the PDF is damaged (its end is missing)"
        content = pdf.text_of(document) if obstacle else ""
    if not obstacle:
        return [_attach(file, "pdf", "application/pdf")]
    if not content:
        raise Unusable(f"{obstacle}, and it holds no text to extract")
    return [TextChunk(text=content), f"[This is only the text of {file.name}: {obstacle}.]"]


def _text(file: File, content: str, guessed: str | None) -> list[Part]:
    if not content:
        raise Unusable("it is empty")
    notes = [f"[{file.name} was read as {guessed}, which is a guess.]"] if guessed else []
    if file.claimed == "application/pdf" or file.claimed in images.SENDABLE.values():
        notes.append(f"[{file.name} claims to be {file.claimed}, but holds this text.]")
    if not kinds.is_html(file, content):
        return [kinds.text_chunk(content, file.claimed), *notes]
    content, flattened = html.to_markdown(content)
    if not content.strip():
        raise Unusable("the page holds no text; scripts may be needed to fill it")
    if flattened:
        notes.append(f"[Plain text only: {file.name} is too large or nested too deeply to format.]")
    return [TextChunk(text=content), *notes]


def _obstacle(file: File, allowance: Allowance) -> str | None:
    """Why a sound document cannot be attached, if it cannot."""
    if not allowance.files:
        return "this model takes no files"
    if not allowance.space:
        return "this output holds no more attachments"
    if len(file.data) > allowance.space:
        return f"at {len(file.data) / 1e6:.1f} MB it is too large to attach"
    return None


def _attach(file: File, extension: str, mime_type: str) -> Part:
    # The API goes by the extension too.
    name = file.name if file.name.lower().endswith(f".{extension}") else f"{file.name}.{extension}"
    return {"type": "input_file", "filename": name, "file_data": data_url(mime_type, file.data)}


def _unsupported(name: str, mime_type: str) -> list[Part]:
    return [f"{name} was not in a supported format: {mime_type} is not supported"]

"""Turns a file into the most useful parts that the API accepts.

A reader is a module with `read(file, options)`, which runs in a worker thread. It may:

- return parts: TextChunks for the text, image or file parts to attach, and strings for notes;
- return `Later`, an async function that gives the parts, if it has to wait for a child process;
- return None, if the file is not of its kind after all, so that the next reader gets it;
- raise `Unusable`, whose words tell the model why the file was not sent.

Any other exception tells the model that the file is damaged. No file ends the conversation.
"""

import importlib
from collections.abc import Callable

from .._base import workers
from .._base.internal_chunks import Part
from .._base.logger import logger
from .._base.options import Options
from .._base.signatures import image_type
from .._base.typed_base import ToolResponseAdapter
from ..chunks import FileChunk
from . import kinds, office
from .file import UNNAMED, File, Later, describe, name_of
from .unusable import Unusable

# In order: what a file must look like, and the reader that then gets it. A reader is imported when
# it is first needed.
READERS: tuple[tuple[Callable[[File], object], str], ...] = (
    (lambda file: image_type(file.data), "images"),
    (lambda file: kinds.is_pdf(file.data, file.claimed), "pdf"),
    (lambda file: file.office in office.WORKBOOKS, "sheets"),
    (lambda file: file.office in office.DOCUMENTS, "documents"),
    (lambda file: file.text is None or file.claimed.startswith("image/"), "images"),
    (lambda file: kinds.is_mail(file.data, file.claimed), "mail"),
    (lambda file: file.text and kinds.is_notebook(file.text), "notebook"),
    (lambda file: file.text and kinds.is_html(file.text, file.claimed), "html"),
    (lambda file: file.text is not None, "text"),
)


async def convert(chunk: FileChunk, options: Options) -> list[Part]:
    """Gives what the model gets for a file, which is only a note if it cannot be read."""
    result = await workers.files.run(_convert, chunk, options)
    try:
        return await result() if callable(result) else result
    except Exception as error:
        return [_not_sent(name_of(chunk), error)]


async def as_the_host_reads_it(adapter: ToolResponseAdapter, file: FileChunk) -> FileChunk:
    """Gives the file as text, if an override of stock's hook reads it otherwise than stock does."""
    hook = adapter.file_content_to_text_content
    stocks_hook = ToolResponseAdapter.file_content_to_text_content
    if getattr(hook, "__func__", None) is stocks_hook:
        return file
    own, stocks = await hook(content=file), await stocks_hook(adapter, content=file)
    if own is None or (stocks is not None and own.text == stocks.text):
        return file
    kind = "text/html" if str(file.mime_type).startswith("text/html") else "text/plain"
    data = own.text.encode(errors="replace")
    return FileChunk(name=file.name, mime_type=f"{kind}; charset=utf-8", data=data)


def is_source(file: File) -> bool:
    """Whether a file is a text that a model may edit, and so should get as it is written."""
    try:
        reader = next((module for takes, module in READERS if takes(file)), None)
    except Unusable:
        return False
    says_text = file.claimed.startswith("text/") or file.claimed.endswith("json")
    return reader in ("html", "text") or (reader in ("mail", "notebook") and says_text)


def _convert(chunk: FileChunk, options: Options) -> list[Part] | Later:
    name = UNNAMED
    try:
        name = name_of(chunk)
        return _read(describe(chunk), options)
    # Parsers raise all sorts of things, and Rust's panics are these.
    except BaseException as error:
        return [_not_sent(name, error)]


def _not_sent(name: str, error: BaseException) -> Part:
    if isinstance(error, Unusable):
        return f"{name} was not sent: {error}."
    logger.debug("could not read a tool's file", exc_info=error)
    return f"{name} was not sent: it is damaged or unreadable ({type(error).__name__})."


def _read(file: File, options: Options) -> list[Part] | Later:
    """Tries the readers in their order."""
    if not file.data:
        raise Unusable("it is empty")
    for takes, module in READERS:
        if takes(file):
            reader = importlib.import_module(f".{module}", __package__)
            parts: list[Part] | Later | None = reader.read(file, options)
            if parts:
                return parts
    if file.claimed.startswith("text/") or file.claimed.endswith(("json", "xml", "/rfc822")):
        raise Unusable(f"it claims to be {file.claimed}, but holds binary data")
    if file.claimed in kinds.EXACT_TYPES or file.claimed in office.TYPES.values():
        raise Unusable(f"it is damaged, or is not the {file.claimed} that it claims to be")
    return [file.unsupported(file.claimed)]

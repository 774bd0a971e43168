"""A tool's file, with a safe name, and what every reader may ask about it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from email.message import Message
from functools import cached_property

from meshagent.api.mime_types import guess_mime_type

from .._base.internal_chunks import Part
from .._base.measure import sendable
from .._base.options import Options
from .._base.wire import file_part
from ..chunks import FileChunk
from . import decoding, office

UNNAMED = "file"
UNKNOWN = "application/octet-stream"
MAX_NAME = 120  # characters
KEPT_END = 20  # A longer name keeps this much of its end, since its extension is there.
MAX_SCANNED_PAGES = 10  # At most this many pages of one file go as pictures.

# What a reader returns when it must wait, which it does without holding a worker.
type Later = Callable[[], Awaitable[list[Part]]]

_MIME_TYPE = re.compile(r"[\w.+-]{1,30}/[\w.+-]{1,100}", re.ASCII)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True)
class File:
    """A file as the readers get it. What it is, and its text, are worked out once."""

    name: str  # The name is bare, on one line and never empty.
    claimed: str  # the type that the label or else the name gives
    charset: str | None
    data: bytes

    @cached_property
    def office(self) -> str | None:
        """The proper extension of an office document."""
        return office.identify(self.data, self.name, self.claimed)

    @cached_property
    def _decoded(self) -> decoding.Decoded | None:
        return decoding.decode(self.data, self.charset, self.claimed)

    @property
    def text(self) -> str | None:
        """The file's text; None for a binary file."""
        return self._decoded.text if self._decoded else None

    @property
    def notes(self) -> list[str]:
        """The notes on how its text was read, such as a guessed encoding."""
        remarks = self._decoded.remarks if self._decoded else []
        return [f"[{self.name} {remark}.]" for remark in remarks]

    def obstacle(self, options: Options) -> str | None:
        """Says why a sound document cannot be attached, if it cannot."""
        if not options.supports_files:
            return options.why_no_files
        if not options.space:
            return "this output holds no more attachments"
        if len(self.data) > options.space:
            return f"at {len(self.data) / 1e6:.1f} MB it is too large to attach"
        return None

    def attached(self, extension: str, mime_type: str) -> Part:
        """Makes the part that attaches the file. The API goes by the name's extension too."""
        name = self.name
        if not name.lower().endswith(f".{extension}"):
            name += f".{extension}"
        return file_part(name, mime_type, self.data)

    def converted(self, why: str | None, remarks: list[str]) -> Part:
        """Writes the note that goes with a file that is sent as text."""
        reason = f", because {why}" if why else ""
        opening = f"{self.name} was converted to text{reason}."
        return f"[{' '.join([opening, *remarks])}]"

    def unsupported(self, mime_type: str) -> Part:
        return f"{self.name} was not in a supported format: {mime_type} is not supported"


def name_of(chunk: FileChunk) -> str:
    """Gives a file's name without its folders or control characters."""
    path = sendable(str(chunk.name or "")).replace("\\", "/").rstrip("/")
    name = _CONTROL.sub(" ", path.rpartition("/")[2]).strip()
    if len(name) > MAX_NAME:
        end = f"...{name[-KEPT_END:]}"
        name = name[: MAX_NAME - len(end)] + end
    return name if name.strip(".") else UNNAMED


def describe(chunk: FileChunk) -> File:
    """Makes a `File` of a chunk, whose fields a tool may have filled with anything."""
    name = name_of(chunk)
    label = sendable(str(chunk.mime_type or ""))
    claimed = label.partition(";")[0].strip().lower()
    if claimed.endswith("/octet-stream") or not _MIME_TYPE.fullmatch(claimed):
        claimed = guess_mime_type(f"./{name}") or UNKNOWN

    data: object = chunk.data or b""
    if isinstance(data, str):
        return File(name, claimed, "utf-8", sendable(data).encode())
    charset = _charset(label) if ";" in label else None
    return File(name, claimed, charset, bytes(chunk.data or b""))


def _charset(label: str) -> str | None:
    header = Message()
    header["content-type"] = label
    return header.get_content_charset()

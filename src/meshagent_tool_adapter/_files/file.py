"""A tool's file, with a safe name, and what every reader may ask about it."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from email.message import Message
from functools import cached_property

from meshagent.api.mime_types import guess_mime_type

from .._base.measure import sendable
from .._base.model import Options, Part
from .._base.wire import file_part
from ..chunks import FileChunk
from . import decoding, office

UNNAMED = "file"
UNKNOWN = "application/octet-stream"
MAX_NAME = 120

# What a reader returns when it must wait, which it does without holding a worker.
type Later = Callable[[], Awaitable[list[Part]]]

_MIME_TYPE = re.compile(r"[\w.+-]{1,30}/[\w.+-]{1,100}", re.ASCII)
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


@dataclass(frozen=True)
class File:
    name: str  # bare, on one line and never empty
    claimed: str  # the type that the label or else the name gives
    charset: str | None
    data: bytes

    @cached_property
    def office(self) -> str | None:
        """The proper extension of an office document."""
        return office.identify(self.data, self.name, self.claimed)

    @cached_property
    def _decoded(self) -> tuple[str, str | None] | None:
        return decoding.decode(self.data, self.charset, self.claimed)

    @property
    def text(self) -> str | None:
        """None for a binary file."""
        return self._decoded[0] if self._decoded else None

    @property
    def guess(self) -> list[Part]:
        """A note, if the text's encoding was guessed."""
        encoding = self._decoded and self._decoded[1]
        return [f"[{self.name} was read as {encoding}, which is a guess.]"] if encoding else []

    def obstacle(self, options: Options) -> str | None:
        """Why a sound document cannot be attached, if it cannot."""
        if not options.supports_files:
            return options.why_no_files
        if not options.space:
            return "this output holds no more attachments"
        if len(self.data) > options.space:
            return f"at {len(self.data) / 1e6:.1f} MB it is too large to attach"
        return None

    def attached(self, extension: str, mime_type: str) -> Part:
        # The API goes by the extension too.
        name = self.name + ("" if self.name.lower().endswith(f".{extension}") else f".{extension}")
        return file_part(name, mime_type, self.data)

    def converted(self, why: str | None, remarks: list[str]) -> Part:
        opening = f"{self.name} was converted to text{f', because {why}' if why else ''}."
        return f"[{' '.join([opening, *remarks])}]"

    def unsupported(self, mime_type: str) -> Part:
        return f"{self.name} was not in a supported format: {mime_type} is not supported"


def name_of(chunk: FileChunk) -> str:
    path = sendable(str(chunk.name or "")).replace("\\", "/").rstrip("/")
    name = _CONTROL.sub(" ", path.rpartition("/")[2]).strip()
    if len(name) > MAX_NAME:
        name = f"{name[: MAX_NAME - 23]}...{name[-20:]}"
    return name if name.strip(".") else UNNAMED


def describe(chunk: FileChunk) -> File:
    name = name_of(chunk)
    label = sendable(str(chunk.mime_type or ""))
    claimed = label.partition(";")[0].strip().lower()
    if claimed.endswith("/octet-stream") or not _MIME_TYPE.fullmatch(claimed):
        claimed = guess_mime_type(f"./{name}") or UNKNOWN

    data: object = chunk.data or b""
    if isinstance(data, str):
        return File(name, claimed, "utf-8", sendable(data).encode())
    return File(name, claimed, _charset(label) if ";" in label else None, bytes(chunk.data or b""))


def _charset(label: str) -> str | None:
    header = Message()
    header["content-type"] = label
    return header.get_content_charset()

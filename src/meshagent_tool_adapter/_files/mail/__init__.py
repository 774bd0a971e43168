"""Mail: its headers, its body once, and its attachments by name and size."""

import email
import email.policy
import re
from collections.abc import Iterator
from email.message import EmailMessage, Message
from typing import Any, cast

from ..._base.model import Options, Part
from ...chunks import TextChunk
from .. import decoding
from ..file import File
from ..kinds import Unusable
from .invitation import invitation

MAX_BYTES = 100_000_000
HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")

_BODIES = ("text/plain", "text/html", "text/markdown", "text/x-markdown", "text/enriched")
_CALENDARS = ("text/calendar", "application/ics")
_ENCODED_MAIL = "application/x-encoded-mail"
_LISTED = "Attachments:"
_NOT_WORDS = re.compile(r"!\[[^\]\n]{0,500}\]\([^)\s]*|\b\w+://\S+")  # pictures and addresses

type Leaves = list[tuple[Message, str | None]]  # each part, with its text if it has been read


class _Message(EmailMessage):
    def get_content_type(self) -> str:
        """The parser would take an enclosed mail's base64 for that mail's body."""
        kind, encoding = super().get_content_type(), str(self["Content-Transfer-Encoding"]).lower()
        is_encoded = encoding in ("base64", "quoted-printable")
        return (
            _ENCODED_MAIL if is_encoded and kind in ("message/rfc822", "message/global") else kind
        )


class _Policy(email.policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        """The parser does not know "base64" if a space follows it."""
        return super().header_fetch_parse(name, value.rstrip())


def read(file: File, options: Options) -> list[Part] | None:
    if len(file.data) > MAX_BYTES:
        raise Unusable(f"the mail is too large (the limit is {MAX_BYTES // 10**6} MB)")
    # Windows' editors save mail as UTF-16, or with a byte-order mark.
    marked = file.data.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf"))
    message = _parsed((file.text or "").encode() if marked else file.data)
    if not any(name in message for name in (*HEADERS, "Content-Type")):
        return None
    text = _written(message)
    remarks = ["Attachments are listed, and not opened."] * (f"\n{_LISTED}\n- " in f"\n{text}")
    if {name.title() for name in message} - set(HEADERS):
        remarks.append("Other headers are left out.")
    return [TextChunk(text=text), file.converted(None, remarks)]


def _parsed(data: bytes) -> Message:
    return email.message_from_bytes(data, _Message, policy=_Policy())


def _written(message: Message) -> str:
    headers = "\n".join(f"{name}: {value}" for name, value in _headers(message))
    bodies, listed = [], []
    for part, body in _leaves(message, is_whole=True):
        if body is None:
            name = " ".join((part.get_filename() or "unnamed").split())
            listed.append(f"- {name} ({part.get_content_type()}, {len(_content(part))} bytes)")
        else:
            bodies.append(body)
    attachments = "\n".join([_LISTED, *listed]) if listed else ""
    # An invitation often comes twice: as a form of the body, and as a file.
    return "\n\n".join(filter(None, [headers, *dict.fromkeys(bodies), attachments]))


def _headers(message: Message) -> Iterator[tuple[str, str]]:
    for name in HEADERS:
        for field, raw in message.raw_items():
            if field.lower() == name.lower():
                text = raw.encode(errors="surrogateescape").decode(errors="replace")
                text = re.sub(r"(?<==\?)[\w-]+(?=\?)", lambda c: decoding.codec_for(c[0]), text)
                # As plain words: the address parser raises on some real addresses.
                words = str(email.policy.default.header_fetch_parse("Subject", text)).split()
                yield name, " ".join(words)


def _leaves(part: Message, is_whole: bool = False) -> Leaves:
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        return [(part, _body(part, is_whole))]
    children = [_leaves(child) for child in cast(list[Message], part.get_payload())]
    if part.get_content_subtype() != "alternative":
        return [leaf for leaves in children for leaf in leaves]
    # The same words in several forms, the richest last. One may be a stub, or only a picture.
    forms = [[leaf for leaf in leaves if _is_form(*leaf)] for leaves in children]
    most = max(map(_words, forms), default=0)
    richest = next((form for form in forms[::-1] if form and 2 * _words(form) >= most), [])
    return richest + [leaf for leaves in children for leaf in leaves if not _is_form(*leaf)]


def _is_form(part: Message, body: str | None) -> bool:
    return body is not None and part.get_content_type() not in _CALENDARS


def _words(leaves: Leaves) -> int:
    return sum(len(re.findall(r"\w", _NOT_WORDS.sub("", body or ""))) for _, body in leaves)


def _body(part: Message, is_whole: bool) -> str | None:
    """None for an attachment."""
    kind = part.get_content_type()
    if kind == _ENCODED_MAIL:
        return f"[Enclosed mail]\n{_written(_parsed(_content(part)))}"
    if kind in ("message/rfc822", "message/global") and part.is_multipart():
        return f"[Enclosed mail]\n{_written(cast(Message, part.get_payload(0)))}"
    if part.is_multipart():  # a bounce's report, which is blocks of header lines
        return "\n\n".join(str(block).strip() for block in part.get_payload())
    if kind in _CALENDARS:
        return invitation(_text(part)) or None
    # A multipart without its boundaries is left as one text.
    is_text = kind in _BODIES or kind.startswith("multipart/")
    if not is_text or (part.get_content_disposition() == "attachment" and not is_whole):
        return None
    text, name = _text(part), " ".join((part.get_filename() or "").split())
    return f"[{name}]\n{text}" if name else text


def _content(part: Message) -> bytes:
    return cast(bytes, part.get_payload(decode=True) or b"")


def _text(part: Message) -> str:
    decoded = decoding.decode(_content(part), part.get_content_charset(), "text/plain")
    text, guess = decoded or ("", None)
    text = text.replace("\r\n", "\n")
    if text.strip() and part.get_content_type() == "text/html":
        from ..html import to_markdown

        text = to_markdown(text)
    return text.strip() + (f"\n[This was read as {guess}, which is a guess.]" if guess else "")

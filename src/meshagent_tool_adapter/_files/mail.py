"""Mail: its headers, its body once, and its attachments by name and size."""

import email
import email.policy
from collections.abc import Iterator
from email.message import EmailMessage, Message
from typing import cast

from .._base.model import Options, Part
from ..chunks import TextChunk
from . import decoding
from .file import File
from .kinds import Unusable

MAX_BYTES = 100_000_000
HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")


def read(file: File, options: Options) -> list[Part] | None:
    if len(file.data) > MAX_BYTES:
        raise Unusable(f"the mail is too large (the limit is {MAX_BYTES // 10**6} MB)")
    # Windows' editors save mail as UTF-16, or with a byte-order mark.
    marked = file.data.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf"))
    data = (file.text or "").encode() if marked else file.data
    message = email.message_from_bytes(data, policy=email.policy.default)
    if not any(name in message for name in (*HEADERS, "Content-Type")):
        return None
    left_out = "Attachments are listed, and not opened."
    return [TextChunk(text=_written(message)), file.converted(None, left_out)]


def _written(message: EmailMessage) -> str:
    headers = "\n".join(f"{name}: {value}" for name, value in _headers(message))
    bodies, listed = [], []
    for part, body in _leaves(message):
        if part.get_content_type() == "message/rfc822" and part.is_multipart():
            bodies.append(f"[Enclosed mail]\n{_written(cast(EmailMessage, part.get_payload(0)))}")
        elif part.get_content_maintype() == "message" and part.is_multipart():
            # A bounce's report, which is blocks of header lines.
            bodies += [str(block).strip() for block in part.get_payload()]
        elif body is not None:
            bodies.append(body)
        else:
            name = " ".join((part.get_filename() or "unnamed").split())
            listed.append(f"- {name} ({part.get_content_type()}, {len(_content(part))} bytes)")
    attachments = "\n".join(["Attachments:", *listed]) if listed else ""
    return "\n\n".join(filter(None, [headers, *bodies, attachments]))


def _headers(message: EmailMessage) -> Iterator[tuple[str, str]]:
    for name in HEADERS:
        for field, raw in message.raw_items():
            if field.lower() == name.lower():
                # As plain words: the address parser raises on some real addresses.
                text = raw.encode(errors="surrogateescape").decode(errors="replace")
                words = str(email.policy.default.header_fetch_parse("Subject", text)).split()
                yield name, " ".join(words)


def _leaves(part: Message) -> Iterator[tuple[Message, str | None]]:
    """Each part, with its text if it is a body."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        yield part, _text(part) if _is_body(part) else None
        return
    children = [list(_leaves(child)) for child in cast(list[Message], part.get_payload())]
    if part.get_content_subtype() == "alternative":
        # The same words in several forms, the richest last. Plain text is often only a stub.
        richest = next((leaves for leaves in children[::-1] if any(b for _, b in leaves)), [])
        yield from ((leaf, body) for leaf, body in richest if body is not None)
        children = [[(leaf, body) for leaf, body in leaves if body is None] for leaves in children]
    for leaves in children:
        yield from leaves


def _is_body(part: Message) -> bool:
    # A multipart without its boundaries is left as one text.
    textual = part.get_content_type() in ("text/plain", "text/html")
    textual |= part.get_content_maintype() == "multipart"
    return textual and part.get_content_disposition() != "attachment" and not part.get_filename()


def _content(part: Message) -> bytes:
    return cast(bytes, part.get_payload(decode=True) or b"")


def _text(part: Message) -> str:
    decoded = decoding.decode(_content(part), part.get_content_charset(), "text/plain")
    text = decoded[0].replace("\r\n", "\n") if decoded else ""
    if text.strip() and part.get_content_type() == "text/html":
        from .html import to_markdown

        text = to_markdown(text)
    return text.strip()

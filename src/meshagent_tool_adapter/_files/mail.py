"""Mail: its main headers, its body once, its other headers, and then its attachments."""

import email
import email.policy
import re
from collections.abc import Sequence
from email.message import EmailMessage, Message
from typing import Any, NamedTuple, cast

from .._base.internal_chunks import Enclosure, HintedText, Part
from .._base.options import Options
from ..chunks import FileChunk
from . import decoding
from .file import File, name_of
from .unusable import Unusable

MAX_BYTES = 100_000_000
HEADERS = ("From", "To", "Cc", "Bcc", "Reply-To", "Date", "Subject")
# A form of the body with less than this share of the fullest one's words is a stub.
MIN_WORDS = 0.5

_BODIES = ("text/plain", "text/html", "text/markdown", "text/x-markdown", "text/enriched")
_MAILS = ("message/rfc822", "message/global")
_ENCODED_MAIL = "application/x-encoded-mail"
_OF_THE_ENCODING = ("content-", "mime-version")  # headers that say nothing of a decoded mail
_NOT_WORDS = re.compile(r"!\[[^\]\n]{0,500}\]\([^)\s]*|\b\w+://\S+")  # pictures and addresses
# The label in "=?iso-8859-1?Q?Gr=FC=DFe?=", or in "filename*=iso-8859-1''Gr%FC%DFe"
_CHARSET = re.compile(r"(?<==\?)[\w-]+(?=\?)|(?<=\*=)[\w-]+(?=')")


class _Leaf(NamedTuple):
    """A part that holds no others."""

    part: Message
    body: str | None  # None for an attachment
    files: Sequence[FileChunk] = ()  # the part itself, or the attachments of an enclosed mail


class _Mail(NamedTuple):
    text: str
    files: list[FileChunk]  # its attachments, and those of the mails that it encloses


class _Message(EmailMessage):
    def get_content_type(self) -> str:
        """Gives an encoded mail a type of our own, or its base64 would be parsed as the mail."""
        kind = super().get_content_type()
        encoding = str(self["Content-Transfer-Encoding"]).lower()
        is_encoded = encoding in ("base64", "quoted-printable")
        return _ENCODED_MAIL if is_encoded and kind in _MAILS else kind


class _Policy(email.policy.EmailPolicy):
    def header_fetch_parse(self, name: str, value: str) -> Any:
        """Strips a header's end. The parser does not know "base64" if a space follows it."""
        return super().header_fetch_parse(name, _with_pythons_charsets(value.rstrip()))


def read(file: File, options: Options) -> list[Part] | None:
    """Gives a mail as text; None if it has none of a mail's headers."""
    if len(file.data) > MAX_BYTES:
        raise Unusable(f"the mail is too large (the limit is {MAX_BYTES // 10**6} MB)")
    # Windows' editors save mail as UTF-16, or with a byte-order mark.
    marked = file.data.startswith((b"\xff\xfe", b"\xfe\xff", b"\xef\xbb\xbf"))
    message = _parsed((file.text or "").encode() if marked else file.data)
    if not any(name in message for name in (*HEADERS, "Content-Type")):
        return None
    text, files = _written(message)
    return [HintedText(text=text, hint="md"), file.converted(None, []), *map(_enclosure, files)]


def _enclosure(file: FileChunk) -> Enclosure:
    heading = Enclosure(f"[Attachment: {name_of(file)}]")
    heading.file = file
    return heading


def _parsed(data: bytes) -> Message:
    return email.message_from_bytes(data, _Message, policy=_Policy())


def _written(message: Message) -> _Mail:
    """Writes a mail's main headers, its bodies, the list of its attachments, and other headers."""
    leaves = _leaves(message, is_whole=True)
    bodies = dict.fromkeys(leaf.body for leaf in leaves if leaf.body)
    listed = [
        f"- {name_of(file)} ({leaf.part.get_content_type()}, {len(file.data)} bytes)"
        for leaf in leaves
        if leaf.body is None
        for file in leaf.files
    ]
    main, others = _headers(message)
    blocks = [
        "\n".join(main),
        *bodies,
        _under("Attachments:", listed),
        _under("Other headers:", others),
    ]
    return _Mail(
        "\n\n".join(filter(None, blocks)), [file for leaf in leaves for file in leaf.files]
    )


def _under(heading: str, lines: list[str]) -> str:
    return "\n".join([heading, *lines]) if lines else ""


def _headers(message: Message) -> tuple[list[str], list[str]]:
    """Writes the headers that a reader sees, and then the others."""
    fields = list(message.raw_items())
    main = [
        _header(name, raw) for name in HEADERS for field, raw in fields if field.title() == name
    ]
    others = [
        _header(field, raw)
        for field, raw in fields
        if field.title() not in HEADERS and not field.lower().startswith(_OF_THE_ENCODING)
    ]
    return main, others


def _header(name: str, raw: str) -> str:
    """Writes a header, decoded and on one line."""
    text = raw.encode(errors="surrogateescape").decode(errors="replace")
    text = _with_pythons_charsets(text)
    # Every header is read as plain words, since the address parser raises on some real addresses.
    words = str(email.policy.default.header_fetch_parse("Subject", text)).split()
    return f"{name}: {' '.join(words)}"


def _with_pythons_charsets(header: str) -> str:
    """Renames a header's charsets, so that the parser reads them as a browser would."""
    return _CHARSET.sub(lambda label: decoding.codec_for(label[0]) or label[0], header)


def _leaves(part: Message, is_whole: bool = False) -> list[_Leaf]:
    """Lists the parts inside a part. Of a body that comes in several forms, it keeps one."""
    if part.get_content_maintype() != "multipart" or not part.is_multipart():
        return [_leaf(part, is_whole)]
    children = [_leaves(child) for child in cast(list[Message], part.get_payload())]
    everything = [leaf for leaves in children for leaf in leaves]
    if part.get_content_subtype() != "alternative":
        return everything
    forms = [[leaf for leaf in leaves if leaf.body is not None] for leaves in children]
    return _richest(forms) + [leaf for leaf in everything if leaf.body is None]


def _richest(forms: list[list[_Leaf]]) -> list[_Leaf]:
    """Chooses the last form, as mail readers do, unless it is a stub or only a picture."""
    most = max(map(_letters, forms), default=0)
    for form in reversed(forms):
        if form and _letters(form) >= MIN_WORDS * most:
            return form
    return []


def _letters(leaves: list[_Leaf]) -> int:
    texts = [_NOT_WORDS.sub("", leaf.body or "") for leaf in leaves]
    return sum(len(re.findall(r"\w", text)) for text in texts)


def _leaf(part: Message, is_whole: bool) -> _Leaf:
    """Reads a part as an enclosed mail, as a body, or else as an attachment."""
    kind = part.get_content_type()
    if kind == _ENCODED_MAIL or (kind in _MAILS and part.is_multipart()):
        inner = _parsed(_content(part)) if kind == _ENCODED_MAIL else part.get_payload(0)
        text, files = _written(cast(Message, inner))
        return _Leaf(part, f"[Enclosed mail]\n{text}", files)
    body = _body(part, is_whole)
    if body is not None:
        return _Leaf(part, body)
    charset = part.get_content_charset()
    label = f"{kind}; charset={charset}" if charset else kind
    file = FileChunk(name=part.get_filename() or "", mime_type=label, data=_content(part))
    return _Leaf(part, None, [file])


def _body(part: Message, is_whole: bool) -> str | None:
    """Gives a part's text; None for an attachment."""
    kind = part.get_content_type()
    if part.is_multipart():  # a bounce's report, which is blocks of header lines
        return "\n\n".join(str(block).strip() for block in part.get_payload())
    # A multipart without its boundaries is left as one text.
    is_text = kind in _BODIES or kind.startswith("multipart/")
    if not is_text or (part.get_content_disposition() == "attachment" and not is_whole):
        return None
    text = _text(part)
    name = " ".join((part.get_filename() or "").split())
    return f"[{name}]\n{text}" if name else text


def _content(part: Message) -> bytes:
    return cast(bytes, part.get_payload(decode=True) or b"")


def _text(part: Message) -> str:
    """Decodes a part, and converts it if it is HTML."""
    decoded = decoding.decode(_content(part), part.get_content_charset(), "text/plain")
    text, remarks = decoded or ("", [])
    text = text.replace("\r\n", "\n")
    if text.strip() and part.get_content_type() == "text/html":
        from .html import to_markdown

        text = to_markdown(text)
    return "\n".join([text.strip(), *(f"[This {remark}.]" for remark in remarks)])

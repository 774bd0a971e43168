"""Tells what a file is by its bytes and the type that it claims."""

import mimetypes
import re
from pathlib import PurePosixPath

from .._base.internal_chunks import HintedText

# A file that claims one of these and lacks its signature is something else.
EXACT_TYPES = ("application/pdf", "image/png", "image/jpeg", "image/webp")

PDF_HEADER_WITHIN = 1024  # bytes from the start, as PDF readers allow
MAIL_HEADERS_WITHIN = 32_768
SAMPLE = 4096  # characters at an end of a text

# "<!DOCTYPE html>" or "<html>", perhaps after comments or an XML declaration.
_HTML = re.compile(
    r"\s*+(?:<!--.*?-->\s*+|<\?xml[^>]*>\s*+)*+<(?:!doctype\s+)?html[\s>]", re.I | re.S
)
_TAG = re.compile(r"<[A-Za-z!]")
_JSON = re.compile(r'\s*(?:\{|\[\s*[\[{"])')
# Lines such as "Subject: Hello", with their indented continuations, perhaps after an mbox line.
_HEADERS = re.compile(rb"(?:\xef\xbb\xbf)?(?:From .*\n)?(?:[!-9;-~]+:.*\n(?:[ \t].*\n)*)+")
_MAIL_FIELDS = re.compile(rb"^(from|mime-version|message-id|received):", re.I | re.M)


def is_pdf(data: bytes, claimed: str) -> bool:
    start = data.find(b"%PDF-", 0, PDF_HEADER_WITHIN)
    if start < 0:
        return False
    # Readers allow junk before the header, but a text or an archive may hold one too.
    return claimed == "application/pdf" or not data[:start].strip(b"\xef\xbb\xbf \t\r\n")


def is_html(text: str, claimed: str) -> bool:
    if claimed in ("text/html", "application/xhtml+xml"):
        return bool(_TAG.search(text)) and not _JSON.match(text)
    return bool(_HTML.match(text[:SAMPLE]))


def is_mail(data: bytes, claimed: str) -> bool:
    """Whether a file claims to be mail, or claims nothing and starts with a mail's headers."""
    if claimed == "message/rfc822":
        return True
    if claimed != "application/octet-stream":
        return False
    headers = _HEADERS.match(data[:MAIL_HEADERS_WITHIN])
    if not headers:
        return False
    fields = {field.lower() for field in _MAIL_FIELDS.findall(headers[0])}
    return b"from" in fields and len(fields) > 1


def is_notebook(text: str) -> bool:
    return bool(_JSON.match(text)) and '"nbformat"' in text[:SAMPLE] + text[-SAMPLE:]


def hint_for(name: str, claimed: str = "") -> str:
    """Gives the name's extension, or else the usual one for the type."""
    suffix = PurePosixPath(name).suffix or mimetypes.guess_extension(claimed) or ""
    return suffix[1:].lower()


def text_chunk(text: str, name: str = "", claimed: str = "") -> HintedText:
    """Makes a chunk of a text, with what its name and type tell the cutters."""
    may_be_json = claimed.endswith("json") or bool(_JSON.match(text))
    hint = hint_for(name, claimed) if name or claimed else ""
    return HintedText(text=text, hint=hint, may_be_json=may_be_json)

"""Finds the secrets that take several lines: PEM blocks and here-documents."""

import re
from collections.abc import Sequence

from .keys import SecretKeys, Span

_BASE64 = "[A-Za-z0-9+/]"
_BREAK = r"(?:\s|\\[nr])"  # A line break may be an escape, or may have become a space.
_BEGIN = re.compile("-{4,5}BEGIN")
# The BEGIN line, and then all up to the END line. If that is cut off, the base64 that is there.
_PEM = re.compile(
    rf"(?P<begin>{_BEGIN.pattern} [A-Z0-9 ]+-----)(?=[ \t\r]*\n|\\+[nr]| ?{_BASE64}{{20}})"
    r"(?:(?:(?!-BEGIN ).){0,20000}?-END [A-Z0-9 ]+-----"
    rf"|(?:{_BREAK}*+(?:{_BASE64}{{20,}}+=*|(?:Proc-Type|DEK-Info): \S+))+)",
    re.DOTALL,
)
# A full line of a key, or the short one that ends it.
_KEY_LINE = re.compile(
    rf"""(?<!\\)(?:{_BASE64}{{40,}}=*|{_BASE64}+=*(?=[\r\n\\](?:[\s"'+,]|\\|[nr])*-----END))"""
)
# "<<EOT", "<<~EOS.strip", "$(cat <<'EOF'"
_HERE_DOCUMENT = re.compile(
    r"""(?:"?\$\(cat ?)?<<[<~-]? ?["']?([A-Z_]{2,}\d*|eo[a-z])\b[^\n>]{0,20}\n"""
)


def pem_secrets(text: str, keys: SecretKeys, found: Sequence[Span], is_code: bool) -> list[Span]:
    """Finds the blocks whose BEGIN line names a secret, or lies in one that was found already."""
    if "-BEGIN " not in text:
        return []
    in_a_secret = {begin.start() for span in found for begin in _BEGIN.finditer(text, *span)}
    spans: list[Span] = []
    for block in _PEM.finditer(text):
        is_secret = block.start() in in_a_secret or any(keys.mentions_in(block["begin"]))
        if is_secret and is_code:  # Quotes and operators may stand between the lines.
            spans += [line.span() for line in _KEY_LINE.finditer(text, *block.span())]
        elif is_secret:
            spans.append(block.span())
    return spans


def here_document_at(text: str, start: int) -> Span | None:
    """Finds the lines of a here-document that opens here. If it is cut off, all are its."""
    opening = _HERE_DOCUMENT.match(text, start)
    if opening is None:
        return None
    closing = re.compile(rf"\r?\n[ \t]*{opening[1]}\b").search(text, opening.end() - 1)
    return opening.end(), closing.start() if closing else len(text)

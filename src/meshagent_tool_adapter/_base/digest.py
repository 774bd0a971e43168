"""Names a text by its content."""

import hashlib

HANDLE_LENGTH = 12  # hexadecimal digits
HANDLE = f"[0-9a-f]{{{HANDLE_LENGTH}}}"  # the pattern of a handle
PIECE = 1 << 20  # characters that are encoded at a time, so that a huge text is never copied


def handle_for(text: str) -> str:
    """Gives the same for the same text, so that a restored thread gets the handles that it had."""
    digest = hashlib.sha256()
    for start in range(0, len(text), PIECE):
        digest.update(text[start : start + PIECE].encode(errors="surrogatepass"))
    return digest.hexdigest()[:HANDLE_LENGTH]

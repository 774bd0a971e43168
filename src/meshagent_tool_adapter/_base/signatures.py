"""Tells an image by its first bytes."""

import re

# Long enough that no text begins this way by chance, as "BMW" would with a bitmap's "BM".
_IMAGES = {
    "image/png": rb"\x89PNG",
    "image/jpeg": rb"\xff\xd8\xff",
    "image/gif": rb"GIF8[79]a.{0,8}[\x00-\x08]",
    "image/webp": rb"RIFF....WEBP",
    "image/tiff": rb"II[*+]\x00|MM\x00[*+]",
    "image/bmp": rb"BM.{12}[\x0c-\x7c]\x00\x00\x00",
    "image/avif": rb"....ftypavi[fs]",
    "image/heic": rb"....ftyp(?:hei[cx]|mif1)",
    "image/x-icon": rb"\x00\x00\x01\x00[\x01-\x20]\x00",
    "image/jp2": rb"\x00\x00\x00\x0cjP  ",
    "image/x-portable-anymap": rb"P[4-6]\n\d+ \d+\n",
}
_SIGNATURES = {mime_type: re.compile(start, re.DOTALL) for mime_type, start in _IMAGES.items()}


def image_type(data: bytes) -> str | None:
    return next((kind for kind, start in _SIGNATURES.items() if start.match(data)), None)

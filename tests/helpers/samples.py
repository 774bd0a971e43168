"""Builds tool results."""

import base64
import io
import json
import random
import zipfile

from PIL import Image
from pypdf import PdfWriter
from pypdf.generic import ContentStream, DictionaryObject, NameObject

from meshagent_tool_adapter import FileChunk, TextChunk


def file(data, name="a.bin", label="application/octet-stream"):
    return FileChunk(name=name, mime_type=label, data=data)


def b64(data):
    return base64.b64encode(data).decode()


def saved(picture, format="PNG", **options):
    buffer = io.BytesIO()
    picture.save(buffer, format, **options)
    return buffer.getvalue()


def flag(size=(64, 32)):
    """Green, with a white top left quarter."""
    picture = Image.new("RGB", size, (0, 128, 0))
    picture.paste("white", (0, 0, size[0] // 2, size[1] // 2))
    return picture


def speckle(side=48, seed=0):
    """A picture that does not compress."""
    return Image.frombytes("RGB", (side, side), random.Random(seed).randbytes(3 * side * side))


def png(seed=0):
    return saved(speckle(seed=seed))


def pdf(*pages, ballast=0, password=None):
    writer = PdfWriter()
    for text in pages:
        page = writer.add_blank_page(400, 100)
        font = _names(Type=NameObject("/Font"), Subtype=NameObject("/Type1"))
        font[NameObject("/BaseFont")] = NameObject("/Courier")
        page[NameObject("/Resources")] = _names(Font=_names(F=font))
        content = ContentStream(None, writer)
        content.set_data(f"BT /F 10 Tf 9 50 Td ({text}) Tj ET".encode())
        page.replace_contents(content)
    if ballast:
        writer.add_attachment("ballast", bytes(ballast))
    if password is not None:
        writer.encrypt(password, "owner", algorithm="RC4-128")
    buffer = io.BytesIO()
    writer.write(buffer)
    return buffer.getvalue()


def _names(**entries):
    return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def lines(count, end="\n"):
    return "".join(f"line {number:07} of a long and uneventful log{end}" for number in range(count))


def records(count):
    return [{"id": n, "city": f"town {n}", "area": n / 4, "zones": [1, 2]} for n in range(count)]


def mcp(*blocks, structured=None, error=False):
    """Strings become text blocks and bytes image blocks."""
    content = [_block(block) | {"annotations": None, "meta": None} for block in blocks]
    result = {"meta": None, "content": content, "structuredContent": structured, "isError": error}
    return TextChunk(text=json.dumps(result, separators=(",", ":")))


def _block(block):
    if isinstance(block, bytes):
        return {"type": "image", "data": b64(block), "mimeType": "image/png"}
    return {"type": "text", "text": block} if isinstance(block, str) else block

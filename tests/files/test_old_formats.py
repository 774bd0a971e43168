"""What the note says of a doc or ppt file, whose text cannot be marked."""

import io
import struct

import pytest
from xlwt.CompoundDoc import XlsDoc

from meshagent_tool_adapter._files.documents.old_formats import of_doc, of_ppt

SECTOR = 512


def doc(properties=b"", headers=0, comments=0):
    """A container with a main stream, whose page 1 holds these properties, and a table stream."""
    main = bytearray(8 * SECTOR)
    struct.pack_into("<i4xi", main, 84, headers, comments)
    struct.pack_into("<II", main, 250, 0, 12)
    main[SECTOR : SECTOR + len(properties)] = properties
    table = struct.pack("<III", 0, 0, 1).ljust(8 * SECTOR, b"\0")
    XlsDoc().save(buffer := io.BytesIO(), bytes(main) + table)

    # That is one stream of 16 sectors, named Workbook. Its second half gets an entry of its own.
    data = bytearray(buffer.getvalue())
    entry = data.index("Workbook".encode("utf-16-le"))
    for at, name, sibling, first in [(entry, "WordDocument", 2, 0), (entry + 128, "0Table", -1, 8)]:
        written = f"{name}\0".encode("utf-16-le")
        struct.pack_into("<64sHBBiii", data, at, written, len(written), 2, 1, -1, sibling, -1)
        struct.pack_into("<iI", data, at + 116, first, 8 * SECTOR)
    (chains,) = struct.unpack_from("<i", data, 76)
    for last in (7, 15):  # where each stream's chain of sectors ends
        struct.pack_into("<i", data, SECTOR * (1 + chains) + 4 * last, -2)
    return bytes(data)


@pytest.mark.parametrize(
    ("data", "left_out", "unmarked"),
    [
        (doc(headers=12), [], []),
        (doc(headers=40, comments=9), ["comments", "headers or footers"], []),
        (doc(b"\x48\x2a\x01"), [], ["superscripts"]),
        (doc(b"\x48\x2a\x00\x3c\x08\x01"), [], ["hidden text"]),
        (doc(b"\x55\x08\x01\x03\x6a"), ["pictures"], []),
    ],
    ids=range(5),
)
def test_a_docs_note_names_only_what_it_has(data, left_out, unmarked):
    assert of_doc(data) == (left_out, unmarked)


def test_a_doc_that_cannot_be_looked_into_may_have_anything():
    assert of_doc(doc()[:700]).unmarked == ["any superscripts or hidden text"]


@pytest.mark.parametrize(("flags", "is_named"), [(0b101, True), (0b001, False)])
def test_a_ppts_hidden_slides_are_named(flags, is_named):
    slide_show_info = struct.pack("<HHI10xH4x", 0, 0x03F9, 16, flags)
    assert ("hidden slides" in of_ppt(slide_show_info).unmarked) == is_named

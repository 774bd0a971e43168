import io
import struct

import pytest
from docx import Document
from pptx import Presentation

from documents import saved_document, workbook, xls
from samples import file, pdf, png, zipped
from support import send

OPEN_XML = "application/vnd.openxmlformats-officedocument"
ODT = "application/vnd.oasis.opendocument.text"
DOCX = zipped({"[Content_Types].xml": "<a/>", "word/document.xml": "<body/>"})


def compound(stream):
    """The skeleton of an Office 97 file: a header, an allocation table and a directory."""
    header = bytearray(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\xff"))
    struct.pack_into("<H16xi24xi", header, 30, 9, 1, 0)
    return bytes(header) + bytes(512) + stream.encode("utf-16-le").ljust(512, b"\0")


@pytest.mark.parametrize(
    ("data", "name", "mime_type"),
    [
        (pdf("a"), "download.pdf", "application/pdf"),
        (pdf("a", password=""), "download.pdf", "application/pdf"),
        (b"\r\n" + pdf("a") + bytes(2000), "download.pdf", "application/pdf"),
        (DOCX, "download.docx", f"{OPEN_XML}.wordprocessingml.document"),
        (workbook(S=[[7]]), "download.xlsx", f"{OPEN_XML}.spreadsheetml.sheet"),
        (zipped({"mimetype": ODT}), "download.odt", ODT),
        (xls({(0, 0): 7}), "download.xls", "application/vnd.ms-excel"),
        (b"{\\rtf1 hello}\n", "download.rtf", "application/rtf"),
    ],
    ids=range(8),
)
def test_documents_are_known_by_their_bytes(data, name, mime_type):
    sent = send(file(data, "download"))
    assert sent.files == [(name, mime_type, data)]
    assert sent.text == ""


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("/tmp/dir/a.PDF", "a.PDF"),
        ("C:\\dir\\a.pdf", "a.pdf"),
        ("", "file.pdf"),
        (None, "file.pdf"),
        ("..", "file.pdf"),
        ("a\nb\udc80 {0} %s.pdf", "a b\ufffd {0} %s.pdf"),
        ("x" * 9999 + ".pdf", "x" * 97 + "..." + "x" * 16 + ".pdf"),
    ],
    ids=range(7),
)
def test_file_names_are_bare_and_never_empty(name, expected):
    assert send(file(pdf("a"), name)).files[0][0] == expected


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "a.pdf", "empty"),
        (pdf("a")[:99], "a.pdf", "damaged"),
        (pdf("a", password="x"), "a.pdf", "password"),
        (pdf(), "a.pdf", "no pages"),  # after a locked one, whose error PDFium repeats
        (bytes(99), "a.pdf", "damaged"),
        (DOCX[:99], "a.docx", "damaged"),
        (DOCX.replace(b"<body/>", b"<b0dy/>"), "a.docx", "damaged"),
        (zipped({"other": ""}), "a.docx", "damaged"),
        (compound("EncryptedPackage"), "a.xlsx", "password"),
        (compound("WordDocument")[:900], "a.doc", "damaged"),
        (zipped({"mimetype": ODT, "META-INF/manifest.xml": "encryption-data"}), "a", "password"),
        (b"{\\rtf1 hel", "a.rtf", "cut off"),
    ],
    ids=range(12),
)
def test_an_unusable_document_is_a_note_with_the_cause(data, name, cause):
    output = send(file(data, name)).output
    assert output.startswith(f"{name} was not sent: ")
    assert cause in output


def test_a_pdf_without_its_end_gives_what_text_it_has():
    output = send(file(pdf("Total 12")[:-12])).output
    assert output.startswith("Total 12\n")
    assert "damaged" in output


def test_a_pdf_too_large_to_attach_is_sent_as_text():
    output = send(file(pdf("one", "two", ballast=50_000_000), "a.pdf")).output
    assert output == (
        "[page 1]\none\n\n[page 2]\ntwo\n"
        "[This is only the text of a.pdf: at 50.0 MB it is too large to attach.]"
    )


def test_a_server_without_files():
    assert send(file(pdf("Total 12")), supports_files=False).output.startswith("Total 12\n")
    assert "no text" in send(file(pdf("")), supports_files=False).output
    assert "takes no files" in send(file(DOCX), supports_files=False).output


def test_a_very_long_pdf_gives_its_first_and_last_pages():
    output = send(file(pdf(*range(1, 1003))), supports_files=False).output
    assert "[page 1002]\n1002" in output
    assert "Pages 501 to 502 were not read" in output


@pytest.mark.parametrize(
    ("data", "name", "mime_type"),
    [
        (zipped({"a.pdf": pdf("a")}), "a.zip", "application/zip"),
        (zipped({"Index/Document.iwa": "x"}), "a.numbers", "application/vnd.apple.iwork"),
        (bytes(range(256)), "a", "application/octet-stream"),
        (b"\xff\xfb\x90" * 99, "a.mp3", "audio/mpeg"),
    ],
    ids=range(4),
)
def test_other_formats(data, name, mime_type):
    expected = f"{name} was not in a supported format: {mime_type} is not supported"
    assert send(file(data, name)).output == expected


def word_with_a_picture():
    document = Document()
    document.add_picture(io.BytesIO(png()))
    return document


def slides_with_a_picture():
    deck = Presentation()
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_picture(io.BytesIO(png()), 0, 0)
    return deck


@pytest.mark.parametrize("build", [word_with_a_picture, slides_with_a_picture])
def test_an_attached_documents_pictures_are_said_to_be_unseen(build):
    sent = send(file(saved_document(build()), "a"))
    assert len(sent.files) == 1
    assert sent.text.startswith("[a has pictures, which you cannot see")

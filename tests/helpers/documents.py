"""Builds office documents, mail and notebooks."""

import io
import json
import struct
import zipfile
from email.message import EmailMessage

import openpyxl
import xlwt
from docx import Document
from pptx import Presentation
from pptx.util import Inches

from samples import b64, file, png, zipped
from support import send

OPEN_DOCUMENT = "application/vnd.oasis.opendocument"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
    for prefix, name in {
        "office": "office",
        "text": "text",
        "table": "table",
        "style": "style",
        "draw": "drawing",
        "presentation": "presentation",
    }.items()
)


def text_of(data, name="a", **options):
    return send(file(data, name), supports_files=False, **options).text


def saved_document(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def edited(data, name, old, new):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {member: archive.read(member) for member in archive.namelist()}
    assert old in members[name]
    return zipped(members | {name: members[name].replace(old, new)})


def docx(paragraphs=0):
    document = Document()
    document.add_heading("Quarterly report", 1)
    document.add_paragraph("apples", "List Bullet")
    paragraph = document.add_paragraph("10")
    paragraph.add_run("6").font.superscript = True
    paragraph.add_run(" t of CO")
    paragraph.add_run("2").font.subscript = True
    for cell, text in zip(document.add_table(1, 2).rows[0].cells, ("tea", "3"), strict=True):
        cell.text = text
    for number in range(paragraphs):
        document.add_paragraph(f"Paragraph {number} says little, at some length.")
    return saved_document(document)


def pptx():
    deck = Presentation()
    first = deck.slides.add_slide(deck.slide_layouts[5])
    first.shapes.title.text, first.notes_slide.notes_text_frame.text = "Plan", "Speak slowly"
    second = deck.slides.add_slide(deck.slide_layouts[6])
    table = second.shapes.add_table(1, 2, 0, 0, Inches(4), Inches(1)).table
    table.cell(0, 0).text, table.cell(0, 1).text = "tea", "3"
    return saved_document(deck)


def workbook(**sheets):
    """Each sheet is a list of rows, or a dict of cells by their address."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, cells in sheets.items():
        sheet = book.create_sheet(title)
        for entry in cells.items() if isinstance(cells, dict) else cells:
            sheet.__setitem__(*entry) if isinstance(cells, dict) else sheet.append(entry)
    return saved_document(book)


def xls(cells):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Sales")
    for (row, column), value in cells.items():
        style = xlwt.easyxf(num_format_str="yyyy-mm-dd" if hasattr(value, "year") else "General")
        sheet.write(row, column, value, style)
    return saved_document(book)


def xls_with_a_ring():
    """Its workbook lies in short sectors, the first of which names itself as the next."""
    data = bytearray(xls({(0, 0): 7}))
    root, book = (data.index(name.encode("utf-16-le")) for name in ("Root Entry", "Workbook"))
    struct.pack_into("<iI", data, root + 116, 1, 3584)  # the short sectors' start and size
    struct.pack_into("<iI", data, book + 116, 0, 64)
    struct.pack_into("<iI", data, 60, 0, 1)  # their table is sector 0, alone in its chain
    struct.pack_into("<i", data, 512 + 512 * struct.unpack_from("<i", data, 76)[0], -2)
    data[512:516] = bytes(4)
    return bytes(data)


def xlsb(cells):
    def record(kind, body=b""):
        return (
            (bytes([kind]) if kind < 128 else bytes([kind & 127 | 128, kind >> 7]))
            + bytes([len(body)])
            + body
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    rows = b"".join(
        record(0, struct.pack("<I", row) + bytes(13))
        + record(5, struct.pack("<IId", column, 0, value))
        for (row, column), value in cells.items()
    )
    sheet = [record(129), record(148, bytes(16)), record(145), rows, record(146), record(130)]
    book = [
        record(131),
        record(156, bytes(8) + wide("rId1") + wide("Sales")),
        record(144),
        record(157),
    ]
    link = '<Relationship Id="rId1" Target="worksheets/sheet1.bin" Type="worksheet"/>'
    return zipped(
        {
            "xl/workbook.bin": b"".join(book),
            "xl/_rels/workbook.bin.rels": f"<Relationships>{link}</Relationships>",
            "xl/worksheets/sheet1.bin": b"".join(sheet),
        }
    )


def open_document(kind, body, styles=""):
    content = (
        f"<office:document-content {NAMESPACES}><office:automatic-styles>{styles}"
        f"</office:automatic-styles><office:body><office:{kind}>{body}</office:{kind}>"
        "</office:body></office:document-content>"
    )
    members = {"mimetype": f"{OPEN_DOCUMENT}.{kind}", "META-INF/manifest.xml": "<manifest/>"}
    return zipped(members | {"content.xml": content})


def odt():
    style = '<style:style style:name="T1" style:family="text"><style:text-properties style:text-position="super 58%"/></style:style>'
    body = '<text:h text:outline-level="1">Plan</text:h><text:p>10<text:span text:style-name="T1">6</text:span></text:p>'
    return open_document("text", body, style)


def odp():
    def frame(text, kind):
        box = f"<draw:text-box><text:p>{text}</text:p></draw:text-box>"
        return f'<draw:frame presentation:class="{kind}">{box}</draw:frame>'

    notes = f"<presentation:notes>{frame('Speak slowly', 'notes')}</presentation:notes>"
    pages = [frame("Plan", "title") + notes, frame("Thanks", "outline")]
    return open_document("presentation", "".join(f"<draw:page>{p}</draw:page>" for p in pages))


def ods(empty_rows=1, empty_columns=1):
    def row(before):
        return f'<table:table-row>{before}<table:table-cell office:value-type="float" office:value="7"/></table:table-row>'

    gap = f'<table:table-row table:number-rows-repeated="{empty_rows}"><table:table-cell/></table:table-row>'
    far = row(f'<table:table-cell table:number-columns-repeated="{empty_columns}"/>')
    return open_document(
        "spreadsheet", f'<table:table table:name="Sales">{row("")}{gap}{far}</table:table>'
    )


def epub():
    package = (
        '<package xmlns="http://www.idpf.org/2007/opf"><manifest><item id="a" href="a.xhtml" '
        'media-type="application/xhtml+xml"/></manifest><spine><itemref idref="a"/></spine></package>'
    )
    container = '<container><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>'
    page = '<html xmlns="http://www.w3.org/1999/xhtml"><body><h1>Plan</h1><p>10<sup>6</sup></p></body></html>'
    members = {"mimetype": "application/epub+zip", "META-INF/container.xml": container}
    return zipped(members | {"a.opf": package, "a.xhtml": page})


RTF = rb"{\rtf1\ansi {\b Plan}\par 10{\super 6} CO{\sub 2} caf\'e9\par}"


def notebook(*outputs, source="plot(a)"):
    cells = [
        {"cell_type": "markdown", "source": ["# Plan\n", "words"]},
        {"cell_type": "code", "source": source, "outputs": outputs},
    ]
    about = {"language_info": {"name": "python"}}
    return json.dumps({"cells": cells, "metadata": about, "nbformat": 4}, indent=1).encode()


def mail():
    message = EmailMessage()
    message["From"], message["Subject"], message["X-Spam"] = "a@b.test", "Umsätze", "no"
    message.set_content("See the table.")
    message.add_alternative("<p>See the <b>tablé</b>.", subtype="html", charset="latin-1")
    message.add_attachment(png(), maintype="image", subtype="png", filename="chärt.png")
    return bytes(message)


OUTPUTS = [
    {"output_type": "stream", "text": ["one\n", "two\n"]},
    {"output_type": "display_data", "data": {"image/png": b64(png()), "text/plain": "<Figure>"}},
    {"output_type": "error", "traceback": ["\x1b[0;31mKeyError\x1b[0m: 3"]},
]

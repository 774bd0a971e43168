"""A PDF's text, and the child process that reads it."""

import asyncio
import io
import subprocess

import pytest
from pypdf import PdfWriter
from pypdf.generic import ArrayObject, DictionaryObject, NameObject, NumberObject, TextStringObject
from pypdfium2 import PdfDocument

from documents import text_of
from drawing import at, drawn, stream
from meshagent_tool_adapter._files import pdf as reader
from samples import file, flag, pdf, saved
from support import Adapter, convert, send, until


def lines_of(*pages, **options):
    return text_of(drawn(*pages, **options)).splitlines()[:-1]


CELLS = [
    *[(72, 700, "Item"), (250, 700, "Debit"), (400, 700, "Credit")],
    *[(72, 680, "Rent"), (250, 680, "900"), (72, 660, "Sale"), (400, 660, "800")],
    (400, 640, "700"),
]
TURNED = "0 1 -1 0 760 0 cm "


@pytest.mark.parametrize("cells", [CELLS, sorted(CELLS, key=lambda cell: cell[0])])
@pytest.mark.parametrize("turn", ["", "0.75 0 0 0.75 0 0 cm " + TURNED], ids=["upright", "turned"])
def test_a_figure_stays_under_its_heading_in_any_order_of_drawing(cells, turn):
    head, rent, sale, total = lines_of(turn + "".join(at(*cell) for cell in cells))
    assert (rent.split(), sale.split()) == (["Rent", "900"], ["Sale", "800"])
    assert rent.index("900") == head.index("Debit")
    assert sale.index("800") == total.index("700") == head.index("Credit")


def test_prose_in_two_columns_is_read_one_column_after_the_other():
    texts = [f"line {n} of a paragraph that runs on" if n % 3 else f"end {n}" for n in range(18)]
    page = "".join(at(72 + n // 9 * 250, 700 - n % 9 * 14, text) for n, text in enumerate(texts))
    assert lines_of(page) == texts


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("(10) Tj /F 7 Tf 4 Ts (-6) Tj /F 12 Tf 0 Ts ( g) Tj", ["10^-6^ g"]),
        ("(H) Tj /F 8 Tf -2 Ts (2) Tj /F 12 Tf 0 Ts (O) Tj", ["H~2~O"]),
        ("/F 7 Tf 4 Ts (1) Tj /F 12 Tf 0 Ts (2020 figures) Tj", ["^1^2020 figures"]),
        ("(S) Tj /F 9 Tf (MALL CAPITALS) Tj", ["SMALL CAPITALS"]),
        ("(to anne-) Tj 0 -14 Td (marie@example.org) Tj", ["to anne-", "marie@example.org"]),
        ("(shown) Tj 0 900 Td (off the page) Tj", ["shown"]),
    ],
)
def test_a_line(content, expected):
    assert lines_of(f"BT /F 12 Tf 72 700 Td {content} ET") == expected


@pytest.mark.parametrize(
    ("annotation", "expected"),
    [
        ("/FreeText/Contents(Zoe)", "[typed on the page] Zoe"),
        ("/Text/Contents(Is it?)", "[comment] Is it?"),
        ("/Link/A<</S/URI/URI(https://a.example)>>", "[link] https://a.example"),
        ("/StrikeOut", "[some text on this page is struck out]"),
    ],
)
def test_what_lies_on_top_of_a_page(annotation, expected):
    fields = f"/Annots[<</Rect[9 9 99 99]/Subtype{annotation}>>]"
    assert lines_of(at(72, 700, "Name:"), fields=fields) == ["Name:", expected]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (at(72, 700, "ACME", 28) + at(72, 684, "Ltd", 13), ["ACME", "Ltd"]),
        (
            at(72, 700, "Total", 24) + at(126, 706, "is due soon", 11),
            ["Total", "is", "due", "soon"],
        ),
        (at(72, 700, "Total", 24) + at(133, 706, "net", 12), ["Total", "net"]),
    ],
    ids=["under its base", "a phrase", "apart from its base"],
)
def test_a_script_is_short_and_touches_its_base(page, expected):
    assert " ".join(lines_of(page)).split() == expected


@pytest.mark.parametrize("rest", ["", " of the usual kind"])
def test_a_script_is_found_in_a_long_line(rest):
    content = f"(A dose of not more than 10) Tj /F 7 Tf 4 Ts (n) Tj /F 12 Tf 0 Ts ({rest}) Tj"
    assert lines_of(f"BT /F 12 Tf 72 700 Td {content} ET") == [
        f"A dose of not more than 10^n^{rest}"
    ]


def test_only_a_table_is_padded():
    page = at(250, 740, "A title") + at(400, 720, "Draft") + at(500, 720, "today")
    page += "".join(at(72, 700 - 14 * n, "Some words of an ordinary line") for n in range(3))
    page += at(100, 600, "tea") + at(500, 600, "3") + at(100, 586, "coffee") + at(500, 586, "4")
    title, draft, *_, tea, coffee = lines_of(page)
    assert (title, draft) == ("A title", "Draft  today")
    assert (tea, coffee) == ("tea     3", "coffee  4")


def test_a_row_that_is_drawn_in_one_stroke_keeps_its_columns():
    label = "little items in the list, as it is"
    rows = [f"[({label}) -{gap} (900)] TJ 0 -14 Td" for gap in (1500, 4500)]
    debit, credit = lines_of(f"BT /F 12 Tf 72 700 Td {' '.join(rows)} ET")
    assert debit.index("900") < credit.index("900")


def test_text_that_runs_right_to_left_is_pdfiums_own():
    codes = b"1 beginbfrange <61> <7A> <05D0> endbfrange"  # its letters are Hebrew
    font = "/Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 3 0 R>>>>"
    page = "".join(at(x, y, f"abc{'de'[x > 99]} fgh") for y in (700, 680) for x in (72, 300))
    data = drawn(page, objects=[stream(codes)], fields=f"/Resources<<{font}>>")
    own = PdfDocument(data)[0].get_textpage().get_text_range()
    assert "\u05d0" in own
    assert text_of(data).splitlines()[:-1] == own.splitlines()


def test_hidden_text_is_named():
    assert "Hidden text" in text_of(drawn("3 Tr " + at(72, 700, "unseen")))


@pytest.mark.parametrize(("size", "pictures"), [("612 0 0 792", 1), ("60 0 0 60", 0)])
def test_a_stamped_scan_is_drawn_and_a_logo_is_not(size, pictures):
    fields = "/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"
    data = drawn(
        f"q {size} 0 0 cm /X Do Q {at(400, 20, 'Received')}", objects=[stream(b"a", fields)]
    )
    sent = send(file(data), supports_files=False)
    assert len(sent.images) == pictures
    assert sent.text.startswith("Received")


def test_a_pdfs_filled_fields():
    writer = PdfWriter(clone_from=io.BytesIO(pdf("Name:")))
    field = {
        "/Subtype": NameObject("/Widget"),
        "/FT": NameObject("/Tx"),
        "/T": TextStringObject("name"),
        "/V": TextStringObject("Zoë"),
        "/Rect": ArrayObject(map(NumberObject, (0, 0, 90, 20))),
    }
    added = writer.add_annotation(0, DictionaryObject({NameObject(k): v for k, v in field.items()}))
    form = DictionaryObject({NameObject("/Fields"): ArrayObject([added.indirect_reference])})
    writer.root_object[NameObject("/AcroForm")] = form
    writer.write(buffer := io.BytesIO())
    assert text_of(buffer.getvalue()).startswith("Name:\n[form field] name: Zoë\n")


def test_a_scan_goes_as_pictures_up_to_a_limit():
    scan = saved(flag(), "PDF", save_all=True, append_images=[flag()] * 11)
    sent = send(file(scan), supports_files=False)
    assert len(sent.images) == 10
    assert "Scanned pages left out: 2" in sent.text
    assert "it is a scan" in text_of(scan, supports_images=False)


def test_a_page_count_that_is_only_a_claim_is_damage():
    assert "damaged" in send(file(drawn("", count=5))).output


def endless(*pages):
    """A page that says "/X Do" draws a hundred million lines."""
    form = "/Subtype/Form/BBox[0 0 612 792]"
    forms = [
        stream(b"/X Do\n" * 10, f"{form}/Resources<</XObject<</X {4 + n} 0 R>>>>") for n in range(8)
    ]
    return drawn(*pages, objects=[*forms, stream(b"0 0 m 9 9 l S", form)])


def test_past_a_limit_the_pages_so_far_are_sent(monkeypatch):
    monkeypatch.setattr(reader, "PAGE_SECONDS", 1)
    text = text_of(endless(at(72, 700, "one"), "/X Do", at(72, 700, "three")))
    assert text.startswith("[page 1]\none\n[This is only")
    assert "reading stopped after page 1 of 3" in text


def test_a_pdf_that_cannot_be_opened_in_time_is_a_note(monkeypatch):
    monkeypatch.setattr(reader, "SECONDS", 0.001)
    assert text_of(pdf("a")).startswith("a was not sent: the PDF could not be opened")


@pytest.fixture
def children(monkeypatch):
    started = []

    class Recorded(subprocess.Popen):
        def __init__(self, *arguments, **options):
            super().__init__(*arguments, **options)
            started.append(self)

    monkeypatch.setattr(subprocess, "Popen", Recorded)
    return started


def test_a_sound_pdf_is_attached_without_a_child(children):
    assert send(file(pdf("a"))).files
    assert children == []


async def test_few_run_at_once_no_other_file_waits_and_cancelling_ends_them(children):
    slow, adapter = file(endless("/X Do")), Adapter(supports_files=False)
    tasks = [asyncio.create_task(convert(adapter, slow)) for _ in range(6)]
    await until(lambda: len(children) == 4)
    await convert(adapter, file(b"hello", "a.txt"))
    await convert(Adapter(), file(pdf("a")))
    assert not any(task.done() for task in tasks)
    for task in tasks:
        task.cancel()
    await until(lambda: all(child.returncode is not None for child in children))
    assert len(children) == 4

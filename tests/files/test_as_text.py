"""Documents that cannot be attached."""

import asyncio
import datetime as dt
import io
import multiprocessing
import os
import random
import resource
import struct
import warnings
import zipfile

import pytest
import xlrd

from documents import (
    OUTPUTS,
    RTF,
    docx,
    edited,
    epub,
    mail,
    notebook,
    odp,
    ods,
    odt,
    pptx,
    text_of,
    workbook,
    xls,
    xls_with_a_ring,
    xlsb,
)
from reading import Conversation, handles
from samples import file, flag, saved, zipped
from support import KEY, Adapter, Redacting, convert, send


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (docx, ["# Quarterly report", "- apples", "10^6^ t of CO~2~", "| tea | 3 |"]),
        (odt, ["# Plan", "10^6^"]),
        (epub, ["# Plan", "10^6^"]),
        (lambda: RTF, ["**Plan**", "10^6^ CO~2~ café"]),
        (pptx, ["[slide 1]", "## Plan", "> Speak slowly", "[slide 2]", "| tea | 3 |"]),
        (odp, ["[slide 1]", "## Plan", "> Speak slowly", "[slide 2]", "Thanks"]),
        (ods, ["## Sales (2 rows, 2 columns)", "| 7 |  |", "|  | 7 |"]),
        (
            lambda: xlsb({(0, 0): 7, (1, 0): 0.5}),
            ["## Sales (2 rows, 1 column)", "| 7 |", "| 0.5 |"],
        ),
        (
            lambda: xls({(0, 0): 7, (0, 1): dt.date(2027, 1, 2), (0, 2): True}),
            ["| 7 | 2027-01-02 | TRUE |"],
        ),
    ],
    ids=["docx", "odt", "epub", "rtf", "pptx", "odp", "ods", "xlsb", "xls"],
)
def test_each_format(build, expected):
    *text, note = text_of(build()).splitlines()
    assert [line for line in text if line in expected] == expected
    assert note.startswith("[a was converted to text")


@pytest.mark.parametrize("build", [epub, odp, ods, lambda: xlsb({(0, 0): 7})])
def test_what_the_api_does_not_take_is_text_by_default(build):
    assert "[a.bin was converted to text. " in send(file(build())).output


def test_cells_read_as_a_person_sees_them():
    row = [
        7,
        0.1 + 0.2,
        dt.datetime(2027, 1, 2, 3, 4),
        dt.timedelta(hours=30),
        False,
        "a|b\nc",
        "#DIV/0!",
        "007",
    ]
    expected = "| 7 | 0.3 | 2027-01-02 03:04:00 | 30:00:00 | FALSE | a\\|b<br>c | #DIV/0! | 007 |"
    assert text_of(workbook(S=[row])).splitlines()[1] == expected


def test_a_formula_that_was_never_worked_out_is_shown():
    assert "| 1 | =IF(A1<2,3,4) |" in text_of(workbook(S=[[1, "=IF(A1<2,3,4)"]]))


def test_an_error_in_an_open_document_cell():
    error = b'"string" office:string-value="" calcext:value-type="error">'
    error += b"<text:p>#DIV/0!</text:p></table:table-cell>"
    assert "| #DIV/0! |" in text_of(
        edited(ods(), "content.xml", b'"float" office:value="7"/>', error)
    )


def test_an_old_workbook_that_only_the_second_reader_opens():
    data = bytearray(xls({(0, 0): "tea"}))
    style = data.index(b"\x93\x02\x04\x00")  # a STYLE record becomes a NAME that is too short
    data[style : style + 2] = b"\x18\x00"
    with pytest.raises(struct.error):
        xlrd.open_workbook(file_contents=bytes(data))
    assert "| tea |" in text_of(bytes(data))


def test_a_word_under_a_reading_aid_is_kept():
    ruby = "<w:ruby><w:rt><w:r><w:t>ちゃ</w:t></w:r></w:rt>"
    ruby += "<w:rubyBase><w:r><w:t>茶</w:t></w:r></w:rubyBase></w:ruby>"
    assert "| 茶 | 3 |" in text_of(
        edited(docx(), "word/document.xml", b"<w:t>tea</w:t>", ruby.encode())
    )


def test_notes_lose_their_page_number_field():
    field = b"slowly</text:p><text:p><text:page-number>&lt;number&gt;</text:page-number>"
    assert text_of(edited(odp(), "content.xml", b"slowly", field)) == text_of(odp())


def test_sheets_share_the_budget():
    long = [[n, f"customer {n}"] for n in range(400)]
    data = workbook(
        **{f"Long{n}": long for n in range(12)},
        Rates=[["vat"], [19]],
        **{f"More{n}": long for n in range(12)},
    )
    text = text_of(data)
    assert "## Rates (2 rows, 1 column)\n| vat |\n| --- |\n| 19 |\n" in text
    assert text.count("customer 399") == 24


@pytest.mark.parametrize(("rows", "is_attached"), [(1000, True), (1001, False)])
def test_a_sheet_is_attached_only_if_the_api_reads_all_of_it(rows, is_attached):
    sent = send(file(workbook(S=[[n] for n in range(rows)])))
    assert bool(sent.files) == is_attached
    assert (f"| {rows - 1} |" in sent.text) != is_attached


def test_a_workbook_that_the_reader_opens_is_not_damaged():
    with zipfile.ZipFile(io.BytesIO(workbook(S=[["tea"]]))) as archive:
        data = zipped({name.replace("/", "\\"): archive.read(name) for name in archive.namelist()})
    assert "| tea |" in text_of(data, "a.xlsx")


async def test_the_text_is_redacted_and_can_be_read_back():
    chat = Conversation(Redacting, supports_files=False)
    sent = await chat.send(file(workbook(S=[[n] for n in range(3000)] + [[KEY]])))
    assert "| [key] |" in sent.text
    assert "| 1500 |" in await chat.read(*handles(sent.text), find="1500")


@pytest.mark.parametrize(
    ("build", "name", "cause"),
    [
        (lambda: bytes(range(256)), "a.csv", "claims to be text/csv, but holds binary data"),
        (lambda: workbook(S=[]), "a.xlsx", "holds no values"),
        (lambda: rb"{\rtf1 }", "a.rtf", "holds no text"),
        (lambda: docx()[:9000], "a.docx", "damaged"),
        (lambda: zipped({"mimetype": "application/epub+zip"}), "a.epub", "damaged"),
        (lambda: zipped({"Index.zip": "x"}), "a.pages", "cannot be read"),
    ],
    ids=range(6),
)
def test_a_note_gives_the_true_cause(build, name, cause):
    output = text_of(build(), name)
    assert output.startswith(f"{name} was not sent: ")
    assert cause in output


def test_a_document_that_unpacks_to_too_much_is_refused_from_its_directory():
    data = bytearray(zipped({"word/document.xml": "<a/>"}))
    size = data.rindex(b"PK\x01\x02") + 24
    data[size : size + 4] = (10**9).to_bytes(4, "little")
    assert "the limit is 400 MB" in text_of(bytes(data))


def test_reading_leaves_the_log_and_the_warning_filters_alone(caplog):
    def read_some():
        for data in (saved(flag(), "BMP"), *(random.Random(n).randbytes(999) for n in range(20))):
            asyncio.run(convert(Adapter(), file(data)))

    read_some()  # a library may add a filter of its own when it is imported
    filters = list(warnings.filters)
    read_some()
    assert caplog.messages == []
    assert warnings.filters == filters


def in_a_child(work):
    """With 1 GB more memory than it starts with. A reader that aborts takes only the child."""

    def limited():
        with open("/proc/self/statm") as sizes:
            room = int(sizes.read().split()[5]) * os.sysconf("SC_PAGE_SIZE") + 2**30
        resource.setrlimit(resource.RLIMIT_DATA, (room, room))
        work()

    child = multiprocessing.get_context("fork").Process(target=limited, daemon=True)
    child.start()
    child.join(120)
    return child.exitcode


needs_linux = pytest.mark.skipif(not os.path.exists("/proc/self"), reason="needs Linux")


@pytest.mark.parametrize(
    "build",
    [
        lambda: workbook(S={"A1": 7, "XFD1048576": 7}),
        lambda: workbook(S={"A1": 7, "CH1048576": 7}),
        lambda: xlsb({(0, 0): 1, (10**6, 9000): 2}),
        lambda: ods(10**6, 9000),
    ],
    ids=["xlsx", "within the reader's own limit", "xlsb", "ods"],
)
@needs_linux
def test_a_sheet_past_the_limits_gets_a_note(build):
    assert "too large" in text_of(build())


@needs_linux
def test_the_other_sheets_are_read_all_the_same():
    assert "| 8 |" in text_of(workbook(Far={"A1": 7, "CH1048576": 7}, Near=[[8]]))


@needs_linux
def test_a_ring_of_sectors_is_damage():
    def work():
        assert "damaged" in text_of(xls_with_a_ring(), "a.xls")

    assert in_a_child(work) == 0


def damaged(data, rng):
    if data.startswith(b"PK") and rng.random() < 0.7:  # behind sound checksums
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = {name: archive.read(name) for name in archive.namelist()}
        name = rng.choice([n for n in members if "theme" not in n and "Layout" not in n])
        return zipped(members | {name: damaged(members[name], rng)})
    data = bytearray(data)
    for _ in range(rng.randrange(5)):
        data[rng.randrange(len(data))] = rng.choice([rng.randrange(256), 255, ord("9")])
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.3 else data)


SOUND = {
    "a.docx": docx,
    "a.pptx": pptx,
    "a.xlsx": lambda: workbook(S=[[n, f"t{n}"] for n in range(9)]),
    "a.xls": lambda: xls({(n, n): n for n in range(99)}),
    "a.xlsb": lambda: xlsb({(n, n): n for n in range(9)}),
    "a.ods": ods,
    "a.odt": odt,
    "a.odp": odp,
    "a.epub": epub,
    "a.rtf": lambda: RTF,
    "a.eml": mail,
    "a.ipynb": lambda: notebook(*OUTPUTS),
    "a.pdf": lambda: saved(flag(), "PDF"),
}


@pytest.mark.parametrize("name", SOUND)
@needs_linux
def test_seeded_damage_never_kills_the_process(name):
    def work():
        sound, rng = SOUND[name](), random.Random(name)
        for _ in range(5):
            assert 0 < len(text_of(damaged(sound, rng), name)) < 52_000

    assert in_a_child(work) == 0

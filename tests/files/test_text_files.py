import contextlib
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from samples import file, flag, pdf, png, saved, zipped
from support import send

CSV = "name;town\nJörg;Zürich\nChloé;Besançon\n"
JSON = '{\n  "ort": "Zürich",\n  "gruß": "Schöne Grüße aus der Schweiz"\n}\n'


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("text", "name"), [(CSV, "a.csv"), (JSON, "a.json"), (CSV, "a")])
def test_unicode_files_are_inlined_exactly(encoding, end, text, name):
    text = text.replace("\n", end)
    assert send(file(text.encode(encoding), name)).output == text


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CSV, "cp1252"),
        (JSON, "cp1252"),
        ("Привет, это обычный текст о погоде в городе.\n", "cp1251"),
        ("これは天気についての普通の文章です。\n", "shift_jis"),
    ],
)
def test_a_guessed_encoding_is_named_and_a_declared_one_is_not(text, encoding):
    data = text.encode(encoding)
    guessed = send(file(data, "a.csv", "application/vnd.ms-excel")).output
    assert guessed.startswith(f"{text}\n[a.csv was read as ")
    assert "guess" in guessed
    assert send(file(data, "a.csv", f'text/csv; charset="{encoding}"')).output == text


@pytest.mark.parametrize(
    "text",
    [
        "BMW,320\nAudi,A4\n",
        "GIF89a is a format\n",
        "P1 2 2\n",
        "A PDF starts with %PDF-1.4\n",
        "\x1b[31mFAIL\x1b[0m\x07\n",
        "a fixed-width field\0\nand a line\n",
        "Use <b>bold</b> here\n",
    ],
)
def test_text_that_resembles_something_else(text):
    assert send(file(text.encode(), "notes")).output == text


def test_a_note_does_not_push_a_file_over_the_budget():
    sent = send(file(CSV.encode("cp1252")), max_tool_call_length=len(CSV.encode()))
    assert sent.output.startswith(CSV)


def test_an_error_page_under_an_images_name():
    output = send(file(b"Not Found", "a.png", "image/png")).output
    assert output == "Not Found\n[a.png claims to be image/png, but holds this text.]"


@pytest.mark.parametrize("label", ["text/plain; charset=nonsense", "a\nb", "\ud800", "x" * 9999])
def test_a_bad_label_is_ignored(label):
    assert send(file("é".encode(), "a", label)).output == "é"


def test_a_byte_order_mark_alone_is_empty():
    assert "empty" in send(file(b"\xef\xbb\xbf", "a.csv")).output


def test_random_bytes_are_not_text():
    for seed in range(30):
        assert "not supported" in send(file(random.Random(seed).randbytes(3000))).output


SOUND = [
    *(saved(flag(), format) for format in ("JPEG", "WEBP", "GIF", "BMP", "TIFF", "ICO")),
    png(),
    pdf("a", "b"),
    zipped({"word/document.xml": "<a/>"}),
    CSV.encode("utf-16"),
    b"<html><table><tr><td colspan=2>a<tr><td><ul><li>b</table>",
]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sound", SOUND, ids=lambda data: data[:4].hex())
@settings(max_examples=25)
@given(
    damage=st.dictionaries(st.integers(0, 700), st.integers(0, 255), max_size=6), cut=st.booleans()
)
def test_any_damaged_file_gives_one_valid_bounded_item(sound, damage, cut):
    data = bytearray(sound)
    for place, byte in damage.items():
        with contextlib.suppress(IndexError):
            data[place] = byte
    sent = send(file(bytes(data[: max(damage, default=0)] if cut else data)), max_image_patches=9)
    assert sent.output
    assert len(sent.text) < 52_000


@pytest.mark.parametrize("encoding", ["utf-16-be", "utf-16-le"])
def test_utf_16_is_read_without_a_byte_order_mark(encoding):
    assert send(file(CSV.encode(encoding), "a.csv")).output.startswith(CSV)


@pytest.mark.parametrize("label", ["text/plain", "text/plain; charset=utf-8"])
def test_utf_8_that_is_cut_inside_a_character_stays_utf_8(label):
    data = ("Größe und Maße\n" * 9 + "ö").encode()[:-1]
    assert send(file(data, "a.txt", label)).output.startswith("Größe und Maße\n")


def test_a_stated_charset_wins_and_its_bad_bytes_are_replaced():
    data = "Größe".encode() + b"\xff" + "Maße".encode()
    assert send(file(data, "a.txt", "text/plain; charset=utf-8")).output.startswith(
        "Größe\ufffdMaße"
    )


def test_an_unknown_charset_is_no_error():
    assert send(file("Größe".encode(), "a.txt", "text/plain; charset=utf8mb4")).output == "Größe"


@pytest.mark.parametrize("line", ["Größe der Straße\n", "订单已确认，请查收\n", "Привет, мир\n"])
def test_one_bad_byte_far_into_utf_8_is_replaced_with_a_note(line):
    output = send(file((line * 99).encode() + b"caf\xe9\n", "a.log")).output
    assert (
        output == f"{line * 99}caf\ufffd\n\n[a.log is not valid utf-8 in 1 place, shown as \ufffd.]"
    )


@pytest.mark.parametrize("word", ["5 µg", "21°C", "£5", "m²", "señor", "it’s"])
def test_one_sign_of_windows_1252_in_an_english_table(word):
    rows = "".join(f"{n},Customer {n},shipped\n" for n in range(99))
    assert word in send(file(f"{rows}99,{word},lost\n{rows}".encode("cp1252"), "a.csv")).output


@pytest.mark.parametrize("kind", ["text/plain", "application/json"])
@pytest.mark.parametrize(("text", "encoding"), [('"Hélène"', "cp1252"), ('"Привет"', "cp1251")])
def test_a_wrong_charset_gets_a_note(kind, text, encoding):
    output = send(file(text.encode(encoding), "a", f"{kind}; charset=utf-8")).output
    assert "\n[a is not valid utf-8 in " in output


@pytest.mark.parametrize("text", ['{"a":"Jos\ufffd M\ufffdlaga \ufffd"}', "ok\n" * 99 + "\x1b[1m"])
def test_ascii_and_a_texts_own_replacement_characters_need_no_note(text):
    assert send(file(text.encode(), "a.json")).output == text


def test_a_log_that_was_rotated_in_place_is_read():
    output = send(file(bytes(9000) + b"started\n", "a.log")).output
    assert output == "started\n\n[a.log starts with 9000 NUL bytes, which are left out.]"


@pytest.mark.parametrize("data", [bytes(99), random.Random(0).randbytes(3000)], ids=len)
def test_binary_data_under_a_stated_charset_is_no_text(data):
    assert "holds binary data" in send(file(data, "a", "text/plain; charset=utf-8")).output


@pytest.mark.parametrize(
    ("label", "text", "encoding"),
    [
        ("windows-874", "ภาษาไทย…", "cp874"),
        ("TIS-620", "ไทย…", "cp874"),
        ("x-mac-roman", "Größe", "mac_roman"),
        ("koi8", "Да", "koi8_r"),
        ("latin-1", "€5", "cp1252"),
        ("gbk", "𠀀", "gb18030"),
        ("cp437", "│é", "cp437"),
        ("iso-2022-kr", "한글", "iso2022_kr"),
        ("x-user-defined", "é", "utf-8"),
        ("big5", "碁嘅", "big5hkscs"),
    ],
)
def test_a_label_is_read_as_browsers_read_it(label, text, encoding):
    assert send(file(text.encode(encoding), "a", f"text/plain; charset={label}")).output == text


@pytest.mark.parametrize(("text", "encoding"), [("śledź", "iso-8859-2"), ("ไทย", "tis-620")])
def test_a_page_may_declare_a_rare_encoding(text, encoding):
    page = f'<html><meta charset="{encoding}"><p>{text}'
    assert send(file(page.encode(encoding), "a.html")).output == f"{text}\n"


@pytest.mark.parametrize("end", ["\n", " "], ids=["lines", "one line"])
@pytest.mark.parametrize("line", ["Größe der Straße", "订单已确认，请查收", "✓ passed"])
@pytest.mark.parametrize("start", [b"\x9c\x93 ", b"caf\xe9\n"], ids=["tail -c", "Latin-1"])
def test_utf_8_that_is_damaged_at_its_start_is_still_utf_8(start, line, end):
    text = (line + end) * 99
    assert text in send(file(start + text.encode(), "a.log")).output


@pytest.mark.parametrize("separator", [";", ",", "\t"])
def test_a_few_accents_among_many_digits_are_not_taken_for_chinese(separator):
    numbers = separator.join(str(n * 7919) for n in range(14))
    names = ["Município", "Rondônia", "Belém", "Goiânia", "Niterói", "Brasília", "Vitória"]
    text = "".join(f"{name}{separator}{numbers}\n" for name in names)
    assert send(file(text.encode("latin-1"), "a.csv")).text.startswith(text)

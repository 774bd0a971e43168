"""A figure about a table is right, or comes with a note that says why it may not be."""

import asyncio
import json
import random
import re

import pytest

from documents import workbook
from meshagent_tool_adapter._tables.named import tables_in
from meshagent_tool_adapter._tools.read_back import query
from reading import Conversation, handles
from samples import file, lines
from shops import AMOUNTS, HEADER, SHOPS, SUM, ask, figures, joined, reading_of, written


def spelled(spell, separator=","):
    return written([HEADER, *([*row[:2], spell(row[2])] for row in SHOPS)], separator)


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("spell", "separator", "factor"),
    [
        ("{:,}".format, ",", 1),
        (lambda n: f"{n:,}".replace(",", "\u202f"), ";", 1),
        (lambda n: f"{n:,}".replace(",", "'"), "\t", 1),
        (lambda n: f"{n // 1000 + 1},00,000" if n == AMOUNTS[0] else 0, ",", None),
        (lambda n: german(n * 1000), ";", 1000),
        (lambda n: f"{german(n)},00 €", ";", 1),
        (lambda n: f"R$ {german(n)},00", ",", 1),
        ("${:,}".format, "\t", 1),
        (" $ {:,.2f} ".format, ",", 1),
        ("-£{}".format, ",", -1),
        ("(${:,})".format, ",", -1),
        ("−{}".format, ",", -1),
        ("{}-".format, ",", -1),
        ("{:>9}  ".format, "|", 1),
        (lambda n: f"{n / 100} %", ",", 0.01),
        ("{:+}".format, ",", 1),
        ("{:e}".format, ",", 1),
    ],
)
def test_numbers_are_read_as_people_write_them(spell, separator, factor):
    expected = SUM * factor if factor else (AMOUNTS[0] // 1000 + 1) * 100_000
    assert figures(spelled(spell, separator)) == (300, expected)


def test_the_rest_of_a_table_settles_a_mark():
    rows = [[f"{n},5", f"{n + 1},125"] for n in range(50)]
    assert figures(written([["a", "b"], *rows], ";")) == (50, sum(range(51)) + 50 * 0.125)


def test_numbers_under_a_thousand_settle_a_mark():
    assert figures(written([["a", "b"], ["x", "523"], ["y", "1,880"], ["z", "2,001"]], "\t")) == (
        3,
        4404,
    )


@pytest.mark.parametrize(
    ("spell", "separator"),
    [
        (lambda n: f"{n % 9 + 1},{n % 900 + 100}", ";"),
        (lambda n: f"{n % 9 + 1}.{n % 900 + 100}", ";"),
        (lambda n: f"{'$€'[n % 2]}{n}", ","),
        ("{} kg".format, ","),
        (lambda n: f"3.{n % 14}", ","),
        ("+4420{}".format, ","),
        ("{:07}".format, ","),
    ],
)
async def test_digits_that_stay_text_get_no_sum_and_a_note(spell, separator):
    cut, answer = await ask(spelled(spell, separator), "SELECT max(amount) FROM rows")
    assert "sum" not in cut
    assert '["amount" (such as' in answer


@pytest.mark.parametrize(
    ("sql", "is_noted"),
    [
        ('SELECT sum("amount") FROM ROWS', True),
        ("SELECT shop FROM rows r WHERE r.amount > 5", True),
        ("SELECT * FROM rows ORDER BY 3 DESC LIMIT 1", True),
        ("SELECT region FROM rows LIMIT 1", False),
    ],
)
async def test_digits_in_text_are_noted_when_a_query_reads_them(sql, is_noted):
    _, answer = await ask(spelled("{} kg".format), sql)
    assert ('"amount" (such as' in answer) == is_noted


async def test_a_word_among_numbers_is_named_and_is_no_maximum():
    text = spelled(lambda n: "closed" if n == AMOUNTS[7] else n)
    _, answer = await ask(text, "SELECT max(amount) FROM rows")
    assert answer.split("\n")[1] == str(max(AMOUNTS))
    assert 'such as "closed" (line 9)' in answer


def grouped(size, at_the_top=False):
    for start in range(0, 300, size):
        group = SHOPS[start : start + size]
        total = [["小计", "", sum(row[2] for row in group)]]
        yield total + group if at_the_top else group + total


GRAND = ["Insgesamt", "", SUM]
REGIONS = [[f"Total {n}", "", sum(AMOUNTS[n : n + 100])] for n in (0, 100, 200)]
TOTALS = {
    "last": [*SHOPS, GRAND],
    "first": [GRAND, *SHOPS],
    "in the middle": [*SHOPS[:99], GRAND, *SHOPS[99:]],
    "twice": [GRAND, *SHOPS, GRAND],
    "rounded": [*SHOPS, ["", "", SUM + 4]],
    "pairs": joined(grouped(2)),
    "subtotals": [*joined(grouped(100)), GRAND],
    "subtotals below a total": [GRAND, *joined(grouped(100))],
    "subtotals above their rows": [GRAND, *joined(grouped(60, at_the_top=True))],
    "one for each region": [*SHOPS, *REGIONS],
    "an average below": [*SHOPS, GRAND, ["Average", "", SUM / 300], ["Count", "", 300]],
    "an average above": [*SHOPS, ["Average", "", SUM / 300], GRAND],
    "a footer on both sides": [
        *SHOPS,
        ["Count", "", 300],
        ["Max", "", 99],
        GRAND,
        ["Mittel", "", 9],
    ],
    "subtotals, and an average above": [*joined(grouped(60)), ["Average", "", SUM / 300], GRAND],
    "a longer label": [*SHOPS, ["Total sales", "", SUM], ["Total count", "", 300]],
    "subtotals above, a footer below": [*joined(grouped(60, True)), GRAND, ["Most", "", 9]],
    "a total above the grand total": [
        *SHOPS,
        ["Total", "", SUM],
        ["Grand total", "", SUM],
        ["Mean", "", 9],
    ],
    "two levels": [
        *joined([*joined(list(grouped(50))[2 * n : 2 * n + 2]), REGIONS[n]] for n in range(3)),
        GRAND,
    ],
    "groups of one row and of many": [*joined(list(grouped(1))[:2]), *SHOPS[2:], GRAND],
}


@pytest.mark.parametrize("rows", TOTALS.values(), ids=TOTALS)
def test_a_total_is_known_by_its_arithmetic_and_its_label_or_place(rows):
    assert figures(written([HEADER, *rows])) == (300, SUM)


@pytest.mark.parametrize(
    ("rows", "extra"),
    [
        ([["Subtotal", "", SUM], ["Shipping", "", 95], ["Total", "", SUM + 95]], [95]),
        ([["Subtotal", "", SUM], ["Shipping", "", 95]], [95]),
        ([["Total E", "", SUM], ["shop x", "W", 95]], [95]),
        ([["Total Wine", "E", 95], ["Total", "", SUM + 95], ["Mean", "", 7]], [95]),
        ([GRAND, *[["late", "N", 5]] * 6], [5] * 6),
    ],
    ids=["a charge", "below a subtotal", "below a group", "a shop's name", "too many for a footer"],
)
def test_data_beside_a_total_is_counted_once(rows, extra):
    assert figures(written([HEADER, *SHOPS, *rows])) == (300 + len(extra), SUM + sum(extra))


@pytest.mark.parametrize("values", [range(1, 10), [0] * 9 + [1, 1, 2]], ids=["small", "sparse"])
def test_a_category_called_all_loses_no_row_by_chance(values):
    rng = random.Random(0)
    rows = [[rng.choice(["All", "men", "women"]), 2020, rng.choice(values)] for _ in range(900)]
    assert figures(written([HEADER, *rows])) == (900, sum(row[2] for row in rows))


def test_a_total_of_gains_and_losses():
    amounts = [amount / 100 - 4500 for amount in AMOUNTS]
    rows = [["a", f"{amount:.2f}"] for amount in [*amounts, sum(amounts)]]
    assert figures(written([["name", "amount"], *rows])) == (300, sum(amounts))


@pytest.mark.parametrize(
    "form",
    [
        written,
        lambda rows: {"columns": rows[0], "rows": rows[1:]},
        lambda rows: file(workbook(S=rows), "a.xlsx"),
    ],
    ids=["CSV", "JSON", "sheet"],
)
async def test_a_total_stays_visible_and_both_the_cut_and_the_answer_say_so(form):
    cut, answer = await ask(
        form([HEADER, *TOTALS["in the middle"]]), "SELECT sum(amount) FROM rows"
    )
    assert "Insgesamt" in cut
    assert re.search(r"300 rows in all. Set aside in .*totals: 1 total row", cut)
    assert answer.startswith(f"sum(amount)\n{SUM}\n[1 row]\n[Set aside in the table totals")


@pytest.mark.parametrize(
    "rows",
    [
        [*SHOPS[:99], ["shop x", "N", SUM], *SHOPS[99:]],
        [["Total Wine", "N", 5], *SHOPS],
        [["a", "N", {7: 1999, 80: 3998, 200: 1999}.get(n, 0)] for n in range(300)],
        [["a", "N", [5, 5, -5][n % 3]] for n in range(3000)],
    ],
    ids=["arithmetic alone", "a label alone", "a sparse column", "values that repeat"],
)
def test_one_sign_drops_no_row(rows):
    assert figures(written([HEADER, *rows])) == (len(rows), sum(row[2] for row in rows))


def never_totals():
    rng = random.Random(0)
    yield from ([n % k for n in range(200)] for k in range(2, 9))
    yield [1] + [2**n for n in range(30)]
    fibonacci = [1, 1]
    while len(fibonacci) < 30:
        fibonacci.append(sum(fibonacci[-2:]))
    yield fibonacci
    for _ in range(150):
        count = rng.choice([8, 25, 200])
        yield [rng.randint(1, 6) for _ in range(count)]
        yield [rng.randint(-50, 50) for _ in range(count)]
        yield [int(rng.expovariate(1)) for _ in range(count)]


def test_a_coincidence_is_no_total():
    texts = {
        written([["n", "v"], *(["a", v] for v in column)]): column for column in never_totals()
    }
    assert [c for text, c in texts.items() if len(reading_of(text).rows) != len(c)] == []


CLEAN = written([HEADER, *SHOPS])
HEADERS = {
    "a title": f"Sales, by shop\n\n{CLEAN}",
    "padded titles": f"Sales,,\nin 2024,,\n,,\n{CLEAN}",
    "facts above it": f"Year:,2024,\nShops:,300,\n{CLEAN}",
    "a line that groups columns": f"place,,sales\n{CLEAN}",
    "a byte-order mark": f'\ufeff"shop"{CLEAN[4:]}',
    "a separator after the header": CLEAN.replace("\r", ",\r", 1),
    "a separator after each row": CLEAN.replace("\r", ",\r").replace(",\r", "\r", 1),
    "a separator after every line": CLEAN.replace("\r", ",\r"),
    "semicolons in quotes": re.sub(r",([NSE]),", r',"\1;x;y",', CLEAN),
    "a repeated header": CLEAN.replace("shop 99,", "shop,region,amount\r\nshop 99,"),
    "a footnote": f"{CLEAN}Source: the tills,,\n",
    "a quote that is never closed": CLEAN.replace("shop 7,", '"shop 7,').replace(
        "shop 9,", 'shop 9",'
    ),
    "old Mac line ends": CLEAN.replace("\n", ""),
}


@pytest.mark.parametrize("text", HEADERS.values(), ids=HEADERS)
def test_the_header_and_every_row_are_found(text):
    assert tables_in(text).tables[0][1].names == HEADER
    assert figures(text) == (300, SUM)


@pytest.mark.parametrize(
    "names", [["shop", "region", "2022"], ["", "0", "1"], ["shop", "region", "1/22/20"]]
)
def test_a_header_may_hold_numbers(names):
    assert figures(written([names, *SHOPS])) == (300, SUM)


@pytest.mark.parametrize(
    "rows",
    [SHOPS, [["shop 0", "N", 2022], *SHOPS[1:]], [[row[1], "open"] for row in SHOPS]],
    ids=range(3),
)
def test_a_file_without_a_header_loses_no_row(rows):
    assert figures(written(rows))[0] == 300


def test_a_header_that_is_only_a_guess_is_named():
    words = ["".join(chr(97 + int(digit)) for digit in str(amount)) for amount in AMOUNTS]
    assert "may be a row" in reading_of(written([[word, word] for word in words])).table.notes[0]


@pytest.mark.parametrize(
    "rows",
    [
        [["Sales"], ["as of", "today"], [], HEADER, *SHOPS],
        SHOPS,
        [HEADER, *SHOPS, ["Source: tills"]],
    ],
    ids=["a title", "no header", "a footnote"],
)
async def test_a_sheet_is_read_as_a_file_is(rows):
    _, answer = await ask(file(workbook(S=rows), "a.xlsx"), "SELECT count(*) FROM rows")
    assert answer.startswith("count(*)\n300\n")


@pytest.mark.parametrize("first", ["{}/1/2024", "https://a.test/p/{}", "src/a.py:{}:x"])
async def test_rows_that_look_like_paths_are_a_table(first):
    rows = [[first.format(n // 30 + 1), amount] for n, amount in enumerate(AMOUNTS)]
    cut, _ = await ask(written([["where", "amount"], *rows]), "SELECT 1")
    assert "300 rows in all" in cut


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("shop 9,", "shop, 9,"), "1 line that could not be read as a row (line 11)"),
        (CLEAN.replace("shop 9,N,", "shop 9,"), "1 short row (line 11)"),
        (
            "\n".join(json.dumps(dict(zip(HEADER, r, strict=True))) for r in SHOPS)[:-5],
            "(line 300)",
        ),
    ],
    ids=["long", "short", "JSON Lines"],
)
async def test_a_line_that_is_no_whole_row_is_counted_and_placed(text, words):
    cut, answer = await ask(text, "SELECT count(*) FROM rows")
    assert words in cut
    assert words in answer


async def test_a_carriage_return_in_a_cell_is_no_progress_bar():
    text = CLEAN.replace("shop 0,", '"shop 0, 10/20\rat nine\r50%\rok",')
    cut, answer = await ask(text, "SELECT length(shop) FROM rows LIMIT 1")
    assert '"shop 0, 10/20\rat nine' in cut
    assert answer.startswith("length(shop)\n28\n[1 row]")


async def test_each_stream_of_a_function_shell_has_its_own_lines():
    streams = {"stdout": lines(3000).replace("long", '"long"'), "stderr": lines(4000)}
    chat = Conversation()
    sent = await chat.send({"results": [streams | {"exit_code": 1}]})
    for name, text in streams.items():
        cut = sent.json["results"][0][name]
        (handle,) = handles(cut)
        line, offset = map(int, re.search(r"lines (\d+)-.*offset (\d+)", cut).groups())
        assert await chat.read_all(handle) == text
        assert text.count("\n", 0, offset) + 1 == line


async def test_find_looks_past_the_escapes_of_stored_json():
    chat = Conversation()
    sent = await chat.send({"rows": [{"n": n, "says": f'"no" {n}'} for n in range(9000)]})
    assert "1 match in all" in await chat.read(*handles(sent.text), find='"no" 4711')


async def test_a_workbook_that_the_provider_would_read_in_part_goes_as_text():
    book = file(workbook(Small=[[1]], Sales=[HEADER, *SHOPS * 4]), "a.xlsx")
    cut, answer = await ask(book, "SELECT sum(amount) FROM rows", supports_files=True)
    assert "1200 rows in all" in cut
    assert answer.startswith(f"sum(amount)\n{4 * SUM}\n[1 row]")


async def test_waiting_for_its_turn_does_not_count_against_a_query(monkeypatch):
    monkeypatch.setattr(query, "SECONDS", 0.5)
    chat = Conversation(max_tool_call_length=3000)
    (handle,) = handles((await chat.send(CLEAN)).text)
    answers = await asyncio.gather(*(chat.query(handle, "SELECT 1") for _ in range(12)))
    assert set(answers) == {"1\n1\n[1 row]"}

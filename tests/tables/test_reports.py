"""Reports as people export them show what a sum needs, and no row or cell is out of reach."""

import io
import re

import pytest
import xlsxwriter
import xlwt

from documents import saved_document, text_of, workbook
from meshagent_tool_adapter._tables import table
from reading import Conversation, handles
from samples import file
from shops import AMOUNTS, HEADER, SHOPS, SUM, ask, figures, joined, written

PAIRS = [[shop, amount] for shop, _, amount in SHOPS]
GROUPS = [SHOPS[start : start + 100] for start in (0, 100, 200)]


def sum_of(rows):
    return sum(row[-1] for row in rows)


async def first_row(result, sql):
    return (await ask(result, sql))[1].split("\n")[1]


def with_averages(region):
    for group in GROUPS:
        total = sum_of(group)
        yield [*group, ["Subtotal", region, total], ["Average", region, total // 100]]


SUMMARIES = {
    "other rows' totals": [*SHOPS, ["Total: Shops", "--", SUM], ["Total: All", " --", SUM + 9**7]],
    "a stale total above": [["Total", "", SUM + 9**7], *SHOPS],
    "a long label": [*SHOPS, [f"Total: {'all but the removed shops ' * 4}", "", 5]],
    "rows after a total": [*SHOPS[:-2], ["Total", "", sum(AMOUNTS[:-2])], *SHOPS[-2:]],
    "a footer in Dutch": [*SHOPS, ["Totaal", "", SUM + 9**7], ["Gemiddelde", "", 9]],
    "an average alone": [*SHOPS, ["Average", "", SUM // 300]],
    "an average for each group": joined(with_averages("")),
    "the same with a region": joined(with_averages("X")),
    "two columns": [*PAIRS, ["Total : comptes", SUM + 9**7], ["Count", 300]],
    "two columns, at the top": [["Grand Total", SUM + 9**7], *PAIRS],
}


@pytest.mark.parametrize("rows", SUMMARIES.values(), ids=SUMMARIES)
def test_a_summary_need_not_add_up(rows):
    assert figures(written([HEADER[-len(rows[0]) :], *rows])) == (300, SUM)


DATA = {
    "a film": [*SHOPS, ["Total Recall", "N", 4711]],
    "a film in two columns": [*PAIRS, ["Total Recall", 4711]],
    "a name with a region": [*SHOPS, ["Max", "N", 4711]],
    "a rating": [[("Poor", "Good", "Average")[n % 3], amount] for n, amount in enumerate(AMOUNTS)],
    "a label on most rows": [
        ["Total" if n % 9 else "men", "" if n % 9 else "x", n] for n in AMOUNTS
    ],
}


@pytest.mark.parametrize("rows", DATA.values(), ids=DATA)
def test_a_word_like_a_label_may_be_data(rows):
    assert figures(written([HEADER[-len(rows[0]) :], *rows])) == (len(rows), sum_of(rows))


def test_a_person_called_max_is_a_part_of_the_total_below():
    rows = [HEADER, *SHOPS, ["Max", "N", 900_000], ["Total", "N", SUM + 900_000]]
    assert figures(written(rows)) == (301, SUM + 900_000)


PIVOT = joined([[group[0][1], "", sum_of(group)], *group] for group in GROUPS)
OVERLAPPING = {
    "the world": ([*SHOPS[:9], ["World", "WLD", 9**8], *SHOPS[9:]], "(line 11, World, WLD)"),
    "a stale total": ([*SHOPS, ["Total", "", 7]], "Set aside: 7 (line 302, Total)"),
    "a pivot table": ([*PIVOT, ["Grand Total", "", SUM]], f"{SUM} (line 305, Grand Total)"),
    "a rollup": ([*PIVOT, ["", "", SUM]], f'Greatest "amount": {SUM} (line 305)'),
}


@pytest.mark.parametrize(("rows", "words"), OVERLAPPING.values(), ids=OVERLAPPING)
async def test_a_sum_comes_only_when_asked_for_and_with_what_may_overlap(rows, words):
    cut, answer = await ask(written([HEADER, *rows]), "SELECT Avg(amount) FROM rows")
    assert not re.search(r"sum \d", cut)
    assert words in answer


async def test_a_statement_that_adds_nothing_up_names_no_greatest_row():
    _, answer = await ask(written([HEADER, *SHOPS]), "SELECT max(amount) AS total FROM rows")
    assert "Greatest" not in answer


async def test_the_greatest_row_is_named_for_the_first_four_columns_that_are_added():
    text = written([list("abcdef"), *([n] * 6 for n in AMOUNTS)])
    _, answer = await ask(text, "SELECT sum(f + e + d + c + b + a) FROM rows")
    assert re.findall(r'Greatest "(\w)"', answer) == list("fedc")


async def test_summaries_can_be_queried_under_the_same_columns():
    rows = [[n or "none", amount] for n, amount in enumerate(AMOUNTS)]
    text = written([["year", "amount"], *rows, ["Total", SUM]])
    sql = "SELECT * FROM rows WHERE 0 UNION ALL SELECT * FROM totals"
    assert await first_row(text, sql) == f"Total,{SUM},Total"


async def test_a_key_called_totals_keeps_its_name():
    result = {"columns": HEADER, "rows": [*SHOPS, ["Total", "", SUM]], "totals": [{"own": 7}]}
    assert "in the table totals_2" in (await ask(result, "SELECT count(*) FROM rows"))[1]
    assert await first_row(result, "SELECT own, amount FROM totals, totals_2") == f"7,{SUM}"


async def test_words_among_numbers_are_in_a_sibling_column():
    rows = [[f"s{n}", f"{n:,}" if n % 50 else "At-Large"] for n in range(1000, 1600)]
    text = written([["shop", "district"], *rows])
    sql = "SELECT sum(district_text = 'At-Large'), min(district_text), count(district) FROM rows"
    _, answer = await ask(text, sql)
    assert answer.split("\n")[1] == '12,"1,001",588'
    assert '"district_text" has every cell as written' in answer


@pytest.mark.parametrize("prices", [[10, False], [False, 10], [False, False, 10.5], [10, True]])
async def test_a_flag_among_numbers_is_no_value(prices):
    result = {"rows": [{"price": price} for price in prices * 300]}
    assert await first_row(result, "SELECT count(price) FROM rows") == "300"


def merged(make_sheet, merge):
    """Fills a sheet that has a header of two rows, a merged region, and a merged amount."""
    sheet = make_sheet("S")
    merge(sheet, 0, 1, 0, "region")
    merge(sheet, 0, 1, 2, "amount")
    sheet.write(0, 1, "shop")
    sheet.write(1, 1, "name")
    merge(sheet, 2, 4, 0, "North")
    merge(sheet, 2, 4, 2, 70)
    for row in range(2, 6):
        sheet.write(row, 1, f"shop {row}")


def merged_xlsx():
    with xlsxwriter.Workbook(buffer := io.BytesIO()) as book:
        merged(book.add_worksheet, lambda s, top, end, n, v: s.merge_range(top, n, end, n, v))
    return buffer.getvalue()


def merged_xls():
    book = xlwt.Workbook()
    merged(book.add_sheet, lambda s, top, end, n, v: s.write_merge(top, end, n, n, v))
    return saved_document(book)


@pytest.mark.parametrize("make", [merged_xlsx, merged_xls])
def test_merged_text_below_the_header_is_in_each_row_and_a_number_in_one(make):
    assert text_of(make()).splitlines()[3:8] == [
        "|  | name |",
        "| North | shop 2 | 70 |",
        "| North | shop 3 |",
        "| North | shop 4 |",
        "|  | shop 5 |",
    ]


async def test_a_short_sheet_can_be_joined_to_a_long_one():
    book = workbook(Sales=[HEADER, *SHOPS], Regions=[["region", "boss"], ["N", "Ann"], ["S", "Bo"]])
    chat = Conversation(max_tool_call_length=3000, supports_files=False)
    sales, regions = handles((await chat.send(file(book, "a.xlsx"))).text)
    sql = f"""SELECT sum(amount) FROM rows JOIN "{regions}" USING (region) WHERE boss = 'Bo'"""
    assert (await chat.query(sales, sql)).split("\n")[1] == str(sum_of(GROUPS[1]))


async def test_a_workbook_that_fits_gets_no_handle():
    book = workbook(A=[HEADER, *SHOPS[:3]], B=[HEADER, *SHOPS[:3]])
    assert handles((await Conversation(supports_files=False).send(file(book, "a.xlsx"))).text) == []


WIDE = [[f"c{n}" for n in range(501)], *[[1] * 501] * 30]


@pytest.mark.parametrize(
    "result",
    [
        written(WIDE),
        {"rows": WIDE[1:]},
        {"a": [dict.fromkeys(WIDE[0], 1)] * 30, "b": SHOPS},
    ],
    ids=["CSV", "arrays", "beside a smaller one"],
)
async def test_a_table_past_a_limit_is_told_which(result):
    assert "more than 500 columns" in (await ask(result, "SELECT count(*) FROM rows"))[1]


@pytest.mark.parametrize(
    ("rows", "columns", "words"),
    [(10**6 + 1, 1, "1,000,000 rows"), (10**6, 11, "10,000,000 cells")],
)
def test_each_limit_has_its_words(rows, columns, words):
    with pytest.raises(table.TooLarge, match=words):
        table.check_size(rows, columns)


@pytest.mark.parametrize("day", ["10/1/24", "01.10.2024", "1-Oct-24", "Oct 1, 2024 9:00"])
async def test_an_answer_that_reads_dates_mentions_strptime(day):
    text = written([["day", "n"], *([day, n] for n in range(900))])
    assert "strptime" in (await ask(text, "SELECT max(day) FROM rows"))[1]


async def test_strptime_gives_an_iso_date_or_null():
    calls = ["'10/1/24', '%m/%d/%y'", "'1.2.24 9:05', '%d.%m.%y %H:%M'", "'x', '%d'", "NULL, '%d'"]
    sql = "SELECT " + ", ".join(f"strptime({call}) AS a" for call in calls)
    assert await first_row(written(SHOPS), sql) == "2024-10-01,2024-02-01 09:05:00,NULL,NULL"


async def test_a_pattern_that_is_no_plain_literal_knows_all_letters():
    assert await first_row(written(SHOPS), "SELECT 'aÜ' LIKE 'a' || 'ü'") == "1"

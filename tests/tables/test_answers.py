"""A query's answer is not silently wrong, and an error leaves the model a way to go on."""

import json

import pytest

from meshagent_tool_adapter._tables.named import tables_in
from meshagent_tool_adapter._tools.read_back import query
from shops import HEADER, SHOPS, SUM, ask, written

SHOP_TABLE = written([HEADER, *SHOPS])
ORDERS = [dict(zip(HEADER, row, strict=True)) for row in SHOPS]


async def answer_to(result, sql):
    return (await ask(result, sql))[1]


async def test_an_answer_counts_the_values_that_no_format_fits():
    days = [f"10/{n % 28 + 1}/2024" for n in range(500)] + ["1/2/24", "soon", "never", ""]
    either = "coalesce(strptime(day, '%m/%d/%Y'), strptime(day, '%m/%d/%y'))"
    answer = await answer_to(
        written([["n", "day"], *enumerate(days)]), f"SELECT count({either}) FROM rows"
    )
    assert '2 distinct values that no format fits, such as "soon"' in answer
    assert "%" not in answer.partition("[1 row]")[2]


async def test_a_formats_shorthands_work_and_a_zone_gives_utc():
    times = {
        "'3/7/2024', '%-m/%-d/%Y'": "2024-03-07",
        "'2024-03-07 13:05:09', '%F %T'": "2024-03-07 13:05:09",
        "'7.3.24 13:05', '%d.%m.%y %R'": "2024-03-07 13:05:00",
        "'2024-10-31 23:30 -0700', '%F %R %z'": "2024-11-01 06:30:00",
    }
    sql = "SELECT " + ", ".join(f"strptime({call}) AS a" for call in times)
    assert (await answer_to(SHOP_TABLE, sql)).split("\n")[1] == ",".join(times.values())


@pytest.mark.parametrize("date_format", ["%Y %Q", "%d%d", "%Y%"])
async def test_an_unknown_format_is_an_error(date_format):
    answer = await answer_to(SHOP_TABLE, f"SELECT strptime('2024', '{date_format}')")
    assert answer.startswith(f"Error: strptime does not know the format '{date_format}'")


async def test_a_join_does_not_change_a_comparison_of_codes():
    codes = ["94105", "94105-1234", "SW1A", "EC2V"]
    text = written([["n", "zip"], *([n, codes[n % 4]] for n in range(900))])
    sql = "SELECT sum(a.zip BETWEEN '94000' AND '94999') FROM rows a JOIN rows b USING (n)"
    assert (await answer_to(text, sql)).split("\n")[1] == "450"


async def test_a_join_that_runs_out_of_time_is_told_how_to_cast(monkeypatch):
    monkeypatch.setattr(query, "SECONDS", 0.1)
    sql = "SELECT count(*) FROM rows a JOIN rows b, rows c, rows d"
    assert "CAST(" in await answer_to(SHOP_TABLE, sql)


async def test_a_note_shows_json_as_it_is_stored():
    issues = [{"id": n, "labels": [{"name": "p1", "open": True}]} for n in range(600)]
    answer = await answer_to(issues, "SELECT id FROM rows ORDER BY labels LIMIT 1")
    assert '[{"name":"p1","open":true}]' in answer


@pytest.mark.parametrize(
    ("sql", "is_noted"),
    [
        ("SELECT *, 'a-b' FROM rows LIMIT 1", False),
        ("SELECT size, count(*) FROM rows GROUP BY 1 LIMIT 1", False),
        ("SELECT size * 2 FROM rows LIMIT 1", True),
        ("SELECT max(size) FROM rows", True),
    ],
)
async def test_the_note_on_text_comes_only_if_it_may_matter(sql, is_noted):
    text = written([["disk", "size"], *([n, f"{n} GB"] for n in range(600))])
    assert ("not added up" in await answer_to(text, sql)) == is_noted


async def test_an_error_is_short_lists_the_tables_and_says_to_quote_a_dotted_name():
    fields = {f"a_field_of_an_issue_{n}": n for n in range(150)}
    result = {"issues": [{"user": {"login": "u"}} | fields] * 40, "labels": ORDERS[:5]}
    _, answer = await ask(result, "SELECT user.login FROM rows", max_tool_call_length=20_000)
    assert 'as in "user.login". The tables are: lines, rows, issues, labels.' in answer
    assert len(answer) < 1450


def test_the_main_table_is_not_one_inside_a_list_of_records():
    pods = [{"name": f"pod {n}", "volumes": ORDERS[: 30 + n]} for n in range(10)]
    keys = [key for key, _ in tables_in(json.dumps({"pods": pods, "nodes": ORDERS[:4]})).tables]
    assert keys[:3] == ["pods", "nodes", "volumes"]


def test_the_main_table_may_lie_inside_one_or_two_records():
    result = {"results": [{"status": "ok", "orders": ORDERS}] * 2}
    assert tables_in(json.dumps(result)).tables[0][0] == "orders"


WRAPPED = {
    "a line": f"Found 300 orders.\n{json.dumps(ORDERS)}",
    "a tag": f"<result>{json.dumps({'orders': ORDERS})}</result>",
    "a fence": f"```json\n{json.dumps(ORDERS, indent=2)}\n```\nThat is all.",
    "Python": str([order | {"note": None, "tags": ("a", b"b")} for order in ORDERS]),
    "Python in JSON": json.dumps({"result": str(ORDERS)}),
}


@pytest.mark.parametrize("text", WRAPPED.values(), ids=WRAPPED)
def test_one_value_that_makes_up_most_of_a_text_is_a_table(text):
    assert sum(tables_in(text).tables[0][1].columns[2]) == SUM


@pytest.mark.parametrize("between", ["\nPage 2\n", ", ", ""])
def test_one_of_two_pages_is_not_taken_for_all(between):
    text = f"{json.dumps(ORDERS[:290])}{between}{json.dumps(ORDERS[290:])}"
    assert [table for _, table in tables_in(text).tables if table.length == 290] == []

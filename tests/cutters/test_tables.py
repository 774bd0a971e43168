"""Tables over budget, and queries of them, in each form that tools give."""

import csv
import io
import json
import re

import pandas
import pytest

from documents import workbook
from reading import Conversation, handles
from samples import file
from stand_ins import Call
from support import Tools, send
from talk import talking

JOBS = [
    {"job": f"job-{n}", "state": "done", "cost": n % 50 + 0.5, "why": None} for n in range(1500)
]
JOBS[400]["state"], JOBS[700]["why"], JOBS[900]["cost"] = "stalled", 'no "disk",\nsadly', 9000.5
TOTAL = sum(job["cost"] for job in JOBS)
ROWS = [list(JOBS[0]), *(list(job.values()) for job in JOBS)]


def separated(separator, end="\n", rows=ROWS):
    csv.writer(buffer := io.StringIO(), delimiter=separator, lineterminator="\r\n").writerows(rows)
    return buffer.getvalue().replace("\r\n", end)


def markdown():
    cells = [[" ".join(str(cell or "").split()) for cell in row] for row in ROWS]
    return "\n".join(f"| {' | '.join(row)} |" for row in [cells[0], ["---"] * 4, *cells[1:]])


SPARSE = [{key: value for key, value in job.items() if value} for job in JOBS]
FORMS = {
    "records": {"jobs": SPARSE},
    "records by key": {"jobs": dict(enumerate(JOBS))},
    "JSON text": json.dumps(JOBS, indent=2),
    "JSON in a string": {"body": json.dumps({"jobs": JOBS})},
    "JSON Lines": "\n".join(map(json.dumps, SPARSE)),
    "frame": {"jobs": pandas.DataFrame(JOBS)},
    "CSV": separated(",", "\r\n"),
    "CSV in a string": {"results": [{"stdout": separated(",")}]},
    "tabs": separated("\t"),
    "bars": separated("|"),
    "Excel's CSV": file(
        f"Jobs;;;\n\n{separated(';').replace('.', ',')}".encode("utf-8-sig"), "a.csv"
    ),
    "Markdown": markdown(),
    "sheet": file(workbook(Jobs=ROWS), "a.xlsx"),
}
every_form = pytest.mark.parametrize("result", FORMS.values(), ids=FORMS)


@every_form
def test_a_table_keeps_its_ends_and_what_stands_out_and_is_described(result):
    output = send(result, max_tool_call_length=3000, supports_files=False).output
    assert {0, 400, 700, 900, 1499} <= set(map(int, re.findall(r"job-(\d+)", output)))
    assert "1500 rows in all. state: done (1499), stalled (1)." in output
    assert "cost: min 0.5, max 9000.5." in output
    assert len(output) < 3500


@every_form
async def test_a_table_can_be_queried(result):
    chat = Conversation(max_tool_call_length=3000, supports_files=False)
    (handle,) = handles((await chat.send(result)).text.replace("\\", ""))
    sql = "SELECT sum(cost) AS total, count(nullif(why, '')) AS why FROM rows WHERE cost > 0"
    assert (await chat.query(handle, sql)).startswith(f"total,why\n{TOTAL:.0f},1\n[1 row]\n")


def test_each_gap_in_an_array_counts_its_own_items():
    place = 0
    for row in send({"jobs": JOBS}, max_tool_call_length=3000).json["jobs"]:
        if isinstance(row, str):
            place += int(re.search(r"(\d+) items omitted", row)[1])
        else:
            assert row == JOBS[place]
            place += 1
    assert place == len(JOBS)


@pytest.mark.parametrize("length", [300, 3000, 30_000])
def test_json_in_a_string_stays_parseable(length):
    result = {"status": 200, "body": json.dumps({"jobs": JOBS, "next": 'a"b'})}
    sent = send(result, max_tool_call_length=length)
    assert json.loads(sent.json["body"])["next"] == 'a"b'
    assert len(sent.text) < length + 100


@pytest.mark.parametrize(
    ("cell", "described"),
    [
        (lambda n: f"{n + 1},000.50", "min 1000.5, max 900000.5"),
        (lambda n: f"{n + 1}.000,50", "min 1000.5, max 900000.5"),
        (lambda n: n if n % 2 else "N/A", "min 1, max 899; 450 empty"),
        (lambda n: "timeout" if n == 77 else n, "max 899; 1 not numbers"),
        (lambda n: f"{n:05}", None),  # codes
        (lambda n: f"1,{n:03}", None),  # thousands, or thousandths
    ],
    ids=range(6),
)
def test_numbers_are_read_as_they_are_spelled_or_not_at_all(cell, described):
    text = separated(";", rows=[["name", "amount"], *([f"n{n}", cell(n)] for n in range(900))])
    output = send(text, max_tool_call_length=2000).output
    assert described in output if described else "amount:" not in output


def test_a_table_without_a_header_counts_its_first_row():
    text = "".join(f"{n + 1},{n % 2},x\n" for n in range(900))
    assert "900 rows in all. column 1: min 1," in send(text, max_tool_call_length=2000).output


def test_a_log_with_a_comma_in_each_line_is_no_table():
    text = "".join(f"2027-01-02 10:00:00,{n:03} INFO step {n} done, going on\n" for n in range(900))
    assert "rows in all" not in send(text, max_tool_call_length=2000).output


def test_json_lines_keep_a_failure_that_no_column_marks():
    events = [{"n": n, "says": f"step {n}"} for n in range(2000)]
    events[777]["says"] = "FATAL no disk"
    assert "no disk" in send("\n".join(map(json.dumps, events)), max_tool_call_length=2000).output


def test_the_last_third_goes_to_the_rare_rows():
    levels = dict.fromkeys(range(70, 2000, 150), "ERROR")
    rows = [{"n": n, "level": levels.get(n, "INFO"), "says": f"step {n}"} for n in range(2000)]
    output = send("\n".join(map(json.dumps, rows)), max_tool_call_length=5000).output
    assert output.count('"level": "ERROR"') == len(levels)


def builds(count):
    """Large records with many numbers, and more nested fields than plain ones."""
    owner = {f"link{k}": f"https://api.example.test/owners/7/links/{k}" for k in range(90)}
    return [
        {"owner": owner, **{f"count{k}": (n + k) * 7919 % count for k in range(9)}, "state": "ok"}
        for n in range(count)
    ]


def test_the_extremes_of_numbers_do_not_crowd_out_the_failed_records():
    records = builds(100)
    records[40]["state"] = records[70]["state"] = "failed"
    assert send({"builds": records}).text.count('"state":"failed"') == 2


def test_a_description_is_short_and_has_plain_columns_first():
    description = next(row for row in send({"all": builds(60)}).json["all"] if type(row) is str)
    assert len(description) < 2600
    assert description.index("state: ok (60)") < description.index("owner.link0")


@every_form
async def test_a_description_names_the_query_tool_only_in_a_turn(result):
    options = {"max_tool_call_length": 3000, "supports_files": False}
    assert "query_tool_output" in (await Conversation(**options).send(result)).text
    assert "query_tool_output" not in (await Conversation(store=None, **options).send(result)).text


async def test_a_description_does_not_name_a_query_tool_of_the_hosts(api):
    tools = Tools(jobs={"jobs": JOBS}, query_tool_output="mine")
    tools.name = ""
    async with talking("unstreamed", tools) as talk:
        assert "query_tool_output" not in await talk.run(api, Call("jobs"))


ORDERS = [
    {"id": n, "buyer": n % 30, "total": {"amount": n, "unit": {"code": "EUR"}}} for n in range(400)
]
ORDERS[222]["total"] = {"amount": 222, "unit": {"code": "CHF"}}
BUYERS = [{"id": n, "town": "Oslo" if n < 10 else ""} for n in range(30)]


async def asked(result, sql):
    chat = Conversation(max_tool_call_length=2000)
    cut = (await chat.send(result)).text
    return cut, await chat.query(handles(cut)[0], sql)


async def test_nested_fields_are_columns():
    cut, answer = await asked({"orders": ORDERS}, 'SELECT sum("total.amount") AS n FROM rows')
    assert "total.amount: min 0, max 399." in cut
    assert '"id":222' in cut
    assert answer.startswith("n\n79800\n")


async def test_two_arrays_can_be_joined():
    sql = "SELECT count(*) AS n FROM orders JOIN buyers b ON b.id = buyer WHERE town = 'Oslo'"
    _, answer = await asked({"buyers": BUYERS, "orders": ORDERS}, sql)
    assert answer.startswith("n\n140\n")


async def test_an_answer_says_which_table_rows_is():
    _, answer = await asked({"buyers": BUYERS, "orders": ORDERS}, "SELECT count(*) AS n FROM ROWS")
    assert answer.startswith("n\n400\n")
    assert "orders" in answer


async def test_a_flag_is_noted():
    rows = [{"n": n, "paid": n % 2 == 0} for n in range(400)]
    _, answer = await asked({"rows": rows}, "SELECT count(*) FROM rows WHERE paid = 'true'")
    assert '"paid": flags, with 1 for true and 0 for false.' in answer


async def test_spaces_and_a_decomposed_accent_do_not_split_a_count():
    towns = ["Gen\u00e8ve", "Gene\u0300ve", "Gen\u00e8ve ", "Bern"]
    text = separated(",", rows=[["n", "town"], *([n, towns[n % 4]] for n in range(400))])
    cut, answer = await asked(text, "SELECT count(DISTINCT town) AS n FROM rows")
    assert "Gen\u00e8ve (300), Bern (100)" in cut
    assert answer.startswith("n\n2\n")

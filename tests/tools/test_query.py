"""`query_tool_output` and `find`."""

import re

import pytest

from meshagent_tool_adapter import OutputStore
from meshagent_tool_adapter._tools.read_back import query
from reading import Conversation, handles
from samples import lines, records
from stand_ins import Call
from support import Adapter, Tools
from talk import talking


async def stored(result, **options):
    chat = Conversation(**options)
    return chat, handles((await chat.send(result)).text)[0]


def asking(api, tool, **arguments):
    """The model calls a tool of the store, with the first handle that it was given."""
    arguments["handle"] = handles(api.outputs[0])[0]
    api.model = lambda history: [Call(tool, arguments)] if "role" in history[-1] else "done"


async def test_the_model_adds_up_a_column_and_finds_a_row(api):
    adapter = Adapter(store=OutputStore())
    async with talking(
        "websocket", Tools(towns={"rows": records(9000)}), tool_adapter=adapter
    ) as talk:
        await talk.say("call towns")
        asking(api, "query_tool_output", sql="SELECT sum(id) AS n FROM rows WHERE id % 2")
        await talk.say("add up")
        asking(api, "read_tool_output", offset=None, find="town 4711")
        await talk.say("find")
    assert api.outputs[1].startswith(f"n\n{sum(range(1, 9000, 2))}\n[1 row]")
    assert '{"id":4711,"city":"town 4711"' in api.outputs[2]


async def test_lines_are_always_there():
    chat, handle = await stored(lines(3000, "\r\n"))
    answer = await chat.query(handle, r"SELECT * FROM lines WHERE text REGEXP '0*1234 .*g$'")
    assert answer == "number,text\n1235,line 0001234 of a long and uneventful log\n[1 row]"


async def test_the_largest_table_is_taken_and_its_odd_cells_are_kept():
    rows = [{"a": 2**70, "A": [n], "zip": f"{n:05}"} for n in range(3000)]
    chat, handle = await stored({"few": records(9), "many": {"rows": rows}})
    answer = await chat.query(handle, "SELECT a, value, zip FROM rows, json_each(A_2) LIMIT 1")
    assert answer.startswith(f"a,value,zip\n{2**70},0,00000\n[1 row]")


@pytest.mark.parametrize(
    "sql",
    ['SELECT sum("prize") FROM rows', "SELECT * FROM t", "SELEKT", "", "SELECT 'a' REGEXP '('"],
)
async def test_a_wrong_query_gets_the_tables_and_columns(sql):
    chat, handle = await stored({"rows": records(3000)})
    answer = await chat.query(handle, sql)
    assert answer.startswith("Error: ")
    assert answer.endswith('lines(number, text), rows("id", "city", "area", "zones").')


@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM lines",
        "CREATE TEMP TABLE t (a)",
        "ATTACH '{}' AS other",
        "VACUUM INTO '{}'",
        "PRAGMA query_only = OFF",
        "SELECT load_extension('{}')",
        "SELECT 1; DROP TABLE lines",
    ],
)
async def test_a_query_can_only_read(sql, tmp_path):
    chat, handle = await stored(lines(3000))
    answer = await chat.query(handle, sql.format(tmp_path / "a"))
    assert re.match("Error: (only a SELECT|You can only execute one)", answer)
    assert list(tmp_path.iterdir()) == []


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "


@pytest.mark.parametrize(
    "sql", ["SELECT max(i) FROM n", "SELECT zeroblob(1e8) || i FROM n ORDER BY 1"]
)
async def test_a_query_that_never_ends_or_takes_all_memory_is_stopped(sql, monkeypatch):
    monkeypatch.setattr(query, "SECONDS", 1)
    chat, handle = await stored(lines(3000))
    assert await chat.query(handle, ENDLESS + sql) == f"Error: {query.STOPPED}"


@pytest.mark.parametrize("sql", ["SELECT i FROM n", "SELECT hex(zeroblob(9999)) FROM n"])
async def test_an_answer_keeps_to_its_tools_budget_and_says_that_rows_are_missing(sql):
    per_tool = {"query_tool_output": {"max_tool_call_length": 500}}
    chat, handle = await stored(lines(3000), per_tool=per_tool)
    answer = await chat.query(handle, ENDLESS + sql)
    assert 300 < len(answer) <= 500
    assert answer.endswith("are missing.]")


async def test_per_tool_sets_the_size_of_a_page():
    chat, handle = await stored(
        lines(3000), per_tool={"read_tool_output": {"max_tool_call_lines": 6}}
    )
    assert (await chat.read(handle)).startswith(f"{lines(4)}\n[Characters")


@pytest.mark.parametrize(
    ("find", "how"), [("two\nwords", ""), ("TWO words", ", ignoring case and line breaks")]
)
async def test_find_gives_whole_lines_their_numbers_and_a_count(find, how):
    chat, handle = await stored(f"{lines(3000)}some two\nwords here\n")
    assert await chat.read(handle, find=find) == (
        f"offset {len(lines(3000)) + 5}: line 3001: some two words here\n"
        f"[1 match in all{how}]\n[No more matches]"
    )


async def test_pages_skip_nothing_in_a_small_window(api):
    api.window, log, read = 3000, lines(1500), []

    def model(history):
        if "role" in history[-1]:
            return [Call("log")]
        output = history[-1]["output"]
        read.append(handles(output)[0] if not read else output.rpartition("\n")[0])
        offset = re.findall(r"next offset=(\d+)", output) if read[1:] else [0]
        arguments = {"handle": read[0], "offset": offset and int(offset[0]), "find": None}
        return [Call("read_tool_output", arguments)] if len(read) < 5 else "done"

    api.model = model
    async with talking(
        "websocket", Tools(log=log), tool_adapter=Adapter(store=OutputStore())
    ) as talk:
        await talk.say("go")
    assert min(map(len, read[1:])) > 500
    assert log.startswith("".join(read[1:]))


STATES = [{"shop": f"s{n}", "state": ("", "open", "shut")[n % 3]} for n in range(900)]
STATES_CSV = "shop,state\n" + "".join(f"{row['shop']},{row['state']}\n" for row in STATES)


@pytest.mark.parametrize(
    ("result", "count", "test"),
    [(STATES_CSV, 600, "IS NULL"), (STATES, 900, "= ''")],
    ids=["CSV", "JSON"],
)
async def test_an_empty_cell_is_null_unless_it_is_jsons_and_the_answer_says_so(result, count, test):
    chat, handle = await stored(result, max_tool_call_length=2000)
    _, counted, _, note = (await chat.query(handle, "SELECT count(state) FROM rows")).split("\n")
    assert counted == str(count)
    assert note.startswith('["state" (300 rows): empty cells are')
    assert test in note


@pytest.mark.parametrize(
    "tests",
    [
        ["'MÜLLER' LIKE '%mül_er%'", "lower('ИВАН') = 'иван'", "upper('é') = 'É'"],
        [r"'я иван' REGEXP '\bиван\b'", r"'иванов' NOT REGEXP '\bиван\b'", "lower(NULL) IS NULL"],
        ["'5%' LIKE '5!%' ESCAPE '!'", "'a.c' NOT LIKE 'a.'", "12 LIKE '1%'", "'a' NOT LIKE 'a%a'"],
        ["median(number) = 1500.5", "round(stddev(number), 3) = 866.17", "median(NULL) IS NULL"],
        ["(SELECT stddev(1)) IS NULL", "(SELECT median(1) WHERE 0) IS NULL"],
    ],
    ids=["case", "words", "patterns", "statistics", "too few values"],
)
async def test_functions_give_what_python_gives(tests):
    chat, handle = await stored(lines(3000))
    answer = await chat.query(handle, f"SELECT {' AND '.join(tests)} AS a FROM lines LIMIT 1")
    assert answer == "a\n1\n[1 row]"


async def test_a_pattern_that_python_would_misread_is_an_error():
    chat, handle = await stored(lines(3000))
    assert "not valid" in await chat.query(handle, "SELECT '1' REGEXP '[[:digit:]]'")


async def test_another_handle_is_a_table(monkeypatch):
    chat, states = await stored(STATES_CSV, max_tool_call_length=2000)
    (sales,) = handles((await chat.send([{"shop": f"s{n}", "n": n} for n in range(900)])).text)
    sql = f"""SELECT sum(n) FROM rows JOIN "{states}" USING (shop) WHERE state = 'open'"""
    assert (await chat.query(sales, sql)).split("\n")[1] == str(sum(range(1, 900, 3)))
    assert "handle is unknown" in await chat.query(sales, sql.replace(states, "0" * 12))
    monkeypatch.setattr(query, "MAX_LENGTH", len(await chat.read_all(sales)) + 1)
    assert "together are too large" in await chat.query(sales, sql)


async def test_repeated_names_count_up():
    chat, handle = await stored("a,a,A,a_3\n" + "1,2,3,4\n" * 3000)
    assert (await chat.query(handle, "SELECT * FROM rows LIMIT 1")).startswith("a,a_2,A_4,a_3\n")

import ast
import asyncio
import json
import logging
import re

import pytest
from meshagent.openai.tools import responses_adapter
from meshagent.tools import Toolkit, tool

import live_chatbot
import process_agent
import quickstart
from custom_adapter import TidyAdapter
from every_hook import EveryHook
from meshagent_tool_adapter import ChatBot, ErrorChunk, OpenAIResponsesAdapter
from processes import ROOT, settings_for
from samples import lines
from stand_ins import Call, RoomServer, running, serving, shell
from stored_threads import calling
from support import Adapter, Tools, send

CAPABILITIES = "ResponsesProviderCapabilities"
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCKS = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.S))
}


def printed(capsys, *paths):
    quickstart.main([str(path) for path in paths])
    out, err = capsys.readouterr()
    assert err == ""
    return out


def test_quickstart(capsys):
    tests, orders, table, _ = (part.splitlines() for part in printed(capsys).split("\n\n"))
    assert tests[1].endswith("AssertionError: 1701 != 1700 | FAILED (failures=1)")
    assert tests[2].endswith("no word of the failure")
    assert orders[1].endswith(f"gives {sum(n * 37 % 500 for n in range(0, 5000, 2))}")
    assert orders[2].endswith("no way to get the others")
    rows = {cells[0]: cells[1:] for cells in (re.split(" {2,}", line) for line in table)}
    assert rows["date in JSON"] == ['{"due":"2027-01-02"}', "the same", "raises TypeError"]
    assert rows["bitmap"][1:] == ["scan.bmp", "the API refuses it"]
    assert "…" not in "".join(table)
    assert max(map(len, [*tests, *orders, *table])) <= 100


def test_quickstart_with_files(capsys, tmp_path):
    (tmp_path / "a.csv").write_text("tea,3", "utf-16")
    assert printed(capsys, tmp_path / "a.csv").splitlines()[1:] == ["tea,3"]
    with pytest.raises(SystemExit):
        printed(capsys, tmp_path / "absent")
    assert "cannot read" in capsys.readouterr().err


async def test_live_chatbot(api, tmp_path, monkeypatch):
    async with serving(RoomServer()) as room:
        for name, value in settings_for(room, tmp_path).items():
            monkeypatch.setenv(name, value)
        bot = asyncio.create_task(live_chatbot.main())
        try:
            assert await room.chat("call clock") == "done"
        finally:
            bot.cancel()
            await asyncio.wait([bot])
    assert json.loads(api.outputs[0])["now"].endswith("+00:00")


async def test_process_agent(api, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("OPENAI_API_KEY", "stand-in")
    (tmp_path / ".env").write_text("DB_PASSWORD=hunter2\n")
    (tmp_path / "ci.log").write_text(f"{lines(9000)}FAILED test_sum\n{lines(9000)}")
    calls = [shell("cat .env"), Call("read_file", {"path": "/ci.log", "offset": None})]
    api.model = lambda history: calls if "role" in history[-1] else "test_sum fails."
    await process_agent.ask("Why?", str(tmp_path))
    assert api.outputs[0][0]["stdout"] == "DB_PASSWORD=[hidden]\n"
    assert "FAILED test_sum" in api.outputs[1]
    assert capsys.readouterr().out == "test_sum fails.\n"


def test_custom_adapter(caplog):
    caplog.set_level(logging.INFO)
    text = "\x1b[31mFAIL\x1b[0m sk-" + "a" * 20
    assert send(text, TidyAdapter).output == send({"a": text}, TidyAdapter).json["a"]
    assert caplog.messages[0] == "probe returned 'FAIL [redacted]'"
    assert send("building\n3 passed\n", TidyAdapter).output == "building\n3 passed\n"
    assert caplog.messages[-1] == "probe returned '3 passed'"


def test_the_examples_pattern_hides_all_of_a_key_and_nothing_else():
    text = "locale=sk-SK, disk-usage-report-for-the-month"
    key = "sk-proj-Ab3_xY-9kLmN0pQrS7tUv-WxYz12345"
    assert send(f"{text} {key}", TidyAdapter).output == f"{text} [redacted]"


def test_the_typed_example_overrides_every_hook():
    hooks = {name for name in vars(Adapter) if not name.startswith("_")}
    assert hooks - set(vars(EveryHook)) == {"create_messages"}
    assert send(" a\tdb.internal ", EveryHook).output == "a  [host]"


@pytest.mark.parametrize("code", BLOCKS.values(), ids=BLOCKS)
async def test_the_docs_code_runs_and_prints_what_it_says(code, capsys):
    if CAPABILITIES in code and not hasattr(responses_adapter, CAPABILITIES):
        pytest.skip("this MeshAgent is older than the recipe")
    if "meshagent.mcp" in code:  # That package pins an older pytest, so it is no dependency.
        pytest.importorskip("meshagent.mcp")
    result = eval(compile(code, "docs", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), {})
    if asyncio.iscoroutine(result):
        await result
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# > (.*)", code, re.MULTILINE)


async def test_the_readmes_subclass_writes_a_line_that_marks_a_failure(api):
    names = {}
    exec(BLOCKS["README.md-1"], names)
    tools = Tools(clock="half\npast two", pay=ErrorChunk(text="declined"))
    llm = OpenAIResponsesAdapter(api_key="k")
    bot = ChatBot(llm_adapter=llm, tool_adapter=names["OneLine"](), toolkits=[tools])
    async with running(bot) as room:
        await room.chat("call clock pay")
    summaries = [event["summary"] for event in room.logged("llm.message")]
    assert summaries == ["clock ok: half past two", "pay FAILED: Error: declined"]
    assert api.outputs[0] == "half\npast two"


async def test_the_manuals_event_is_what_a_bot_logs(api):
    page = (ROOT / "docs" / "agents.md").read_text("utf-8")
    shown = json.loads(re.search(r"```json\n(.*?)```", page, re.S)[1])

    @tool(name="weather")
    async def weather(city: str):
        return ErrorChunk(text="no such city", code=404)

    api.model = calling(Call("weather", {"city": "Atlantis"}))
    toolkits = [Toolkit(name="k", tools=[weather])]
    bot = ChatBot(llm_adapter=OpenAIResponsesAdapter(api_key="k"), toolkits=toolkits)
    async with running(bot) as room:
        await room.chat("go")
    (event,) = room.logged("llm.message")
    assert event == shown | {"context": event["context"]}

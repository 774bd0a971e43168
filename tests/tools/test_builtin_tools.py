"""MeshAgent's function shells, and its file and web tools."""

import gzip
import json
import re
from email.message import EmailMessage

import pandas
import pytest
from aiohttp import web
from meshagent.openai import OpenAIResponsesAdapter as Stock
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount
from meshagent.tools.web_toolkit import WebFetchTool, WebToolkit

from documents import docx, workbook
from meshagent_tool_adapter import OpenAIResponsesAdapter
from meshagent_tool_adapter._tools.builtin import shells, support
from samples import lines, png, records
from stand_ins import Call, serving
from support import KEY, TRUNCATED, Adapter, Redacting, Tools
from talk import talking

LOG = f"{KEY}\n{lines(1000)}FAILED test_sum\n{lines(1000)}"
MENU = "".join(f"<li><a href='/{n}'>Section {n} of the site</a>" for n in range(2000))
FILES = {
    "a.txt": LOG,
    "a.log": LOG,
    "short.txt": "a\nb\n",
    "short.json": '{"a": [1, "é"]}',
    "日本.txt": "日本語の文章です。\n" * 1500,
    "a.html": f"<nav><ul>{MENU}</ul></nav><main>{'<p>A paragraph of the story.' * 200}</main>",
    "long.html": "".join(
        f"<p>Paragraph {n} of a story, and it is long.</p>\n" for n in range(3000)
    ),
    "errors.py": "".join(f'log.error("ERROR: step {n} failed")\n' for n in range(2000)),
    "a.cshtml": "<!DOCTYPE html>\n" + "<p>@Model.Name and <b>more</b></p>\n" * 2000,
    "a.json": json.dumps({"page": 1, "rows": records(3000), "next": 7}, indent=2),
}


class Site:
    def __init__(self, folder):
        self.folder, self.headers = folder, []

    async def handle(self, request):
        self.headers.append(dict(request.headers))
        label = {"Content-Type": "text/plain"} if request.path.endswith(".log") else {}
        return web.FileResponse(self.folder / request.path[1:], headers=label)


@pytest.fixture
async def site(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text, "utf-8", newline="")
    (tmp_path / "a.png").write_bytes(png())
    async with serving(Site(tmp_path)) as server:
        yield server


@pytest.fixture
def tools(site):
    mount = StorageToolLocalMount(path="/", local_path=str(site.folder))
    shell = Toolkit(name="shells", tools=[ProcessShellTool(working_dir=str(site.folder))])
    return [StorageToolkit(mounts=[mount]), WebToolkit(user_agent="probe"), shell]


@pytest.fixture
def call(site):
    def make(tool, name, **arguments):
        if tool == "process_shell":
            return Call(tool, {"commands": [f"cat {name}"], **arguments})
        place = {"url": f"{site.url}/{name}"} if "web" in tool else {"path": f"/{name}"}
        return Call(tool, place | arguments)

    return make


def offset_in(output):
    return int(re.search(r"next offset=(\d+)\]$", output)[1])


def shown_in(page):
    return page.partition(f"\n[{TRUNCATED}")[0]


@pytest.mark.parametrize(
    ("tool", "most"), [("read_file", 20_000), ("web_fetch", 20_000), ("process_shell", 51_300)]
)
async def test_the_tools_limit_stays_and_holds_the_failure(api, tools, call, tool, most):
    async with talking("websocket", tools, tool_adapter=Redacting()) as talk:
        output = await talk.run(api, call(tool, "a.log"))
    assert "FAILED test_sum" in output
    assert KEY not in output
    assert 0.9 * most < len(output) <= most
    assert output.count("truncated") == 1
    assert len(json.dumps(talk.events)) < 4 * most


@pytest.mark.parametrize("asked", [40, 3000])
async def test_the_length_that_the_model_asked_for_holds(api, tools, call, asked):
    async with talking("unstreamed", tools) as talk:
        output = await talk.run(api, call("process_shell", "a.txt", max_output_length=asked))
    (command,) = json.loads(output)["results"]
    assert command["outcome"] == {"type": "exit", "exit_code": 0}
    assert len(command["stdout"]) <= max(asked, 300)


async def test_a_command_that_prints_more_than_is_kept_shows_its_end(api, tools, monkeypatch):
    monkeypatch.setattr(shells, "KEPT_OF_EACH_END", 100_000)
    async with talking("unstreamed", tools) as talk:
        arguments = {"commands": ["yes step | head -n 400000; echo FAILED at last"]}
        output = await talk.run(api, Call("process_shell", arguments))
    end = json.loads(output)["results"][0]["stdout"][-300:]
    assert "FAILED at last\n" in end
    assert int(re.search(r"(\d+) characters and \d+ line ends are missing", end)[1]) > 1_000_000


@pytest.mark.parametrize("tool", ["read_file", "grep_file", "web_fetch", "web_grep"])
@pytest.mark.parametrize(
    ("encoding", "line"),
    [
        ("utf-16", "Jörg;Zürich;Größe"),
        ("cp1252", "Jörg;Zürich;Größe"),
        ("gbk", "这是关于天气的普通文章，今天北京是晴天。"),
    ],
)
async def test_text_that_is_not_utf_8_is_read(api, site, tools, call, tool, encoding, line):
    (site.folder / "b.csv").write_text(f"{line}\n" * 9, encoding)
    arguments = {"pattern": line[:3]} if "grep" in tool else {}
    async with talking("unstreamed", tools) as talk:
        assert line in await talk.run(api, call(tool, "b.csv", **arguments))


@pytest.mark.parametrize("tool", ["grep_file", "web_grep"])
async def test_a_search_shows_no_more_than_reading_does(api, site, tools, call, tool):
    (site.folder / "b.csv").write_text("user,password\nann,hunter2\nbob,swordfish\n")
    async with talking("unstreamed", tools, tool_adapter=Adapter(secret_keys=["password"])) as talk:
        assert await talk.run(api, call(tool, "b.csv", pattern="ann")) == "2: ann,[hidden]"
        assert "ann" not in await talk.run(api, call(tool, "b.csv", pattern="hunter"))


@pytest.mark.parametrize(
    ("tool", "name", "arguments"),
    [
        ("read_file", "short.txt", {}),
        ("read_file", "short.txt", {"offset": 2}),
        ("read_file", "日本.txt", {}),
        ("read_file", "a.png", {}),
        ("read_file", "absent", {}),
        ("grep_file", "a.txt", {"pattern": "FAILED", "before": 1, "offset": 500}),
        ("grep_file", "a.txt", {"pattern": "("}),
        ("web_fetch", "short.json", {}),
        ("web_fetch", "a.png", {}),
        ("web_fetch", "absent", {}),
        ("web_fetch", "short.txt", {"offset": -1}),
        ("web_grep", "a.txt", {"pattern": "FAILED", "after": 1}),
        ("web_grep", "a.txt", {"pattern": "absent"}),
        ("process_shell", "short.txt", {}),
        ("process_shell", "short.txt", {"max_output_length": 0}),
    ],
)
async def test_what_fits_or_fails_is_as_before(api, site, tools, call, tool, name, arguments):
    outputs = []
    for whole in (True, False):
        async with talking("streamed", tools, whole_results=whole) as talk:
            outputs.append(await talk.run(api, call(tool, name, **arguments)))
    assert outputs[0] == outputs[1]
    assert site.headers[:1] == site.headers[1:]


@pytest.mark.parametrize("tool", ["read_file", "web_fetch"])
async def test_an_offset_goes_on_where_the_text_stopped(api, tools, call, tool):
    async with talking("streamed", tools, tool_adapter=Redacting()) as talk:
        output = await talk.run(api, call(tool, "a.txt", offset=0))
        text = shown_in(output)
        while "offset" in output:
            output = await talk.run(api, call(tool, "a.txt", offset=offset_in(output)))
            text += shown_in(output)
    assert text == LOG.replace(KEY, "[key]")
    assert max(map(len, api.outputs)) <= 20_000


@pytest.mark.parametrize("tool", ["grep_file", "web_grep"])
async def test_a_searchs_offset_counts_in_the_file(api, tools, call, tool):
    async with talking("unstreamed", tools) as talk:
        output = await talk.run(api, call(tool, "a.txt", pattern="[0-35] of"))
        found = shown_in(output)
        while "offset" in output:
            output = await talk.run(
                api, call(tool, "a.txt", pattern="[0-35] of", offset=offset_in(output))
            )
            found += shown_in(output)
    assert re.findall(r"line (\d+)", found) == re.findall(r"line (\d+[0-35]) of", LOG)
    assert len(api.outputs) > 1


@pytest.mark.parametrize("name", ["long.html", "a.json", "errors.py", "a.txt"])
async def test_read_file_gives_source_as_it_is_written(api, tools, call, name):
    async with talking("unstreamed", tools) as talk:
        output = await talk.run(api, call("read_file", name))
    assert shown_in(output) == FILES[name][: offset_in(output)]
    assert 19_000 < len(output) <= 20_000


async def test_a_file_that_stock_hands_over_whole_has_the_adapters_budget(api, tools, call):
    async with talking("unstreamed", tools) as talk:
        output = await talk.run(api, call("read_file", "a.cshtml"))
    assert shown_in(output) == FILES["a.cshtml"][: offset_in(output)]
    assert 50_000 < len(output) <= 51_200


async def test_grep_file_finds_a_mails_header_and_its_attachment(api, site, tools, call):
    message = EmailMessage()
    message["From"], message["X-Ticket"] = "a@b.test", "E4012"
    message.add_attachment("ERROR E4012\n", filename="a.log")
    (site.folder / "a.eml").write_bytes(bytes(message))
    async with talking("unstreamed", tools) as talk:
        output = await talk.run(api, call("grep_file", "a.eml", pattern="E4012"))
    assert re.findall(r"\d+: (.*)", output) == ["X-Ticket: E4012", "ERROR E4012"]


async def test_a_page_keeps_its_article(api, tools, call):
    async with talking("streamed", tools) as talk:
        output = await talk.run(api, call("web_fetch", "a.html"))
    assert output.count("A paragraph of the story.") == 200


async def test_a_long_article_can_be_read_on(api, tools, call):
    async with talking("unstreamed", tools) as talk:
        first = await talk.run(api, call("web_fetch", "long.html"))
        second = await talk.run(api, call("web_fetch", "long.html", offset=offset_in(first)))
    numbers = re.findall(r"Paragraph (\d+)", first.partition(TRUNCATED)[0] + second)
    assert numbers == [str(n) for n in range(len(numbers))]


async def test_fetched_json_stays_valid_and_can_be_read_in_order(api, tools, call):
    async with talking("unstreamed", tools) as talk:
        first = await talk.run(api, call("web_fetch", "a.json"))
        second = await talk.run(api, call("web_fetch", "a.json", offset=1))
    assert json.loads(first)["next"] == 7
    assert len(first) <= 20_000
    assert shown_in(second) == FILES["a.json"][1 : offset_in(second)]


async def test_the_hosts_objects_are_not_changed(api, tools, call):
    def state():
        return [(dict(vars(kit)), [dict(vars(tool)) for tool in kit.tools]) for kit in tools]

    before = state()
    async with talking("streamed", tools) as talk:
        await talk.run(
            api, *(call(tool, "a.txt") for tool in ("read_file", "web_fetch", "process_shell"))
        )
    assert state() == before


async def test_tool_events_come_as_in_stock(api, tools, call):
    async def kinds(cls):
        frame = Tools(frame={"a": pandas.DataFrame(records(3))})
        async with talking("streamed", [*tools, frame], cls) as talk:
            await talk.run(
                api, call("read_file", "a.txt"), Call("frame"), call("web_fetch", "a.html")
            )
        return [event["type"] for event in talk.events if "error" not in event]

    assert await kinds(OpenAIResponsesAdapter) == await kinds(Stock)


class OwnFetch(WebFetchTool):
    pass


class Guarded(WebToolkit):
    async def execute(self, **arguments):
        return await super().execute(**arguments)


@pytest.mark.parametrize(
    "toolkit", [Toolkit(name="web", tools=[OwnFetch(max_length=900)]), Guarded(max_length=900)]
)
async def test_a_hosts_subclass_keeps_its_behaviour_and_limit(api, call, toolkit):
    async with talking("unstreamed", toolkit, tool_adapter=Redacting()) as talk:
        output = await talk.run(api, call("web_fetch", "a.txt"))
    assert output.startswith("[key]\n")
    assert output.endswith("Use offset to read more.]")


async def test_a_tool_that_has_changed_runs_as_in_stock(api, tools, call, monkeypatch, caplog):
    monkeypatch.setattr(support, "_warned", set())
    tools[0].get_tool("read_file").input_schema["properties"]["lines"] = {"type": "null"}
    async with talking("unstreamed", tools) as talk:
        outputs = [await talk.run(api, call("read_file", "a.txt")) for _ in range(2)]
    assert outputs[1].endswith("Use offset to read more.]")
    assert caplog.text.count("ReadFileTool has changed") == 1


def test_whole_results_survives_the_rebuild():
    llm = OpenAIResponsesAdapter(whole_results=False)
    assert llm.with_runtime_api_key(api_key="k")._tool_settings.whole_results is False


@pytest.mark.parametrize("tool", ["grep_file", "web_grep"])
@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("b.docx", docx(), "apples"),
        ("b.xlsx", workbook(S=[["apples", 3]]), "| apples | 3 |"),
        ("b.gz", gzip.compress(f"apples {LOG}".encode()), "cannot search that file"),
        ("b.bin", bytes(range(256)) + b"\napples\n", ": apples\n[That file is binary"),
    ],
    ids=["a document", "a workbook", "an archive", "binary data"],
)
async def test_a_search_reads_a_files_text_or_says_that_it_cannot(
    api, site, tools, call, tool, name, data, expected
):
    (site.folder / name).write_bytes(data)
    async with talking("unstreamed", tools) as talk:
        assert expected in await talk.run(api, call(tool, name, pattern="apples"))


@pytest.mark.parametrize("tool", ["read_file", "web_fetch"])
async def test_an_offset_past_the_end_gives_the_length(api, tools, call, tool):
    async with talking("unstreamed", tools) as talk:
        output = await talk.run(api, call(tool, "short.txt", offset=99))
    assert output == "[There is nothing at offset 99: the text has 4 characters.]"

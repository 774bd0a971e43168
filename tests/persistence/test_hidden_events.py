"""What is hidden from the model is hidden from events and thread storage too."""

import json

import pytest
from meshagent.openai import OpenAIResponsesAdapter as Stock
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool

from meshagent_tool_adapter import ErrorChunk, LinkChunk, OpenAIResponsesAdapter
from samples import file, mcp, pdf
from stand_ins import Call, shell
from stored_threads import Datasets, calling, run
from support import KEY, Adapter, Redacting, Tools
from talk import talking

SECRET = f"token={KEY}"
RESULTS = {
    "text": SECRET,
    "data": {"token": KEY},
    "error": ErrorChunk(text=SECRET, code=7),
    "raises": ValueError(SECRET),
    "link": LinkChunk(name="a", url=f"https://a.test/?{SECRET}"),
    "file": file(SECRET.encode(), "a.txt"),
    "document": {"report": pdf(SECRET)},
    "blocks": mcp(SECRET),
}
CALLS = [*map(Call, RESULTS), shell("cat .env"), Call("process_shell", {"commands": ["cat .env"]})]
every_way = pytest.mark.parametrize(
    "adapter", [Redacting(), Adapter(secret_keys=["token"])], ids=["redact", "secret_keys"]
)


@pytest.fixture
def tools(tmp_path):
    (tmp_path / ".env").write_text(f"DEBUG=1\n{SECRET}\n")
    shells = [ShellTool(image=None, working_dir=tmp_path), ProcessShellTool(working_dir=tmp_path)]
    return [Tools(**RESULTS), Toolkit(name="shells", tools=shells)]


def live_lines(events):
    return [line["text"] for event in events for line in event.get("lines", [])]


@every_way
@pytest.mark.parametrize("transport", ["streamed", "websocket"])
async def test_no_event_holds_the_secret(api, transport, tools, adapter):
    async with talking(transport, tools, tool_adapter=adapter) as talk:
        await talk.run(api, *CALLS)
    assert KEY not in repr(talk.events)
    assert live_lines(talk.events).count("DEBUG=1") == 2


@every_way
async def test_thread_storage_holds_no_secret(api, tools, adapter):
    datasets, api.model = Datasets(), calling(*CALLS)
    llm = OpenAIResponsesAdapter(mode="websocket", api_key="k", tool_adapter=adapter)
    await run(datasets, "go", tools, llm)
    stored = json.dumps(datasets.rows, default=str)
    assert "DEBUG=1" in stored
    assert KEY not in stored
    assert "JVBER" not in stored  # a PDF's base64


async def test_without_hiding_live_output_is_as_in_stock(api, tools):
    async def lines_under(cls):
        async with talking("streamed", tools, cls) as talk:
            await talk.run(api, shell("cat .env"))
        return live_lines(talk.events)

    assert await lines_under(OpenAIResponsesAdapter) == await lines_under(Stock)


async def test_if_redact_raises_on_an_event_the_event_holds_nothing_of_the_result(api):
    class Failing(Adapter):
        def redact(self, *, text):
            raise RuntimeError("the scanner is down")

    async with talking("streamed", Tools(text=SECRET), tool_adapter=Failing()) as talk:
        output = await talk.run(api, Call("text"))
    ends = [event for event in talk.events if event["type"] == "meshagent.handler.done"]
    assert ends[0]["result"] == "Error: the tool's result could not be converted"
    assert KEY not in f"{output} {talk.events}"


@every_way
async def test_meshagent_logs_a_redacted_exception_with_no_chain(api, transport, adapter, caplog):
    def fail():
        try:
            raise OSError(SECRET)
        except OSError as error:
            raise ConnectionError(f"cannot reach {SECRET}") from error

    async with talking(transport, Tools(fail=fail), tool_adapter=adapter) as talk:
        output = await talk.run(api, Call("fail"))
    (logged,) = [record.exc_info[1] for record in caplog.records if record.exc_info]
    assert output == f"Error: {logged}"
    assert (logged.__cause__, logged.__context__) == (None, None)
    assert KEY not in caplog.text
    assert "ConnectionError" in caplog.text

import datetime
import json

import pandas
import pyarrow
import pytest
from meshagent import openai as stock
from meshagent.agents import messages
from meshagent.agents.dataset_thread_storage import DatasetThreadStorage
from meshagent.agents.process import AgentSupervisor, LLMAgentProcess, Message
from meshagent.api import Participant
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.container_shell import ProcessShellTool
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount
from PIL import Image

from meshagent_tool_adapter import ErrorChunk, OpenAIResponsesAdapter, OutputStore
from reading import handles
from samples import file, lines, mcp, png, records
from stand_ins import Call, shell
from support import KEY, Redacting, Tagging, Tools, until

THREAD = "dataset://threads/one"


class Datasets:
    """The room's table service, in memory. Like the real one, it sorts the keys of JSON."""

    def __init__(self):
        self.rows, self.schema = [], None

    async def list_tables(self, **_):
        return ["one"] if self.schema else []

    async def create_table_with_schema(self, *, schema, **_):
        self.schema = schema

    async def inspect(self, **_):
        return self.schema

    async def insert(self, *, records, **_):
        for record in records:
            data = json.dumps(record["data"].to_json(), sort_keys=True, ensure_ascii=False)
            self.rows.append(record | {"data": data})

    async def search(self, **_):
        return pyarrow.Table.from_pylist(self.rows)

    async def optimize(self, **_):
        pass


class Supervisor(AgentSupervisor):
    ended = False

    def send(self, message):
        self.ended |= message.data.type == messages.AGENT_EVENT_TURN_ENDED


async def run(datasets, text, tools, llm=None, mode="request"):
    """Starts a new process agent on the stored thread, for one turn."""
    adapter = Redacting(store=OutputStore(), per_tool={"brief": {"max_tool_call_lines": 4}})
    process = LLMAgentProcess(
        thread_id=THREAD,
        participant=Participant(id="bot", attributes={"name": "bot"}),
        llm_adapter=llm or OpenAIResponsesAdapter(mode=mode, api_key="k", tool_adapter=adapter),
        toolkits=tools if isinstance(tools, list) else [tools],
        thread_storage=DatasetThreadStorage(client=datasets, path=THREAD),
    )
    await process.start(supervisor := Supervisor())
    content = [{"type": "text", "text": text}]
    start = messages.TurnStart(
        type=messages.AGENT_MESSAGE_TURN_START, thread_id=THREAD, content=content
    )
    process.send(Message(data=start))
    await until(lambda: supervisor.ended)
    await process.stop(supervisor)


RESULTS = {
    "text": f"key {KEY}",
    "log": lines(9000),
    "brief": lines(9),
    "data": {"day": datetime.date(2027, 1, 2), "key": KEY},
    "rows": {"a": [[n, f"town {n}"] for n in range(9000)]},
    "blocks": mcp("before", png(), "after"),
    "error": ErrorChunk(text=f"bad {KEY}"),
    "raises": ValueError(f"worse {KEY}"),
    "chart": {"chart": png()},
    "picture": {"picture": Image.new("RGB", (9, 9))},
    "frame": {"table": pandas.DataFrame(records(3))},
    "binary": {"data": b"\xff\x00", "text": "\ud800"},
}


async def test_after_a_restart_the_model_gets_what_it_got_before(api, mode):
    datasets, tools = Datasets(), Tools(**RESULTS)
    await run(datasets, f"call {' '.join(RESULTS)}", tools, mode=mode)
    before = dict(zip(RESULTS, api.outputs, strict=True))
    await run(datasets, "hello", tools, mode=mode)
    assert dict(zip(RESULTS, api.outputs, strict=True)) == before
    assert KEY not in json.dumps(api.requests)


async def test_handles_work_after_a_restart(api):
    datasets, tools = Datasets(), Tools(log=f"{lines(5000)}NEEDLE\n{lines(5000)}")
    await run(datasets, "call log", tools)
    arguments = {"handle": handles(api.outputs[0])[0], "offset": len(lines(5000)), "find": None}
    api.model = lambda h: [Call("read_tool_output", arguments)] if "role" in h[-1] else "done"
    await run(datasets, "read it", tools)
    page = api.outputs[1]
    await run(datasets, "again", tools)
    assert page.startswith("NEEDLE\n")
    assert api.outputs[1:] == [page, page]


async def test_a_file_that_was_not_stored_says_so(api):
    datasets, tools = Datasets(), Tools(shot=file(png()))
    await run(datasets, "call shot", tools)
    await run(datasets, "hello", tools)
    assert "attachment was not stored" in api.outputs[0]


@pytest.mark.parametrize("provider", ["openai", "another"])
async def test_a_thread_that_stock_stored_is_restored_redacted(api, provider):
    datasets, tools = Datasets(), Tools(data={"key": KEY})
    llm = stock.OpenAIResponsesAdapter(mode="request", api_key="k", provider=provider)
    await run(datasets, "call data", tools, llm)
    await run(datasets, "hello", tools)
    assert '{"key":"[key]"}' in [item.get("output") or item.get("content") for item in api.history]


def own_tools(folder):
    (folder / "a.txt").write_text(f"{KEY}\n{lines(5000)}ERROR no disk\n{lines(5000)}")
    shells = [ShellTool(image=None, working_dir=folder), ProcessShellTool(working_dir=folder)]
    mount = StorageToolLocalMount(path="/", local_path=str(folder))
    return [Toolkit(name="shells", tools=shells), StorageToolkit(mounts=[mount])]


def calling(*calls):
    return lambda history: list(calls) if "role" in history[-1] else "done"


async def test_own_tools_are_stored_small_and_restored_as_the_model_got_them(api, mode, tmp_path):
    class Both(Tagging, Redacting):
        pass

    datasets, tools, adapter = Datasets(), own_tools(tmp_path), Both(store=OutputStore())
    llm = OpenAIResponsesAdapter(mode=mode, api_key="k", tool_adapter=adapter)
    cat = Call("process_shell", {"commands": ["cat a.txt"]})
    api.model = calling(
        shell("cat a.txt", "echo b >&2"), cat, Call("read_file", {"path": "/a.txt"})
    )
    await run(datasets, "go", tools, llm)
    before = api.outputs
    arguments = {"handle": handles(before[2])[0], "offset": None, "find": "line 0002500"}
    api.model = calling(Call("read_tool_output", arguments))
    await run(datasets, "find it", tools, llm)
    assert api.outputs[:3] == before
    assert "2 matches in all" in api.outputs[3]
    assert max(len(row["data"]) for row in datasets.rows if "ended" in row["data"]) < 110_000


async def test_a_shells_json_keeps_its_order_after_a_restart(api, tmp_path):
    datasets, tools = Datasets(), own_tools(tmp_path)
    api.model = calling(Call("process_shell", {"commands": ["cat a.txt"]}))
    await run(datasets, "go", tools)
    before, api.model = api.outputs, lambda history: "done"
    await run(datasets, "hello", tools)
    assert api.outputs == before


async def test_a_shell_output_that_was_stored_raw_is_restored_redacted(api, tmp_path):
    datasets, tools = Datasets(), own_tools(tmp_path)
    api.model = calling(shell("cat a.txt"))
    await run(datasets, "go", tools, stock.OpenAIResponsesAdapter(mode="request", api_key="k"))
    api.model = lambda history: "done"
    await run(datasets, "hello", tools)
    ((command,),) = api.outputs
    assert command["stdout"].startswith("[key]\n")
    assert command["stdout"].endswith("[output truncated after 102400 characters]")

import datetime
import json
from pathlib import Path

import pandas
import pytest
from meshagent import openai as stock
from meshagent.openai.tools.responses_adapter import ApplyPatchTool, ShellTool
from meshagent.tools import ToolContext, Toolkit, tool
from meshagent.tools.container_shell import ProcessShellTool
from meshagent.tools.storage import StorageToolkit, StorageToolLocalMount
from PIL import Image

from file_tools import write
from meshagent_tool_adapter import (
    ErrorChunk,
    JsonChunk,
    LinkChunk,
    OpenAIResponsesAdapter,
    OutputStore,
)
from meshagent_tool_adapter._agent import bindings
from meshagent_tool_adapter._persistence.migration import earlier_placeholders
from meshagent_tool_adapter._redaction.placeholders import phrase_in
from reading import handles
from samples import file, lines, mcp, png, records
from stand_ins import Call, Native, shell
from stored_threads import Datasets, calling, run
from support import KEY, Adapter, Redacting, Tagging, Tools
from talk import talking

RESULTS = {
    "text": f"key {KEY}",
    "log": lines(9000),
    "brief": lines(9),
    "data": {"day": datetime.date(2027, 1, 2), "key": KEY},
    "rows": {"a": [[n, f"town {n}"] for n in range(9000)]},
    "blocks": mcp("before", png(), "after"),
    "error": ErrorChunk(text=f"bad {KEY}"),
    "raises": ValueError(f"worse {KEY}"),
    "coded": ErrorChunk(text="no such order", code=404),
    "silent": TimeoutError(),
    "link": LinkChunk(name="Map", url="https://a.test"),
    "note": file(b"some text", "a.txt"),
    "number": JsonChunk(json=42),
    "nothing": None,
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


async def test_own_tools_are_stored_small_and_restored_as_the_model_got_them(api, tmp_path):
    class Both(Tagging, Redacting):
        pass

    datasets, tools, adapter = Datasets(), own_tools(tmp_path), Both(store=OutputStore())
    llm = OpenAIResponsesAdapter(mode="websocket", api_key="k", tool_adapter=adapter)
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


async def test_a_lent_stores_handle_works_in_a_new_process(api, monkeypatch):
    datasets, tools = Datasets(), Tools(log=f"{lines(3000)}NEEDLE\n{lines(3000)}")
    llm = OpenAIResponsesAdapter(mode="websocket", api_key="k")
    await run(datasets, "call log", tools, llm)
    monkeypatch.setattr(bindings, "LENT_STORE", OutputStore())
    arguments = {"handle": handles(api.outputs[0])[0], "offset": None, "find": "NEEDLE"}
    api.model = calling(Call("read_tool_output", arguments))
    await run(datasets, "find it", tools, llm)
    assert "1 match in all" in api.outputs[1]


async def test_a_failed_patch_is_sent_as_failed_before_and_after_a_restart(api, mode, tmp_path):
    storage = own_tools(tmp_path)[1]
    datasets, tools = Datasets(), Toolkit(name="patch", tools=[ApplyPatchTool(storage=storage)])
    operation = {"type": "update_file", "path": "/a.txt", "diff": "@@\n-absent\n"}
    api.model = calling(Native("apply_patch_call", {"operation": operation}))
    await run(datasets, "go", tools, mode=mode)
    before, api.model = api.history[-1], lambda history: "done"
    await run(datasets, "hello", tools, mode=mode)
    (after,) = [item for item in api.history if item.get("type") == before["type"]]
    assert (before["status"], after["status"]) == ("failed", "failed")


async def restored(fixture, tools):
    """Runs a turn on a thread that a release stored. Gives the storage and the LLM adapter."""
    rows = map(json.loads, Path(__file__).with_name(fixture).read_text().splitlines())
    datasets = Datasets()
    await run(datasets, "hello", tools)  # for the table's schema
    datasets.rows = [row | {"data": json.dumps(row["data"])} for row in rows]
    llm = OpenAIResponsesAdapter(mode="request", api_key="k", tool_adapter=Adapter())
    await run(datasets, "hello", tools, llm)
    return datasets, llm


async def refusals_to_save(api, datasets, tools, llm, texts):
    """The model writes each text to a file. Says for each whether the call was refused."""
    earlier = len(api.outputs)
    api.model = calling(*(write("b", text) for text in texts))
    await run(datasets, "save them", tools, llm)
    return ["was not run" in output for output in api.outputs[earlier:]]


async def test_a_thread_that_release_0_3_stored_is_restored_and_exempts_no_line(api, tmp_path):
    """It holds a redacted text, a file with two secrets, and a style sheet."""
    tools = own_tools(tmp_path)
    datasets, llm = await restored("thread_of_0_3.jsonl", tools)
    shown = ["Ann (<EMAIL>) wrote", "DB_PASSWORD=[hidden]\nOPENAI=***\n", "[hidden],\np {}\n"]
    assert api.outputs == shown

    texts = [shown[0], "OPENAI=***", shown[2], "p {}"]
    assert await refusals_to_save(api, datasets, tools, llm, texts) == [True] * 3 + [False]


async def test_a_thread_that_release_0_2_stored_is_restored(api, tmp_path):
    """It holds a text, JSON, a link, a file with two secrets and a shell's cut output."""
    tools = own_tools(tmp_path)
    datasets, llm = await restored("thread_of_0_2.jsonl", tools)
    text, data, link, settings, (command,) = api.outputs
    assert text == "for now, use (removed for security reasons)"
    assert (data, link) == ('{"a":[1,2]}', '{"name":"Map","url":"/map"}')
    assert settings == "DB_PASSWORD=[hidden]\nOPENAI=[redacted]\n"
    assert "lines 6-59 omitted" in command["stdout"]

    texts = [text, "A=[hidden]", "B=[redacted]", command["stdout"], "pinned for security"]
    assert await refusals_to_save(api, datasets, tools, llm, texts) == [True] * 4 + [False]


async def test_a_thread_that_release_0_1_stored_is_restored(api, tmp_path):
    """It holds a text, JSON, an error, a shell's output, a page of a file and an image."""
    tools = own_tools(tmp_path)
    datasets, llm = await restored("thread_of_0_1.jsonl", tools)
    text, data, error, (command,), page, image = api.outputs
    assert (text, data, error) == ("it is sunny", '{"a":[1,2]}', "Error: no")
    assert "lines 3-28 omitted" in command["stdout"]
    assert page.endswith(lines(30)[-84:])
    assert "was not stored" in image

    api.model = calling(write("a.txt", page))
    await run(datasets, "save it", tools, llm)
    assert "The call was not run" in api.outputs[-1]


@pytest.mark.parametrize("cls", [OpenAIResponsesAdapter, stock.OpenAIResponsesAdapter])
async def test_a_sub_agents_events_cost_the_outer_call_nothing(api, mode, cls):
    @tool(name="delegate")
    async def delegate(context: ToolContext):
        async with talking("unstreamed", Tools(inner="hi"), cls) as talk:
            await talk.say("call inner", event_handler=context.emit)
        return LinkChunk(name="Map", url="/map")

    datasets, tools = Datasets(), Toolkit(name="agents", tools=[delegate])
    await run(datasets, "call delegate", tools, mode=mode)
    await run(datasets, "hello", tools, mode=mode)
    assert '{"name":"Map","url":"/map"}' in api.outputs


@pytest.mark.parametrize("call", [Call("log"), shell("cat a.txt")], ids=["function", "native"])
async def test_read_back_is_offered_after_a_compaction_and_a_restart(api, tmp_path, call):
    class Compacting(OpenAIResponsesAdapter):
        def needs_compaction(self, *, context):
            return any("output" in item for item in context.messages)

    datasets, tools = Datasets(), [Tools(log=lines(9000)), *own_tools(tmp_path)]
    llm, api.model = OpenAIResponsesAdapter(mode="request", api_key="k"), calling(call)
    await run(datasets, "go", tools, llm)
    (handle,) = handles(str(api.outputs[0]))
    api.model = lambda history: "done"
    await run(datasets, "compact", tools, Compacting(mode="request", api_key="k"))
    api.model = calling(Call("read_tool_output", {"handle": handle, "find": "line 0000007"}))
    await run(datasets, "read it", tools, llm)
    (found,) = api.outputs
    assert "in all" in found


def test_a_placeholder_that_0_2_kept_inside_an_element_is_known_by_itself():
    sent = {"stand_ins": [" <password>[hidden]< password>"]}
    assert "[hidden]" in earlier_placeholders(sent, "<password>[hidden]</password>")


def test_a_placeholder_that_0_2_showed_in_round_brackets_is_guarded_there():
    known = earlier_placeholders({"stand_ins": ["Ann <EMAIL>"]}, "Ann (<EMAIL>)")
    assert phrase_in("Ann (<EMAIL>)", known)

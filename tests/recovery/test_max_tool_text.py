"""With `max_tool_text`, old outputs give way to notes, and can be read back."""

import json
from itertools import pairwise

import pytest
from meshagent.api import RoomException
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit

from meshagent_tool_adapter import OpenAIResponsesAdapter, OutputStore
from reading import handles
from samples import lines, png
from stand_ins import Call, shell
from stand_ins.rules import parts_of
from stored_threads import Datasets, calling, run
from support import KEY, Adapter, Redacting, Tools
from talk import images, talking

TEXT = "é" * 1000  # 2,000 bytes


def numbered(text=TEXT):
    tools = Tools(read=lambda: f"{len(tools.runs)} {text}")
    return tools


def size_of(outputs):
    return sum(len(output.encode()) for output in outputs)


async def test_the_oldest_go_until_half_is_left_and_can_be_read_back(api):
    tools, sizes = numbered(), []

    def model(history):
        sizes.append(size_of(api.outputs))
        return [Call("read")] if len(tools.runs) < 10 else "done"

    api.model = model
    async with talking("streamed", tools, max_tool_text=15_000) as talk:
        await talk.say("go")
        page = await talk.run(api, Call("read_tool_output", {"handle": handles(api.outputs[0])[0]}))
    assert max(sizes) <= 15_000
    assert [size for before, size in pairwise(sizes) if size < before] == [sizes[8]]
    assert 5000 < sizes[8] <= 7500
    assert page.startswith(f"1 {TEXT}\n")


async def test_the_newest_round_and_what_people_wrote_stay_whole(api):
    async with talking("streamed", numbered(), max_tool_text=100) as talk:
        await talk.say(f"{TEXT} call read")
        await talk.say("call read")
        await talk.say("call read read")
    assert api.history[0]["content"] == f"{TEXT} call read"
    assert len(handles(api.outputs[0])) == 1
    assert api.outputs[2:] == [f"3 {TEXT}", f"4 {TEXT}"]


async def test_many_notes_become_brief_and_keep_their_handles(api):
    tools = numbered("a" * 400)
    api.model = lambda history: [Call("read")] if len(tools.runs) < 40 else "done"
    async with talking("websocket", tools, max_tool_text=4000) as talk:
        await talk.say("go")
        assert size_of(api.outputs) <= 4000
        page = await talk.run(api, Call("read_tool_output", {"handle": handles(api.outputs[0])[0]}))
    assert page.startswith(f"1 {'a' * 400}\n")


async def test_a_shell_keeps_its_shape_and_an_image_stays(api):
    tools = [
        Tools(chart={"a": png(), "b": TEXT}, hi="hi"),
        Toolkit(name="sh", tools=[ShellTool(image=None)]),
    ]
    async with talking("unstreamed", tools, max_tool_text=1000) as talk:
        for call in (shell("seq 900; exit 3"), Call("chart"), Call("hi")):
            await talk.run(api, call)
    ((command,), *_) = api.outputs
    assert len(handles(command["stdout"])) == 1
    assert command["outcome"]["exit_code"] == 3
    assert len(handles(parts_of(api.history[-5:-2], "input_text")[0]["text"])) == 1
    assert images(api) == [png()]


@pytest.mark.parametrize("copied", [0, 1], ids=["a replacement", "the note"])
async def test_placeholders_stay_guarded_after_their_output_has_gone(api, copied):
    tools = Tools(read=f"A={KEY}\n{lines(50)}", hi="hi")
    async with talking("unstreamed", tools, tool_adapter=Redacting(), max_tool_text=999) as talk:
        await talk.say("call read")
        await talk.say("call hi")
        await talk.say("call hi")
        text = ["A=[key]", api.outputs[0]][copied]
        assert "was not run" in await talk.run(api, Call("hi", {"text": text}))


async def test_storage_keeps_the_outputs_and_a_restart_makes_the_notes_again(api, mode):
    datasets, tools = Datasets(), numbered()
    llm = OpenAIResponsesAdapter(mode=mode, max_tool_text=3000).with_runtime_api_key(api_key="k")
    api.model = lambda history: [Call("read")] if len(tools.runs) < 3 else "done"
    await run(datasets, "go", tools, llm)
    api.model = calling(Call("read_tool_output", {"handle": handles(api.outputs[0])[0]}))
    await run(datasets, "read it", tools, llm)
    assert "to make room" in api.outputs[0]
    assert api.outputs[-1].startswith(f"1 {TEXT}\n")
    assert "to make room" not in json.dumps(datasets.rows, default=str)


@pytest.mark.parametrize("value", [0, "9", True])
def test_a_wrong_bound_fails_at_construction(value):
    with pytest.raises((TypeError, ValueError), match="max_tool_text"):
        OpenAIResponsesAdapter(max_tool_text=value)


@pytest.mark.parametrize("name", ["rules", "test__rules"])
async def test_a_kept_output_is_still_kept_after_a_restart(api, name):
    datasets, tools = Datasets(), Tools(rules=TEXT, read=TEXT)
    adapter = Adapter(per_tool={name: {"prune": False}})
    llm = OpenAIResponsesAdapter(api_key="k", tool_adapter=adapter, max_tool_text=3000)
    for text in ("call rules", "call read", "call read", "call read", "hello"):
        await run(datasets, text, tools, llm)
    assert api.outputs[0] == TEXT
    assert "to make room" in api.outputs[1]


async def test_one_failed_put_costs_no_handle(api):
    class Blinking(OutputStore):
        has_failed = False

        async def put(self, **arguments):
            if not self.has_failed:
                self.has_failed = True
                raise ConnectionError
            await super().put(**arguments)

    tools = numbered()
    api.model = lambda history: [Call("read")] if len(tools.runs) < 8 else "done"
    options = {"tool_adapter": Adapter(store=Blinking()), "max_tool_text": 9000}
    async with talking("unstreamed", tools, **options) as talk:
        await talk.say("go")
    notes = [output for output in api.outputs if "to make room" in output]
    assert len(notes) > 1
    assert all(map(handles, notes))


async def test_a_note_of_a_repair_that_was_undone_is_not_guarded(api):
    tools = Tools(read=TEXT, hi="hi")
    async with talking("unstreamed", tools) as talk:
        await talk.run(api, *[Call("read")] * 3)
        api.window = 1
        with pytest.raises(RoomException):
            await talk.say("hello")
        api.window = 10**9
        assert "was not run" not in await talk.run(api, Call("hi", {"text": 'a != "[removed]"'}))

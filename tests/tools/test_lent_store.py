"""With no store set, what a cut leaves out can be read back all the same."""

import json

import pytest
from meshagent.agents.adapter import DEFAULT_MAX_TOOL_CALL_LINES
from meshagent.agents.messages import ToolChoice
from meshagent.openai import OpenAIResponsesAdapter as Stock
from meshagent.openai.tools import responses_adapter
from meshagent.tools import Toolkit

from meshagent_tool_adapter import ChatBot, OutputStore
from reading import filled_in, handles
from samples import lines
from stand_ins import Call, running, shell
from support import TRUNCATED, Adapter, Tools, send
from talk import talking

LOG = f"{lines(2000)}the needle is 4711\n{lines(2000)}"


def offered(api):
    """For each request, whether it has the tool."""
    return ["read_tool_output" in json.dumps(request.get("tools")) for request in api.requests]


def find(output, words):
    return Call("read_tool_output", {"handle": handles(output)[0], "offset": None, "find": words})


async def test_the_tools_are_the_same_in_every_request(api, transport):
    adapter = Adapter()
    async with talking(transport, Tools(short="hi", log=LOG), tool_adapter=adapter) as talk:
        await talk.run(api, Call("short"))
        output = await talk.run(api, Call("log"))
        found = await talk.run(api, find(output, "needle"))
    assert "the needle is 4711" in found
    assert [request["tools"] for request in api.requests] == [api.requests[0]["tools"]] * 6
    assert adapter.store is None


@pytest.mark.parametrize("store", [None, OutputStore()], ids=["lent", "the host's"])
@pytest.mark.parametrize(
    ("tools", "is_offered"),
    [
        ([], False),
        ([responses_adapter.WebSearchTool()], False),
        ([responses_adapter.ShellTool(image=None)], True),
        (Tools(short="hi").tools, True),
    ],
    ids=["none", "hosted", "native", "function"],
)
async def test_the_tools_come_only_beside_one_whose_outputs_we_see(api, store, tools, is_offered):
    toolkit = Toolkit(name="k", tools=tools)
    async with talking("unstreamed", toolkit, tool_adapter=Adapter(store=store)) as talk:
        await talk.say("hello")
    assert offered(api) == [is_offered]


async def test_the_definitions_stay_short(api):
    """Every request pays for them, and Azure has demanded descriptions under 1,024 characters."""
    async with talking("unstreamed", Tools(short="hi")) as talk:
        await talk.say("hello")
    _, read, query = api.requests[0]["tools"]
    assert len(query["description"]) < 1024
    assert len(json.dumps([read, query], separators=(",", ":"))) < 2000


async def test_chatbot_lends_one_to_stocks_llm_adapter(api):
    async with running(ChatBot(llm_adapter=Stock(), toolkits=[Tools(log=LOG)])) as room:
        await room.chat("call log")
    assert len(handles(api.outputs[0])) == 1
    assert offered(api)[-1]


async def test_another_conversation_cannot_read_it(api):
    async with talking("unstreamed", Tools(log=LOG)) as talk:
        output = await talk.run(api, Call("log"))
    async with talking("unstreamed", Tools(log=lines(3000))) as talk:
        await talk.run(api, Call("log"))
        assert "unknown in this conversation" in await talk.run(api, find(output, "needle"))


@pytest.mark.parametrize("store", [None, OutputStore()], ids=["lent", "the host's"])
async def test_read_back_can_be_turned_off(api, store):
    options = {"tool_adapter": Adapter(store=store), "read_back": False}
    async with talking("unstreamed", Tools(log=LOG), **options) as talk:
        output = await talk.run(api, Call("log"))
    assert TRUNCATED in output
    assert "read_tool_output" not in json.dumps(api.requests)


def test_outside_a_turn_no_handle_is_offered():
    assert handles(send(LOG).output) == []


@pytest.mark.parametrize("store", [None, OutputStore()], ids=["lent", "the host's"])
async def test_a_provider_without_function_tools_gets_no_handle(api, store):
    if not hasattr(responses_adapter, "ResponsesProviderCapabilities"):
        pytest.skip("this MeshAgent has no capabilities")
    tools = Toolkit(name="sh", tools=[responses_adapter.ShellTool(image=None)])
    options = {
        "capabilities": responses_adapter.ResponsesProviderCapabilities(frozenset({"shell"})),
        "context_management": "none",
        "tool_adapter": Adapter(store=store, max_tool_call_lines=9),
    }
    async with talking("unstreamed", tools, **options) as talk:
        (command,) = await talk.run(api, shell("seq 99"))
    assert TRUNCATED in command["stdout"]
    assert "read_tool_output" not in json.dumps(api.requests)


async def test_a_limit_that_is_set_to_the_defaults_value_holds(api):
    adapter = Adapter(max_tool_call_lines=DEFAULT_MAX_TOOL_CALL_LINES)
    options = {"tool_adapter": adapter, "max_tool_call_lines": 2}
    async with talking("unstreamed", Tools(log=lines(9)), **options) as talk:
        assert await talk.run(api, Call("log")) == lines(9)


async def test_a_tool_choice_finds_the_hosts_toolkit_without_a_name(api):
    tools, adapter = Tools(short="hi"), Adapter(store=OutputStore())
    tools.name = ""
    choice = ToolChoice(toolkit_name="", tool_name="short")
    async with talking("unstreamed", tools, tool_adapter=adapter) as talk:
        assert await talk.run(api, Call("short"), tool_choice=choice) == "hi"


async def test_a_second_cut_starts_from_the_stored_text(api):
    api.window = 4000
    async with talking("streamed", Tools(log=LOG)) as talk:
        output = await talk.run(api, Call("log"))
    assert len(output) < 16_000
    assert filled_in(output, LOG) == LOG


async def test_without_a_store_a_second_cut_gives_no_line_numbers(api):
    api.window = 4000
    async with talking("unstreamed", Tools(log=LOG), read_back=False) as talk:
        output = await talk.run(api, Call("log"))
    assert "at least" in output
    assert "lines " not in output


@pytest.mark.parametrize(("name", "count"), [("read_tool_output", 0), ("query_tool_output", 1)])
async def test_a_hosts_tool_of_the_same_name_wins(api, name, count):
    tools = Tools(log=LOG, **{name: "the host's"})
    tools.name = ""
    async with talking("streamed", tools) as talk:
        output = await talk.run(api, Call("log"))
        assert await talk.run(api, Call(name)) == "the host's"
    assert len(handles(output)) == count

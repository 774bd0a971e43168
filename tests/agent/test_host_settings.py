"""What the host set, and what it is told."""

import asyncio
import json
import warnings
import zlib

import pytest
from aiohttp import web
from meshagent import openai as stock
from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.openai.tools.responses_adapter import OpenAIResponsesTool, ShellTool
from meshagent.tools import Toolkit
from meshagent.tools.web_toolkit import WebToolkit

from meshagent_tool_adapter import ChatBot, OpenAIResponsesAdapter, OutputStore, current_tool_call
from meshagent_tool_adapter._tools.builtin import web as own_web
from reading import Conversation, handles
from samples import file, lines, png
from stand_ins import Call, Native, Refused, running, serving, shell
from support import KEY, TRUNCATED, Adapter, Redacting, Tools, send
from talk import talking

LOG = lines(1000)
CALLER = {"type": "program", "caller_id": "p1"}
SHELL = Toolkit(name="shell", tools=[ShellTool(image=None)])


class Counting(stock.OpenAIResponsesToolResponseAdapter):
    calls = 0

    async def create_messages(self, **arguments):
        self.calls += 1
        return await super().create_messages(**arguments)


@pytest.mark.parametrize("cls", [Adapter, Counting])
@pytest.mark.parametrize(
    ("own", "expected"), [({}, 8000), ({"max_tool_call_length": 20_000}, 20_000)]
)
async def test_a_default_limit_takes_the_llm_adapters(api, cls, own, expected):
    adapter = cls(**own)
    llm = stock.OpenAIResponsesAdapter(mode="request", max_tool_call_length=8000)
    tools = Tools(log=LOG)
    async with running(ChatBot(llm_adapter=llm, tool_adapter=adapter, toolkits=[tools])) as room:
        await room.chat("call log")
    assert 0.9 * expected < len(api.outputs[0]) < expected + 1024
    assert adapter.max_tool_call_length == own.get("max_tool_call_length", 51_200)
    assert getattr(adapter, "calls", 1) == 1


async def test_the_llm_adapters_limit_reaches_exceptions_and_shells(api):
    tools = [Tools(fail=ValueError(LOG)), SHELL]
    options = {"tool_adapter": Adapter(), "max_tool_call_length": 2000}
    async with talking("unstreamed", tools, **options) as talk:
        await talk.run(api, Call("fail"), shell("seq 9000"))
    assert len(api.outputs[0]) < 3000
    assert len(api.outputs[1][0]["stdout"]) < 3000


@pytest.mark.parametrize("limit", [1e4, 10_000.5, float("inf")])
def test_a_limit_may_be_any_number(limit):
    sent = send(LOG, max_tool_call_length=limit, max_tool_call_lines=limit)
    assert (TRUNCATED in sent.text) == (limit < len(LOG))


class Searching(OpenAIResponsesAdapter):
    async def search_toolkits(self, **_):
        return [Tools(log=LOG)]


SEARCH = Native("tool_search_call", {"execution": "client", "arguments": {"query": "log"}})


async def test_a_repair_keeps_the_toolkits_that_a_search_loaded(api, transport):
    rounds = iter([[SEARCH], [SEARCH], [Call("log")], [Call("log")], [Call("log")]])
    api.model, api.window = lambda history: next(rounds, "done"), 20_000
    async with talking(transport, [], Searching, tool_search="client") as talk:
        await talk.say("go")
    assert api.refusals
    assert api.outputs[-1] == LOG


@pytest.mark.parametrize("tool_search", ["client", "server"])
async def test_read_back_needs_no_search(api, tool_search):
    options = {"tool_adapter": Adapter(store=OutputStore()), "tool_search": tool_search}
    async with talking("unstreamed", Tools(log=LOG), **options) as talk:
        await talk.say("hello")
    loaded = [tool.get("name") for tool in api.requests[0]["tools"] if "defer_loading" not in tool]
    assert {"read_tool_output", "query_tool_output"} <= set(loaded)


class Custom(OpenAIResponsesTool):
    def __init__(self, output):
        super().__init__(name="sql")
        self.output = output

    def get_open_ai_output_handlers(self):
        return {"custom_tool_call": self.handle}

    async def handle(self, context, *, call_id, **_):
        return {"type": "custom_tool_call_output", "call_id": call_id, "output": self.output}


CUSTOM_CALL = Native("custom_tool_call", {"name": "sql", "input": "select", "caller": CALLER})


@pytest.mark.parametrize("as_parts", [False, True])
@pytest.mark.parametrize(("window", "most"), [(10**9, 53_000), (3000, 9000)])
async def test_a_custom_output_is_redacted_cut_and_repaired(api, as_parts, window, most):
    text, api.window = f"{KEY}\n{LOG * 3}", window
    tool = Custom([{"type": "input_text", "text": text}] if as_parts else text)
    async with talking(
        "streamed", Toolkit(name="db", tools=[tool]), tool_adapter=Redacting()
    ) as talk:
        output = str(await talk.run(api, CUSTOM_CALL))
    assert "[key]" in output
    assert most / 4 < len(output.replace("\\n", "\n")) < most


async def test_every_output_has_its_calls_caller(api, transport):
    raising = Native("function_call", {"name": "fail", "arguments": "{}", "caller": CALLER})
    command = Native("shell_call", {"action": {"commands": ["true"]}, "caller": CALLER})
    tools = [Tools(fail=ValueError("no")), SHELL, Toolkit(name="db", tools=[Custom("rows")])]
    async with talking(transport, tools) as talk:
        await talk.run(api, raising, command, CUSTOM_CALL)
    assert [item.get("caller") for item in api.history if "output" in item] == [CALLER] * 3


async def test_a_repaired_output_gains_its_calls_caller(api):
    def rule(history):
        if "secret" in json.dumps(history):
            raise Refused("No.", code="content_filter")

    api.whole_rule = rule
    async with talking("unstreamed") as talk:
        talk.add_result("secret")
        talk.context.messages[0]["caller"] = CALLER
        await talk.say("hello")
    assert api.history[1]["caller"] == CALLER


class Watching(Adapter):
    def __init__(self):
        super().__init__()
        self.seen = []

    async def summarize(self, *, response, text):
        self.seen.append((current_tool_call().name, text))
        return text


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (KeyError("customer_id"), "KeyError: 'customer_id'"),
        (TimeoutError(), "TimeoutError"),
        (IndexError(7), "IndexError: 7"),
        (ValueError("no such customer"), "no such customer"),
    ],
)
async def test_an_exception_is_summarised_once_and_says_something(api, error, words):
    async with talking("streamed", Tools(fail=error), tool_adapter=(adapter := Watching())) as talk:
        output = await talk.run(api, Call("fail"))
    assert output == f"Error: {words}"
    assert adapter.seen == [("fail", output)]


async def test_a_failed_commands_summary_gives_its_outcome(api):
    async with talking("unstreamed", SHELL, tool_adapter=(adapter := Watching())) as talk:
        await talk.run(api, shell("true", "exit 47", "exec sleep 1", timeout_ms=400))
    assert adapter.seen == [("shell", "[exit code 47]\n[timed out]")]


async def test_an_endless_download_is_stopped(api, monkeypatch):
    class Endless:
        async def handle(self, request):
            response = web.StreamResponse(headers={"content-encoding": "gzip"})
            await response.prepare(request)
            packer = zlib.compressobj(wbits=31)
            for _ in range(100):  # 100 kB on the wire
                await response.write(
                    packer.compress(bytes(10**6)) + packer.flush(zlib.Z_SYNC_FLUSH)
                )
            await response.write(packer.flush())
            return response

    monkeypatch.setattr(own_web, "MAX_DOWNLOAD", 2_000_000)
    async with serving(Endless()) as site, talking("unstreamed", WebToolkit()) as talk:
        output = await talk.run(api, Call("web_fetch", {"url": site.url}))
    assert output == "Error: the download was stopped: it is too large (the limit is 2 MB)"


async def test_a_store_that_cancels_by_itself_costs_only_the_handle():
    class Cancelling(OutputStore):
        async def put(self, **_):
            raise asyncio.CancelledError

    sent = await Conversation(store=Cancelling()).send(LOG * 3)
    assert TRUNCATED in sent.text
    assert handles(sent.text) == []


def test_the_warning_filters_are_left_alone():
    with warnings.catch_warnings():
        send(file(png()))  # importing Pillow's plugins is not our doing
        before = list(warnings.filters)
        send(file(png()))
        assert warnings.filters == before
        assert all(hasattr(pattern, "pattern") for _, pattern, *_ in before if pattern)


async def test_a_client_that_a_tool_fetched_stays_open(api, transport):
    clients = []
    tools = Tools(fetch=lambda: clients.append(talk.llm.get_openai_client()))
    async with talking(transport, tools) as talk:
        await talk.run(api, Call("fetch"))
    async with clients[0] as client:
        assert not client.is_closed()


async def test_an_adapter_that_never_calls_meshagents_constructor_works(api):
    class Bare(ToolResponseAdapter):
        def __init__(self):
            pass

        async def to_plain_text(self, *, response):
            return response.text

        async def create_messages(self, *, context, tool_call, response):
            output = {"type": "function_call_output", "output": response.text}
            return [output | {"call_id": tool_call.call_id}]

    api.window = 4000
    async with talking("unstreamed", Tools(log=LOG), tool_adapter=Bare()) as talk:
        assert TRUNCATED in await talk.run(api, Call("log"))


@pytest.mark.parametrize(
    ("cls", "option", "value"),
    [
        (Adapter, "supports_files", "false"),
        (Adapter, "check_writes", None),
        (Adapter, "store", "redis://db"),
        (Adapter, "store", OutputStore),
        (Adapter, "room", "demo"),
        (Adapter, "max_tool_call_length", None),
        (Adapter, "max_tool_call_lines", float("nan")),
        (Adapter, "max_image_patches", "9"),
        (OpenAIResponsesAdapter, "read_back", "false"),
        (OpenAIResponsesAdapter, "whole_results", "false"),
    ],
)
def test_a_wrong_option_is_named_at_construction(cls, option, value):
    with pytest.raises((TypeError, ValueError), match=option):
        cls(**{option: value})

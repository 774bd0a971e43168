import asyncio
import inspect
from importlib.metadata import version

import pytest
from meshagent import openai as stock
from meshagent.agents.chat import ChatBot as StockChatBot
from meshagent.api import Participant

from meshagent_tool_adapter import ChatBot, OpenAIResponsesAdapter
from samples import file, lines, png
from stand_ins import RoomServer, connected, running, serving
from support import TRUNCATED, Adapter, Tagging, Tools

Stock = stock.OpenAIResponsesAdapter
Grok = getattr(stock.tools.responses_adapter, "GrokResponsesAdapter", None)


class Hosts(Stock):
    def _make_tool_response_adapter(self):
        adapter = Tagging()
        adapter.tag = "host"
        return adapter


class Rebuilding(Stock):
    def with_runtime_api_key(self, *, api_key):
        return Rebuilding(api_key=api_key)


@pytest.mark.parametrize("bot_class", [StockChatBot, ChatBot])
async def test_a_result_reaches_the_model_and_the_log(api, mode, bot_class):
    llm = OpenAIResponsesAdapter(mode=mode, max_tool_call_lines=2)
    tools = Tools(data={"ids": {1}}, log=lines(3) + "END", shot=file(png(), "shot.png"))
    async with running(bot_class(llm_adapter=llm, toolkits=[tools])) as room:
        assert await room.chat("call data log shot") == "done"
    data, log, shot = api.outputs
    assert data == '{"ids":[1]}'
    assert TRUNCATED in log
    assert log.endswith("END")
    assert shot[0]["type"] == "input_image"
    events = [(event["tool"], event["kind"]) for event in room.logged("llm.message")]
    assert events == [("data", "json"), ("log", "text"), ("shot", "file")]


async def test_the_tool_adapter_survives_the_credential_rebuild(api, mode):
    llm = OpenAIResponsesAdapter(mode=mode, tool_adapter=Tagging())
    bot = StockChatBot(llm_adapter=llm, toolkits=[Tools(a="x")])
    async with running(bot) as room:
        await room.chat("call a")
    assert bot.thread_name_adapter() is not llm
    assert api.outputs == ["tagged: x"]


@pytest.mark.parametrize("api_key", [None, "explicit"])
@pytest.mark.parametrize("llm_class", [OpenAIResponsesAdapter, Stock, Grok, Hosts, Rebuilding])
async def test_chatbot_takes_any_responses_adapter_and_leaves_it_unchanged(api, llm_class, api_key):
    if llm_class is None:
        pytest.skip("this MeshAgent has no Grok adapter")
    llm = llm_class(api_key=api_key)
    before = dict(vars(llm))
    bot = ChatBot(llm_adapter=llm, tool_adapter=Tagging(), toolkits=[Tools(a="x")])
    async with running(bot) as room:
        await room.chat("call a")
    assert api.outputs == ["tagged: x"]
    assert room.logged("llm.message")[0]["summary"] == "tagged: x"
    assert type(llm) is llm_class
    assert vars(llm) == before
    assert isinstance(bot.thread_name_adapter(), llm_class)


@pytest.mark.parametrize(("llm_class", "output"), [(Stock, '{"a":1}'), (Hosts, 'host: {"a":1}')])
async def test_without_a_tool_adapter_chatbot_uses_ours_or_the_hosts(api, llm_class, output):
    async with running(ChatBot(llm_adapter=llm_class(), toolkits=[Tools(a={"a": 1})])) as room:
        await room.chat("call a")
    assert api.outputs == [output]


async def test_any_tool_response_adapter_is_accepted(api):
    llm = OpenAIResponsesAdapter(tool_adapter=stock.OpenAIResponsesToolResponseAdapter())
    async with running(ChatBot(llm_adapter=llm, toolkits=[Tools(a={"a": 1})])) as room:
        await room.chat("call a")
    assert api.outputs == ['{"a": 1}']


@pytest.mark.parametrize("same_adapter", [True, False])
async def test_two_rooms_share_one_llm_adapter(api, mode, same_adapter):
    llm, first = OpenAIResponsesAdapter(mode=mode, api_key="explicit"), Tagging()
    second = first if same_adapter else Tagging()
    second.tag = "second"
    one = ChatBot(llm_adapter=llm, tool_adapter=first, toolkits=[Tools(a="1")])
    two = ChatBot(llm_adapter=llm, tool_adapter=second, toolkits=[Tools(a="2")])
    async with running(one, "one") as left, running(two, "two") as right:
        await asyncio.gather(left.chat("call a a a"), right.chat("call a a a"))
    for room, expected in ((left, ("one", f"{first.tag}: 1")), (right, ("two", "second: 2"))):
        events = room.logged("llm.message")
        assert [(event["participant_name"], event["summary"]) for event in events] == [expected] * 3


async def test_the_turns_room_wins_and_the_constructors_serves_a_caller_without_one(api):
    async with serving(RoomServer()) as fallback, connected(fallback) as client:
        llm = OpenAIResponsesAdapter(mode="request", api_key="k", tool_adapter=Adapter(room=client))
        async with running(ChatBot(llm_adapter=llm, toolkits=[Tools(a="turn")])) as room:
            await room.chat("call a")
        context = llm.create_session()
        context.append_user_message("call a")
        caller = Participant(id="p", attributes={})
        reply = await llm.create_response(
            context=context, caller=caller, toolkits=[Tools(a="none")]
        )
    assert reply == "done"
    assert not api.requests[-1]["stream"]
    assert [event["summary"] for event in room.logged("llm.message")] == ["turn"]
    assert [event["summary"] for event in fallback.logged("llm.message")] == ["none"]


def test_stocks_arguments_are_taken_in_order():
    assert list(inspect.signature(Stock).parameters)[:2] == ["model", "parallel_tool_calls"]
    assert OpenAIResponsesAdapter("some-model", True).default_model() == "some-model"


def test_wrong_types():
    other = stock.OpenAICompletionsAdapter()
    with pytest.raises(TypeError, match="OpenAICompletionsAdapter cannot use one"):
        ChatBot(llm_adapter=other, tool_adapter=Adapter())
    with pytest.raises(TypeError, match="must be a ToolResponseAdapter instance"):
        OpenAIResponsesAdapter(tool_adapter=Adapter)
    assert ChatBot(llm_adapter=other).thread_name_adapter() is other


def test_a_lost_hook_fails_loudly(monkeypatch):
    monkeypatch.delattr(Stock, "_make_tool_response_adapter")
    for build in (OpenAIResponsesAdapter, lambda: ChatBot(llm_adapter=Stock())):
        with pytest.raises(RuntimeError, match=version("meshagent-openai")):
            build()


@pytest.mark.parametrize("llm_class", [OpenAIResponsesAdapter, Stock, Hosts, Rebuilding])
async def test_chatbots_copy_keeps_its_tool_adapter_through_a_rebuild(api, llm_class):
    copy = ChatBot(llm_adapter=llm_class(), tool_adapter=Tagging()).thread_name_adapter()
    rebuilt = copy.with_runtime_api_key(api_key="runtime")
    async with rebuilt.create_session() as context:
        context.append_user_message("call a")
        caller = Participant(id="p", attributes={})
        await rebuilt.create_response(context=context, caller=caller, toolkits=[Tools(a="x")])
    assert api.outputs == ["tagged: x"]

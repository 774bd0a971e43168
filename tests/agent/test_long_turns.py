"""A turn loses nothing that stock keeps, and keeps nothing that it no longer needs."""

import gc
import json

import pytest
from meshagent.openai import OpenAIResponsesAdapter as Stock
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit

from meshagent_tool_adapter import ChatBot, OpenAIResponsesAdapter
from meshagent_tool_adapter._conversation.turn import ConvertedOutput
from stand_ins import Call, Native, Refused, running, shell
from support import Adapter, Tools, until
from talk import talking

ADDED = "Answer in French."
COMPACTION = Native("compaction", {"encrypted_content": "a summary"})


def shell_tools():
    return Toolkit(name="sh", tools=[ShellTool(image=None)])


def times_added(api):
    return json.dumps(api.history).count(ADDED)


class Appending(Adapter):
    def log_call(self, *, context, **event):
        context.append_user_message(ADDED)


class AppendingLast(Adapter):
    async def create_messages(self, *, context, **arguments):
        items = await super().create_messages(context=context, **arguments)
        context.append_user_message(ADDED)
        return items


async def test_a_tools_messages_stand_where_stock_has_them(api, transport):
    histories = []
    for cls in (Stock, OpenAIResponsesAdapter):
        tools = Tools(load=lambda: talk.context.append_user_message(ADDED) and "x")
        async with talking(transport, tools, cls) as talk:
            await talk.say("call load load")
            await talk.say("again")
        histories.append([item.get("type") or item["content"] for item in talk.context.messages])
    assert histories[1] == histories[0]
    assert times_added(api) == 2


@pytest.mark.parametrize("adapter", [Appending, AppendingLast])
async def test_a_hooks_messages_are_sent_once_also_for_a_tool_that_raises(api, transport, adapter):
    tools = Tools(fine="x", fail=ValueError("no"))
    async with talking(transport, tools, tool_adapter=adapter()) as talk:
        assert await talk.run(api, Call("fail"), Call("fine"), Call("fail")) == "Error: no"
    assert times_added(api) == 3


async def test_a_hooks_message_for_a_native_call_is_sent_once(api, transport):
    async with talking(transport, shell_tools(), tool_adapter=Appending()) as talk:
        await talk.run(api, shell("true"), shell("true"))
    assert times_added(api) == 2


async def test_an_appended_message_follows_a_compaction(api, transport):
    async with talking(transport, Tools(fine="x"), tool_adapter=Appending()) as talk:
        await talk.say("hello")
        await talk.run(api, COMPACTION, Call("fine"))
    assert [item.get("type") for item in api.history][:3] == ["compaction", None, "function_call"]


@pytest.mark.parametrize("transport", ["streamed", "websocket"])
async def test_an_appended_message_outlasts_a_broken_stream(api, transport):
    api.endings = [Refused("Oops.", code="server_error", event="response.failed")]
    async with talking(transport, Tools(fine="x"), tool_adapter=Appending()) as talk:
        await talk.run(api, Call("fine"))
    assert times_added(api) == 1


async def test_a_call_after_steering_loses_nothing_from_before_it(api, transport):
    async def steer():
        return not times_added(api) and bool(talk.context.append_user_message(ADDED))

    api.model = lambda history: [Call("fine")] if len(tools.runs) < 2 else "done"
    async with talking(transport, tools := Tools(fine="x")) as talk:
        await talk.say("go", steering_callback=steer)
    assert api.outputs == ["x", "x"]
    assert times_added(api) == 1


async def test_a_turn_holds_only_the_newest_rounds_outputs(api):
    held = []

    def count():
        held.append(sum(type(each) is ConvertedOutput for each in gc.get_objects()))

    gc.collect()
    api.model = lambda history: [Call("count")] if len(held) < 4 else "done"
    async with talking("unstreamed", Tools(count=count)) as talk:
        await talk.say("go")
    assert max(held) == held[0]


async def test_a_turn_closes_the_clients_of_its_earlier_requests(api, transport, monkeypatch):
    clients, make = [], Stock.get_openai_client

    def noting(self, **options):
        clients.append(make(self, **options))
        return clients[-1]

    monkeypatch.setattr(Stock, "get_openai_client", noting)
    tools = Tools(count=lambda: str(sum(not client.is_closed() for client in clients)))
    api.model = lambda history: [Call("count")] if len(tools.runs) < 4 else "done"
    async with talking(transport, tools) as talk:
        await talk.say("go")
    assert api.outputs == ["1", "2", "2", "2"]


async def test_a_bots_thread_is_still_written_after_a_native_shell_has_printed(api):
    bot = ChatBot(llm_adapter=OpenAIResponsesAdapter(api_key="k"), toolkits=[shell_tools()])
    api.model = lambda history: [shell("echo hello")] if "role" in history[-1] else "It ran."
    async with running(bot) as room:
        await room.chat("go")
        thread = (await bot.open_thread(path="main.thread")).thread
        (messages,) = thread.root.get_children_by_tag_name("messages")

        def written(tag, attribute):
            return [
                each.get_attribute(attribute) for each in messages.get_children_by_tag_name(tag)
            ]

        await until(lambda: "It ran." in written("message", "text"))
        assert written("exec", "stdout") == ["hello\n"]

import asyncio
import json

import pytest

from meshagent_tool_adapter import OpenAIResponsesAdapter
from samples import lines
from stand_ins import Call
from support import KEY, TRUNCATED, Redacting, Tools
from talk import talking


class Counting(Redacting):
    calls = 0

    def log_call(self, **event):
        self.calls += 1


class OwnEnding(OpenAIResponsesAdapter):
    async def check_for_termination(self, *, context):
        return context.messages[-1].get("type") == "message"


@pytest.mark.parametrize("cls", [OpenAIResponsesAdapter, OwnEnding])
async def test_an_exception_goes_through_every_hook_once(api, transport, cls):
    adapter, tools = Counting(), Tools(fail=ValueError(f"key:\n{KEY}\n{lines(9000)}"), fine="x")
    async with talking(transport, tools, cls, tool_adapter=adapter) as talk:
        await talk.say("call fail fine")
    assert api.outputs[0].startswith("Error: key:\n[key]\n")
    assert TRUNCATED in api.outputs[0]
    assert KEY not in json.dumps(api.requests)
    assert adapter.calls == 2


@pytest.mark.parametrize("at", [1, 2])
async def test_a_steered_turn_does_not_go_around_the_adapter(api, transport, at):
    asked = []

    async def steer():
        asked.append(1)
        if len(asked) == at:
            talk.context.append_user_message("stop")
        return len(asked) == at

    async with talking(transport, Tools(fail=ValueError(KEY)), tool_adapter=Redacting()) as talk:
        await talk.say("call fail fail", steering_callback=steer)
    assert "Error: [key]" in api.outputs
    assert KEY not in json.dumps(api.requests)


async def test_a_call_that_meshagent_itself_refuses(api):
    api.model = lambda history: [Call("absent")] if "role" in history[-1] else "done"
    async with talking("unstreamed", Tools(a="x")) as talk:
        await talk.say("go")
    assert api.outputs[0].startswith("Error: Invalid tool name absent")


async def test_meshagents_own_event_is_as_in_stock_but_redacted(api):
    async with talking("streamed", Tools(fail=ValueError(KEY)), tool_adapter=Redacting()) as talk:
        await talk.say("call fail")
    (done,) = [event for event in talk.events if event["type"] == "meshagent.handler.done"]
    assert done == {"type": "meshagent.handler.done", "item_id": done["item_id"], "error": "[key]"}


async def test_a_hook_that_raises_sends_nothing_of_the_result(api):
    class Broken(Redacting):
        def redact(self, *, text):
            raise ValueError(text)

    async with talking("unstreamed", Tools(a=KEY), tool_adapter=Broken()) as talk:
        assert await talk.say("call a") == "done"
    assert api.outputs == ["Error: the tool's result could not be converted"]


async def test_a_cancelled_tool_leaves_no_output(api, transport):
    async with talking(transport, Tools(a=lambda: turn.cancel() and "x")) as talk:
        turn = asyncio.create_task(talk.say("call a"))
        with pytest.raises(asyncio.CancelledError):
            await turn
    assert talk.context.messages == [{"role": "user", "content": "call a"}]


async def test_a_group_of_errors_shows_each_error_inside_it_redacted(api):
    inner = ExceptionGroup("more", [KeyError(KEY)])
    group = ExceptionGroup("in a TaskGroup", [ConnectionError("it is down"), inner])
    async with talking("unstreamed", Tools(fail=group), tool_adapter=Redacting()) as talk:
        output = await talk.run(api, Call("fail"))
    assert output.splitlines()[1:] == ["ConnectionError: it is down", "KeyError: '[key]'"]


async def test_a_result_that_only_looks_like_an_exception_is_left_alone_in_later_rounds(api):
    text = json.dumps({"error": "unable to complete tool call: quoted"})
    api.model = lambda history: [Call("quote")] if len(api.outputs) < 3 else "done"
    async with talking("unstreamed", Tools(quote=text)) as talk:
        await talk.say("go")
    assert api.outputs == [text] * 3

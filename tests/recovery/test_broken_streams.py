"""A response that breaks off runs no tool twice, and is not sent without limit."""

import pytest
from meshagent.api import RoomException
from meshagent.openai.tools.responses_adapter import ShellTool
from meshagent.tools import Toolkit

from stand_ins import Call, Native, Refused, shell
from support import KEY, Redacting, Tools
from talk import talking

PASSING = Refused("Oops.", code="server_error", event="response.failed")
FULL = Refused("Too long.", code="context_length_exceeded", event="response.failed")
LASTING = Refused("No credit.", code="insufficient_quota", event="error")
REASONING = Native("reasoning", {"summary": [], "encrypted_content": "thoughts"})


@pytest.fixture(params=["streamed", "websocket"])
def stream(request):
    return request.param


def until_answered(*calls):
    """Like a real model, it calls again if it sees no output."""
    return lambda history: "done" if any("output" in item for item in history) else list(calls)


def types(history):
    return [item.get("type") for item in history]


@pytest.mark.parametrize("ending", [PASSING, FULL, "silence", "disconnect"], ids=range(4))
async def test_a_call_that_has_run_is_kept_with_its_reasoning(api, stream, ending):
    api.model, api.endings = until_answered(REASONING, Call("pay")), [ending]
    tools = Tools(pay="paid " * 900)
    async with talking(stream, tools) as talk:
        assert await talk.say("pay") == "done"
    assert tools.runs == ["pay"]
    assert types(api.history) == [None, "reasoning", "function_call", "function_call_output"]


@pytest.mark.parametrize("ending", [PASSING, "disconnect"], ids=range(2))
async def test_a_native_call_runs_once(api, stream, ending, tmp_path):
    api.model, api.endings = until_answered(shell("echo paid >> a")), [ending]
    tools = Toolkit(name="shell", tools=[ShellTool(image=None, working_dir=str(tmp_path))])
    async with talking(stream, tools) as talk:
        assert await talk.say("pay") == "done"
    assert (tmp_path / "a").read_text() == "paid\n"


async def test_calls_are_kept_when_the_error_surfaces(api, stream):
    api.model, api.endings = until_answered(Call("pay"), Call("fail")), [LASTING]
    tools = Tools(pay="paid", fail=ValueError(KEY))
    async with talking(stream, tools, tool_adapter=Redacting()) as talk:
        with pytest.raises(RoomException, match="No credit"):
            await talk.say("pay")
        assert await talk.say("did it work?") == "done"
    assert api.outputs == ["paid", "Error: [key]"]
    assert tools.runs == ["pay", "fail"]


async def test_a_call_is_kept_when_a_later_native_handler_raises(api, transport):
    api.model = until_answered(Call("pay"), shell("ls"))
    tools = [Tools(pay="paid"), Toolkit(name="shell", tools=[ShellTool()])]  # it has no room
    async with talking(transport, tools) as talk:
        with pytest.raises(RuntimeError):
            await talk.say("pay")
    assert types(talk.context.messages) == [None, "function_call", "function_call_output"]


@pytest.mark.parametrize("ending", [PASSING, "silence", "disconnect"], ids=range(3))
@pytest.mark.parametrize("answer", ["words", [Call("a")]], ids=["words", "calls"])
async def test_a_stream_that_always_breaks_off_gets_bounded_retries(api, stream, ending, answer):
    api.model, api.endings = lambda history: answer, [ending] * 99
    async with talking(stream, Tools(a="x"), max_retries=2) as talk:
        with pytest.raises(RoomException):
            await talk.say("hello")
    assert len(api.requests) == 3

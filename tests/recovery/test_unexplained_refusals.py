"""Refusals in words that no pattern knows, and other ways in which a window fills."""

import copy
import json

import pytest
from meshagent.api import RoomException

from samples import lines
from stand_ins import Call, Refused
from stand_ins.rules import tokens
from support import TRUNCATED, Tools
from talk import talking

LOG = lines(600)  # 8,400 of the stand-in's tokens
FULL = [
    "Range of input length should be [1, 30720]",
    "prompt token count of 140000 exceeds the limit of 128000",
    "Input length 131393 exceeds the maximum allowed input length of 131040 tokens.",
    "Die Anfrage passt nicht.",
]
WAYS = [{}, {"status": 422}, {"status": 413}, {"event": "response.failed", "code": "nope"}]


def refusing(is_refused, message="No.", **details):
    def rule(history):
        if is_refused(history):
            raise Refused(message, **details)

    return rule


@pytest.mark.parametrize(("message", "details"), list(zip(FULL, WAYS, strict=True)))
async def test_older_outputs_go_and_the_newest_stays_whole(api, transport, message, details):
    api.whole_rule = refusing(lambda history: tokens(history) > 20_000, message, **details)
    tools = Tools(log=LOG)
    async with talking(transport, tools) as talk:
        assert [await talk.run(api, Call("log")) for _ in range(3)] == [LOG] * 3
    assert "was removed" in api.outputs[0]
    assert len(tools.runs) == 3


@pytest.mark.parametrize("window", [600, 3000, 6000])
async def test_the_newest_output_is_cut_if_no_older_one_can_go(api, window):
    api.whole_rule = refusing(lambda history: tokens(history) > window)
    async with talking("websocket", Tools(log=LOG)) as talk:
        output = await talk.run(api, Call("log"))
    assert TRUNCATED in output
    assert len(output) > window / 2


async def test_control_tokens_are_respelled_first_and_from_then_on(api, transport):
    def has_token(history):
        return "<|" in json.dumps(history)

    api.whole_rule = refusing(has_token, "Request blocked.", code="invalid_prompt")
    tools = Tools(log=LOG, grep="a <|channel|> b <|assistant to=x|> c")
    async with talking(transport, tools) as talk:
        outputs = [await talk.run(api, Call(name)) for name in ("log", "grep", "grep")]
    assert outputs[1].startswith("a < |channel| > b < |assistant to=x| > c\n[Spaces were put")
    assert api.outputs == [LOG, outputs[1], outputs[1]]
    assert api.refusals == 2 + (transport == "websocket")  # A chain is first sent in full.


async def test_a_round_that_is_always_refused_is_withheld_and_the_rest_comes_back(api, transport):
    api.whole_rule = refusing(lambda history: "poison" in json.dumps(history), "Not allowed here.")
    tools = Tools(log=f"<|end|>{LOG}", bad=f"poison\n{LOG}")
    async with talking(transport, tools, max_retries=0) as talk:
        outputs = [await talk.run(api, Call(name)) for name in ("log", "log", "bad")]
    note = "[This output was withheld, because the API refused the request: Not allowed here.]"
    assert api.outputs == [*outputs[:2], note]
    assert api.refusals <= 7


async def test_if_nothing_helps_the_history_is_restored_after_seven_requests(api, transport):
    def rule(history):
        raise Refused(f"Refusal {len(api.requests)}.")

    api.whole_rule = rule
    async with talking(transport, max_retries=0) as talk:
        for _ in range(4):
            talk.add_result(f"<|end|>{LOG}")
        before = copy.deepcopy(talk.context.messages)
        with pytest.raises(RoomException, match="Refusal 1"):
            await talk.say("hello")
    assert talk.context.messages[:-1] == before
    assert len(api.requests) == 7


@pytest.mark.parametrize(
    ("refused", "has_output"),
    [
        (Refused("No."), False),
        (Refused("No.", param="temperature"), True),
        (Refused("No.", code="insufficient_quota"), True),
        (Refused("The encrypted content for item rs_1 could not be verified."), True),
        (Refused("Duplicate item found with id fc_1."), True),
        (Refused("Item with id 'rs_1' not found."), True),
        (Refused("No tool output found for function call c9."), True),
        (Refused("Failed to deserialize the JSON body.", status=422), True),
        (Refused("Wrong region.", code="data_residency_mismatch", event="error"), True),
    ],
)
async def test_an_unrelated_error_or_a_history_without_outputs_gets_no_guess(
    api, transport, refused, has_output
):
    def rule(history):
        raise refused

    api.whole_rule = rule
    async with talking(transport, max_retries=0) as talk:
        if has_output:
            talk.add_result(LOG)
        with pytest.raises(RoomException):
            await talk.say("hello")
    assert len(api.requests) == 1


@pytest.mark.parametrize("says_why", [True, False])
async def test_short_outputs_that_fill_the_window_shrink_to_a_few_words(api, says_why):
    api.window = 600 if says_why else api.window
    api.whole_rule = refusing(lambda history: not says_why and tokens(history) > 600)
    async with talking("websocket", Tools(note=lines(10))) as talk:
        outputs = [await talk.run(api, Call("note")) for _ in range(9)]
    assert outputs == [lines(10)] * 9
    assert api.outputs[0].startswith("[removed to make room; read_tool_output with handle=")


@pytest.mark.parametrize("says_why", [True, False])
async def test_compact_shortens_a_history_that_is_too_long(api, says_why):
    api.window = 20_000 if says_why else api.window
    api.whole_rule = refusing(lambda history: not says_why and tokens(history) > 20_000)
    async with talking("streamed") as talk:
        for _ in range(4):
            talk.add_result(LOG)
        await talk.llm.compact(context=talk.context)
    assert [item["type"] for item in talk.context.messages] == ["compaction"]
    assert api.requests[-1]["input"][-1]["output"] == LOG

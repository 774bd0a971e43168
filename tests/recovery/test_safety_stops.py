"""Refusals at which recovery must hold back: safety stops, content filters and passing faults."""

import json

import pytest
from meshagent.api import RoomException

from samples import file, lines, png
from stand_ins import Call, Refused
from support import Tools
from talk import talking

LOG = lines(600)
STOPS = ["misalignment_policy_violation", "bio_policy", "cyber_policy", "chem_policy"]
WAYS = [{}, {"status": 403}, {"event": "response.failed"}, {"event": "error"}]
# Words that would get a repair under any other code.
MISLEADING = "The context window was exceeded by an image. Try again."


def refuse_outputs(refused):
    def rule(history):
        if "uneventful" in json.dumps(history) or "input_image" in json.dumps(history):
            raise refused

    return rule


@pytest.mark.parametrize(("code", "way"), list(zip(STOPS, WAYS, strict=True)))
async def test_a_safety_stop_surfaces_at_once_and_changes_nothing(api, transport, code, way):
    api.whole_rule = refuse_outputs(Refused(MISLEADING, code=code, **way))
    async with talking(transport, Tools(log=LOG)) as talk:
        with pytest.raises(RoomException, match=MISLEADING):
            await talk.say("call log")
    assert api.refusals == 1
    assert talk.context.messages[-1]["output"] == LOG


@pytest.mark.parametrize("transport", ["streamed", "websocket"])
@pytest.mark.parametrize("is_steered", [False, True])
async def test_a_stop_inside_a_stream_keeps_the_call_that_ran(api, transport, is_steered):
    async def steer():
        return is_steered

    api.endings = [Refused("Stopped.", code="cyber_policy", event="response.failed")]
    async with talking(transport, Tools(log=LOG)) as talk:
        with pytest.raises(RoomException, match="Stopped"):
            await talk.say("call log", steering_callback=steer)
    assert len(api.requests) == 1
    assert talk.context.messages[-1]["output"] == LOG


@pytest.mark.parametrize(
    "refused",
    [
        Refused("No.", code="content_filter", param="prompt"),
        Refused("Your input image is not allowed.", code="content_policy_violation"),
        Refused("It was flagged as violating our usage policy.", code="invalid_prompt"),
        Refused("No.", code="content_filter", event="response.failed"),
    ],
)
async def test_what_a_filter_refuses_is_withheld_whole(api, transport, refused):
    api.whole_rule = refuse_outputs(refused)
    async with talking(transport, Tools(old="fine " * 500, log=LOG, shot=file(png()))) as talk:
        await talk.run(api, Call("old"))
        await talk.run(api, Call("log"), Call("shot"))
    reason = refused.error["message"]
    note = f"[This output was withheld, because the API refused the request: {reason}]"
    assert api.outputs == ["fine " * 500, note, note]
    assert api.refusals == 1


async def test_a_refusal_that_passes_costs_no_history(api, transport):
    def refuse_once(history):
        if json.dumps(history).count("function_call_output") == 3 and not api.refusals:
            raise Refused("E2001")

    api.whole_rule = refuse_once
    async with talking(transport, Tools(log=LOG)) as talk:
        for _ in range(3):
            await talk.run(api, Call("log"))
    assert api.outputs == [LOG] * 3

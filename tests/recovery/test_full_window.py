import copy
import json
import random

import pytest
from meshagent.api import RoomException

from meshagent_tool_adapter import OutputStore
from meshagent_tool_adapter._recovery.episode import MAX_ATTEMPTS
from reading import filled_in, handles
from samples import b64, file, lines, pdf, png, records
from stand_ins import Call, Refused
from stand_ins.rules import parts_of, tokens
from support import TRUNCATED, Adapter, Tools
from talk import talking

LOG = lines(1150)  # 50 KB, and 16,500 of the stand-in's tokens


def without_counts(window, event=None):
    def rule(history):
        if tokens(history) > window:
            message = "Your input exceeds the context window of this model."
            raise Refused(message, code="context_length_exceeded", event=event)

    return rule


@pytest.mark.parametrize("counts", [True, False])
async def test_twelve_logs_into_a_window_that_holds_two(api, counts):
    tools = Tools(log=lambda: f"{LOG}run {len(tools.runs)}")
    api.window, api.whole_rule = (
        (36_000, api.whole_rule) if counts else (10**9, without_counts(36_000))
    )
    newest = []

    def model(history):
        newest.extend(api.outputs[-1:])
        return [Call("log")] if len(tools.runs) < 12 else "done"

    api.model = model
    async with talking("websocket", tools) as talk:
        assert await talk.say("go") == "done"
    assert newest == [f"{LOG}run {n}" for n in range(1, 13)]
    assert api.refusals <= 6
    assert api.outputs[0].startswith(lines(4))
    assert len(handles(api.outputs[0])) == 1


@pytest.mark.parametrize(("counts", "most"), [(True, 4), (False, 7)])
async def test_a_log_larger_than_the_window_keeps_its_failure(api, counts, most):
    log = f"{lines(500)}a.c:3:1: error: no such type\n{lines(9000)}"
    api.window, api.whole_rule = (4096, api.whole_rule) if counts else (10**9, without_counts(4096))
    async with talking("streamed", Tools(log=log)) as talk:
        assert [await talk.say("call log") for _ in range(3)] == ["done"] * 3
    kept = api.outputs[-1]
    assert "error: no such type" in kept
    assert len(kept) > 4096
    assert filled_in(kept, log) == log
    assert api.refusals <= most


async def test_json_that_is_shortened_again_stays_json_with_a_true_count(api):
    api.window = 4096
    async with talking("unstreamed", Tools(rows={"rows": records(9000), "next": 7})) as talk:
        await talk.say("call rows")
    value = json.loads(api.outputs[0])
    (marker,) = [row for row in value["rows"] if isinstance(row, str)]
    assert marker.startswith(f"[{TRUNCATED} {9001 - len(value['rows'])} items omitted. 9000 rows")
    assert value["next"] == 7


@pytest.mark.parametrize("size", [1000, 9000])
@pytest.mark.parametrize("later", ["hello", "call log"])
async def test_what_was_removed_or_cut_can_be_read_back(api, size, later):
    log = f"{lines(size // 2)}the NEEDLE\n{lines(size // 2)}"
    api.window, tools = 8000, Tools(log=log)
    async with talking("websocket", tools, tool_adapter=Adapter(store=OutputStore())) as talk:
        await talk.say("call log")
        await talk.say(later)
        arguments = {"handle": handles(api.outputs[0])[0], "offset": None, "find": "NEEDLE"}
        api.model = lambda h: [Call("read_tool_output", arguments)] if "role" in h[-1] else "done"
        await talk.say("find it")
    assert api.outputs[-1].startswith(f"offset {log.index('NEEDLE')}: ")


async def test_the_outputs_of_one_round_all_keep_something(api):
    api.window = 30_000
    async with talking("unstreamed", Tools(log=LOG)) as talk:
        await talk.say("call log log log")
    assert [output.startswith(lines(9)) for output in api.outputs] == [True] * 3
    assert api.outputs[-1] == LOG


async def test_a_window_that_the_user_filled_restores_the_history(api, transport):
    api.window = 4096
    async with talking(transport) as talk:
        talk.add_result(lines(99))
        talk.add_result(lines(99))
        before = [*copy.deepcopy(talk.context.messages), {"role": "user", "content": LOG}]
        with pytest.raises(RoomException, match=rf"request \({tokens(before)} tokens\)"):
            await talk.say(LOG)
        assert talk.context.messages == before
    assert len(api.requests) <= 5


@pytest.mark.parametrize("event", ["response.failed", "error"])
async def test_a_failed_response_is_repaired(api, transport, event):
    api.whole_rule = without_counts(12_000, event)
    async with talking(transport, Tools(log=LOG)) as talk:
        assert await talk.say("call log") == "done"
    assert api.refusals == 1


@pytest.mark.parametrize("event", ["response.failed", "error"])
@pytest.mark.parametrize(("code", "requests"), [("server_error", 3), ("invalid_api_key", 1)])
async def test_a_failed_response_is_not_sent_without_limit(api, transport, event, code, requests):
    def rule(items):
        raise Refused("That did not work.", code=code, event=event)

    api.rule = rule
    async with talking(transport, max_retries=2) as talk:
        with pytest.raises(RoomException, match="That did not work"):
            await talk.say("hello")
    assert len(api.requests) == requests


def random_output(rng):
    def part():
        image = {"type": "input_image", "image_url": f"data:image/png;base64,{b64(png())}"}
        data = f"data:application/pdf;base64,{b64(pdf('words'))}"
        text = {"type": "input_text", "text": lines(rng.choice([1, 40, 900]))}
        return rng.choice(
            [image, text, {"type": "input_file", "filename": "a.pdf", "file_data": data}]
        )

    text = lines(rng.choice([0, 1, 200, 1200]))
    return rng.choice([text, json.dumps(records(rng.randrange(900))), [part() for _ in range(3)]])


@pytest.mark.parametrize("seed", range(15))
async def test_any_turn_is_answered_or_leaves_the_history_unchanged(api, seed):
    rng = random.Random(seed)
    transport = ["unstreamed", "streamed", "websocket"][seed % 3]
    window, refused = rng.choice([2000, 8000, 40_000]), rng.choice(["", "", "image", "file"])
    full = without_counts(rng.choice([window, 10**9]))

    def rule(history):
        full(history)
        if refused and parts_of(history, f"input_{refused}"):
            raise Refused(f"{refused} inputs are not currently supported")

    api.window, api.max_images, api.whole_rule = window, rng.choice([0, 2, 50]), rule
    async with talking(transport) as talk:
        for _ in range(rng.randrange(1, 7)):
            talk.add_result(random_output(rng))
        question = lines(rng.choice([1, 1, 1, 300]))
        before = [*copy.deepcopy(talk.context.messages), {"role": "user", "content": question}]
        try:
            await talk.say(question)
        except RoomException:
            assert talk.context.messages == before
            assert tokens(before[-1:]) > window  # only the user's own words may end a turn
        else:
            assert [i | {"output": ""} for i in api.history] == [i | {"output": ""} for i in before]
    assert len(api.requests) <= MAX_ATTEMPTS + 1


async def test_a_file_that_fills_the_window_becomes_its_text(api):
    api.window = 900
    async with talking("unstreamed", Tools(doc=file(pdf("Total 12")))) as talk:
        await talk.say("call doc")
    assert api.outputs[0].startswith("Total 12\n")

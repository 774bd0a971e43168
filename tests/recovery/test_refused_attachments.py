import asyncio
import copy
import json

import pytest
from meshagent import openai as stock
from meshagent.agents.chat import ChatBot as StockChatBot
from meshagent.api import Participant, RoomException

from meshagent_tool_adapter import ChatBot, OpenAIResponsesAdapter
from meshagent_tool_adapter._recovery.episode import MAX_ATTEMPTS
from meshagent_tool_adapter._recovery.refusals import read_refusal
from samples import b64, file, mcp, pdf, png
from stand_ins import Call, Refused, running
from stand_ins.rules import BAD_FILE, BAD_IMAGE, parts_of, split_data_url
from support import TRUNCATED, Rewriting, Tools, until
from talk import images

BAD = png(666)


def bot(mode, tools, **options):
    return ChatBot(llm_adapter=OpenAIResponsesAdapter(mode=mode, **options), toolkits=[tools])


def refuse(data, message, **details):
    """A server rule against one attachment. The message may name its {item} and {part}."""

    def rule(items):
        for index, item in enumerate(items):
            content = item.get("output") or item.get("content") or []
            for number, part in enumerate(content):
                if b64(data) in str(part):
                    raise Refused(message.format(item=index, part=number), **details)

    return rule


def repairs(room):
    return [event["state"] for event in room.logged("llm.repair")]


async def test_stock_never_recovers(api, mode):
    llm = stock.OpenAIResponsesAdapter(mode=mode)
    tools = Tools(shot=file(png()[:99], "a.png", "image/png"))
    async with running(StockChatBot(llm_adapter=llm, toolkits=[tools])) as room:
        assert BAD_IMAGE in await room.chat("call shot")
        assert BAD_IMAGE in await room.chat("hello")


@pytest.mark.parametrize(
    "message",
    [
        BAD_IMAGE,
        "invalid image data at input[{item}].output[{part}]: no",
        "Invalid type for 'input'.",
        "This model does not support image input.",
    ],
)
async def test_a_refused_image_costs_only_itself(api, mode, message):
    api.rule = refuse(BAD, message)
    tools = Tools(old=file(png(1)), shots=mcp("before", BAD, png(2), "after"), other=file(png(3)))
    async with running(bot(mode, tools)) as room:
        replies = [await room.chat(text) for text in ("call old", "call shots other", "hello")]
    assert replies == ["done"] * 3
    assert tools.runs == ["old", "shots", "other"]
    assert images(api) == [png(1), png(2), png(3)]
    before, note, _, after = api.outputs[1]
    assert (before["text"], after["text"]) == ("before", "after")
    assert note["text"].startswith("[An image was removed")
    assert message[:12] in note["text"]
    assert repairs(room).count("applied") == repairs(room).count("undone") + 1
    assert room.logged("llm.repair")[-1]["calls"][0]["tool"] == "shots"


@pytest.mark.parametrize("message", [BAD_FILE, "Invalid 'input[{item}].output[{part}].file_data'."])
async def test_a_refused_file(api, mode, message):
    api.rule = refuse(pdf("a"), message)
    tools = Tools(doc=file(pdf("a")), shot=file(png()))
    async with running(bot(mode, tools)) as room:
        assert [await room.chat("call doc shot"), await room.chat("hello")] == ["done"] * 2
    assert api.outputs[0].startswith("a\n[This is only the text of a.bin.pdf")
    assert images(api) == [png()]
    assert len(api.requests) == 4 + (mode == "websocket")  # A chain is first sent in full.
    assert repairs(room) == ["applied"]


async def test_an_oversize_error(api, mode):
    tools = Tools(fine="fine", fail=ValueError(f"START {'x' * 11_000_000} END"))
    async with running(bot(mode, tools)) as room:
        replies = [await room.chat(text) for text in ("call fine", "call fail", "hello")]
    fine, error = api.outputs
    assert replies == ["done"] * 3
    assert tools.runs == ["fine", "fail"]
    assert fine == "fine"
    assert all(word in error for word in (TRUNCATED, "START", "END"))
    assert len(error) < 52_000
    assert repairs(room) == []
    assert len(room.logged("llm.error")) == 1
    assert len(json.dumps(room.logs)) < 5000


async def test_several_faults_in_one_round(api, mode):
    rules = [refuse(BAD, BAD_IMAGE), refuse(pdf("a"), BAD_FILE)]
    api.rule = lambda items: [rule(items) for rule in rules]
    tools = Tools(bad=file(BAD), good=file(png()), doc=file(pdf("a")))
    async with running(bot(mode, tools)) as room:
        assert await room.chat("call bad good doc") == "done"
    assert images(api) == [png()]
    assert not parts_of(api.history, "input_file")


@pytest.mark.parametrize(
    "message", [BAD_IMAGE, "invalid image data at input[{item}].output[{part}]"]
)
async def test_more_faults_than_attempts(api, message):
    api.rule = refuse(BAD, message)
    async with running(bot("websocket", Tools(shots=mcp("kept", *[BAD] * 40)))) as room:
        assert await room.chat("call shots") == "done"
    assert api.outputs[0].startswith("kept\n")
    assert len(api.requests) <= MAX_ATTEMPTS + 3


async def test_an_index_that_fits_two_outputs(api):
    """In a websocket request, input[2] is the third new item; in the history, an old output."""
    api.rule = refuse(BAD, "invalid image data at input[{item}].output[{part}]")
    async with running(bot("websocket", Tools(good=file(png()), bad=file(BAD)))) as room:
        await room.chat("call good")
        assert await room.chat("call good good bad") == "done"
    assert images(api) == [png()] * 3
    assert repairs(room) == ["applied"]


async def test_more_screenshots_than_the_server_takes(api):
    api.max_images = 10
    tools = Tools(shot=lambda: file(png(len(tools.runs))))
    async with running(bot("websocket", tools)) as room:
        for count in (9, 10, 11, 12, 15):
            assert await room.chat("call" + " shot" * (count - len(tools.runs))) == "done"
            assert images(api)[-1] == png(count)
    assert images(api) == [png(count) for count in range(6, 16)]
    assert len(tools.runs) == 15
    assert api.refusals == 1


async def test_attempts_are_counted_from_the_last_accepted_request(api):
    api.max_images = 2
    tools = Tools(shot=lambda: file(png(len(tools.runs))))
    api.model = lambda history: [Call("shot")] if len(tools.runs) < MAX_ATTEMPTS + 4 else "done"
    async with running(bot("websocket", tools)) as room:
        assert await room.chat("go") == "done"
    assert images(api) == [png(MAX_ATTEMPTS + 3), png(MAX_ATTEMPTS + 4)]


async def test_too_many_file_bytes_drop_the_oldest_file(api):
    api.max_file_bytes = 35_000
    tools = Tools(
        shot=file(png()), doc=lambda: file(pdf("a", ballast=9000), f"{len(tools.runs)}.pdf")
    )
    async with running(bot("websocket", tools)) as room:
        assert await room.chat("call shot doc doc doc doc") == "done"
    names = [part["filename"] for part in parts_of(api.history, "input_file")]
    assert names == ["3.pdf", "4.pdf", "5.pdf"]
    assert images(api) == [png()]


@pytest.mark.parametrize(
    ("message", "sizes", "kept"),
    [
        ("Your request exceeded the 25 KB allowed for files.", [9000, 9001, 9002], [9001, 9002]),
        ("Total file size is 0.03MB, over the limit of 0.025MB.", [9000, 9001, 9002], [9001, 9002]),
        ("The file is larger than 25 KB.", [900, 30_000, 901], [900, 901]),
    ],
)
async def test_other_wordings_of_a_size_limit(api, message, sizes, kept):
    def rule(items):
        files = [split_data_url(part["file_data"])[1] for part in parts_of(items, "input_file")]
        if sum(map(len, files)) > 25_000:
            raise Refused(message)

    waiting = (file(pdf("a", ballast=size), f"{size}.pdf") for size in sizes)
    api.rule = rule
    async with running(bot("websocket", Tools(doc=lambda: next(waiting)))) as room:
        assert await room.chat("call doc doc doc") == "done"
    names = [part["filename"] for part in parts_of(api.history, "input_file")]
    assert names == [f"{size}.pdf" for size in kept]


def test_only_the_apis_errors_are_refusals():
    assert read_refusal(RoomException("file not found")) is None
    assert (
        read_refusal(RoomException(f"Error from OpenAI websocket: {BAD_FILE}")).complaint == "file"
    )


async def test_a_size_complaint_without_a_number_halves(api, mode):
    def rule(items):
        if len(parts_of(items, "input_image")) > 3:
            raise Refused("Request Entity Too Large", status=413)

    api.rule = rule
    async with running(bot(mode, Tools(shots=mcp(*map(png, range(8)))))) as room:
        assert await room.chat("call shots") == "done"
    assert images(api) == [png(6), png(7)]


async def failed_turn(api, mode, content="call shot"):
    """Runs a turn that fails. Returns the error and the history."""
    llm = OpenAIResponsesAdapter(mode=mode, api_key="k", max_retries=0)
    async with llm.create_session() as context:
        shot = [{"type": "input_image", "image_url": f"data:image/png;base64,{b64(png())}"}]
        context.messages.extend(
            [
                {"type": "function_call", "call_id": "c", "name": "shot", "arguments": "{}"},
                {"type": "function_call_output", "call_id": "c", "output": shot},
                {"role": "user", "content": content},
            ]
        )
        before = copy.deepcopy(context.messages)
        with pytest.raises(RoomException) as caught:
            caller = Participant(id="p", attributes={})
            await llm.create_response(context=context, caller=caller, toolkits=[])
        assert context.messages == before
        assert context.turn_count == 1
    return str(caught.value)


@pytest.mark.parametrize(
    ("message", "status"),
    [
        ("Incorrect API key provided.", 401),
        ("Request too large for gpt-5 on tokens per min (TPM): Limit 30000", 429),
        ("Rate limit reached on input-images per min.", 429),
        ("Invalid value for 'temperature'.", 400),
        ("Invalid schema for function 'resize': 'image' is required.", 400),
        ("Tool 'image_generation' is not supported with this model.", 400),
        ("invalid image data at input[2].content[0]", 400),
        ("Invalid 'input[1].call_id': string too long.", 400),
    ],
)
async def test_other_failures_surface_with_no_repair(api, mode, message, status):
    def rule(items):
        raise Refused(message, status=status)

    api.rule = rule
    assert message[:20] in await failed_turn(api, mode)
    assert all(parts_of(request["input"], "input_image") for request in api.requests)


async def test_a_users_own_attachment_undoes_the_repair(api, mode):
    own = [{"type": "input_image", "image_url": "data:image/png;base64,AAAA"}]
    assert BAD_IMAGE in await failed_turn(api, mode, own)
    assert len(api.requests) == 2


async def test_the_original_error_is_raised_when_no_repair_helps(api, mode):
    def rule(items):
        raise Refused(BAD_IMAGE if len(api.requests) == 1 else BAD_FILE)

    api.rule = rule
    assert BAD_IMAGE in await failed_turn(api, mode)


async def test_an_unrelated_400_costs_no_attachment(api, mode):
    def rule(items):
        if "output" in items[-1]:
            raise Refused("Unsupported parameter: 'top_p'.")

    api.rule = rule
    async with running(bot(mode, Tools(shot=file(png())))) as room:
        assert "top_p" in await room.chat("call shot")
        assert await room.chat("hello") == "done"
    assert images(api) == [png()]
    assert repairs(room) == []


async def test_another_failure_after_a_repair_surfaces_and_undoes_it(api, mode):
    def rule(items):
        raise Refused(BAD_IMAGE) if len(api.requests) == 1 else Refused("Bad API key.", status=401)

    api.rule = rule
    assert "Bad API key." in await failed_turn(api, mode)


async def test_cancelling_undoes_an_unsettled_repair(api, mode):
    llm = OpenAIResponsesAdapter(mode=mode, api_key="k")

    def rule(items):
        if len(api.requests) == 3:
            turn.cancel()
        refuse(BAD, BAD_IMAGE)(items)

    api.rule = rule
    async with llm.create_session() as context:
        context.append_user_message("call shot")
        caller, tools = Participant(id="p", attributes={}), Tools(shot=file(BAD))
        turn = asyncio.create_task(
            llm.create_response(context=context, caller=caller, toolkits=[tools])
        )
        with pytest.raises(asyncio.CancelledError):
            await turn
    assert len(parts_of(context.messages, "input_image")) == 1


async def test_a_raising_tool_is_logged_once_and_redacted(api, mode):
    lookalike = json.dumps({"error": "unable to complete tool call: relayed"})
    tools = Tools(fail=ValueError("bad key sk-" + "a" * 20), relay=lookalike)
    async with running(bot(mode, tools, tool_adapter=Rewriting())) as room:
        await room.chat("call fail relay")
        await room.chat("call relay")
        await until(lambda: len(room.logged("llm.message")) == 2)
    (event,) = room.logged("llm.error")
    assert event["tool"] == "fail"
    assert event["error"].endswith("bad key [redacted]")

"""A fault that passes costs no more than under stock."""

import json
import random

import pytest
from meshagent.api import RoomException
from meshagent.openai import OpenAIResponsesAdapter as Stock
from openai import AsyncOpenAI

from meshagent_tool_adapter import OpenAIResponsesAdapter
from meshagent_tool_adapter._agent import hooked_adapter
from meshagent_tool_adapter._recovery.errors import failure
from meshagent_tool_adapter._recovery.refusals import will_recur
from samples import file, lines, png
from stand_ins import Call, Refused
from stand_ins.rules import tokens
from support import Tools
from talk import images, talking

LOG = lines(100)
RETRIES, CALLS = 3, 3
SHAPES = [
    "response.failed",
    "error",
    "nested error",
    "no reason",
    "no reason, then error",
    "error, then response.failed",
]
PASSING = [
    {"message": "Invalid response from the upstream provider"},
    {"message": "This key has exceeded its token rate limit."},
    {"message": "You have exceeded your token limit."},
    {"message": "Request too large on tokens per min.", "type": "invalid_request_error"},
    {"message": "The input is too long for the rate limit of this tier."},
    {"message": "Too many tokens, please wait before trying again."},
    {"message": "Deadline exceeded: context canceled"},
    {"message": "The request took too long."},
    {"message": "The request exceeded its time limit."},
    {"message": "Total load exceeds the limit of this deployment."},
    {"message": "Failed to load the model file."},
    {"message": "Our servers are overloaded.", "type": "invalid_request_error"},
    {"message": "The model stopped.", "code": "model_error"},
    {"message": "Bad gateway.", "code": "invalid_upstream_response"},
    {"message": "Etwas ist schiefgegangen."},
    {"message": "No.", "code": "invalid_prompt"},
    {"message": "Provider returned error", "type": "invalid_request_error"},
    {"message": "Failed to load the model file.", "type": "invalid_request_error"},
    {"message": "Malformed request"},
    {"message": "Context size has been exceeded.", "code": 500, "type": "server_error"},
    {"message": "It could not be completed.", "code": "failed_to_download_image"},
    {"message": "Slow down on tokens per min (TPM): Limit 3500, Used 3000, Requested 900."},
    {"message": "You exceeded your current quota.", "code": 429, "type": "RESOURCE_EXHAUSTED"},
]
PARTS = [{"type": "input_text", "text": "<|end|>"}, {"type": "input_image", "image_url": "data:"}]
HISTORY = [{"type": "function_call_output", "call_id": "c1", "output": PARTS}]
LASTING = [
    {"message": "No.", "code": "invalid_prompt"},
    {"message": "No.", "code": "invalid_api_key"},
    {"message": "No.", "code": "insufficient_quota", "status": 429},
    {"message": "No.", "code": "project_spend_limit_exceeded"},
    {"message": "Too large on tokens per min (TPM): Limit 3,500, Requested 9000.", "status": 429},
    {"message": "Range of input length should be [1, 30720]"},
    {"message": "Input length 131393 exceeds the maximum allowed input length of 131040 tokens."},
    {"message": "No.", "code": "image_parse_error"},
    {"message": "Your input exceeds the context window. Please try again."},
    {"message": "The prompt is too long; try again later with less."},
    {"message": "prompt token count of 140000 exceeds the limit of 128000"},
    {"message": "This model does not support image input."},
    {"message": "Exceeded maximum number of images (50) allowed."},
    {"message": "The context length was exceeded.", "code": "server_error"},
]


@pytest.fixture(autouse=True)
def short_wait_for_a_reason(monkeypatch):
    monkeypatch.setattr(hooked_adapter, "REASON_SECONDS", 0.03)


def fault(event, status=400, **error):
    return Refused(**{"type": None} | error, event=event, status=status)


def always(refused):
    def rule(history):
        raise refused

    return rule


@pytest.mark.parametrize("error", PASSING, ids=str)
def test_without_a_sure_sign_an_error_is_retried(error):
    assert not will_recur(failure(error), [])


@pytest.mark.parametrize("error", LASTING, ids=str)
def test_a_sure_sign_spares_the_retries(error):
    assert will_recur(failure(error), HISTORY)


def random_faults(rng):
    """Gives a run of faults. Each comes in the place of a response, or right after its call."""
    faults = []
    for _ in range(rng.randint(1, RETRIES)):
        status = rng.choice([None, None, None, 408, 409, 429, 500, 529])
        event = None if status else rng.choice(SHAPES)
        refused = fault(event, status, **rng.choice(PASSING))
        faults.append((refused, rng.random() < 0.3))
    return faults


async def play(api, transport, cls, seed):
    """Gives a turn's reply, or its error, and how often the tool ran."""
    rng = random.Random(seed)
    place, faults = rng.randint(0, CALLS), random_faults(rng)

    def model(history):
        done = json.dumps(history).count("function_call_output")
        if faults and done >= place:
            refused, is_after_the_call = faults.pop(0)
            if not is_after_the_call or transport == "unstreamed":
                raise refused
            api.endings.append(refused)
        return [Call("log")] if done < CALLS else "done"

    api.model, tools = model, Tools(log=LOG)
    # The client's own retries would use up the faults before either adapter met them.
    async with (
        AsyncOpenAI(base_url=api.url, api_key="k", max_retries=0) as client,
        talking(transport, tools, cls, client=client, max_retries=RETRIES) as talk,
    ):
        try:
            return await talk.say("go"), len(tools.runs)
        except RoomException as error:
            return error, len(tools.runs)


@pytest.mark.parametrize("seed", range(12))
async def test_we_complete_with_every_output_whole_and_no_more_runs(api, transport, seed):
    stocks_reply, stocks_runs = await play(api, transport, Stock, seed)
    reply, runs = await play(api, transport, OpenAIResponsesAdapter, seed)
    assert reply == "done"
    assert api.outputs == [LOG] * CALLS
    assert runs <= stocks_runs or stocks_reply != "done"


def window_in_unknown_words(history):
    if tokens(history) > 600:
        raise fault("response.failed", message="Das passt nicht.")


async def test_a_window_in_unknown_words_is_mended_after_one_run_of_retries(api, transport):
    api.whole_rule = window_in_unknown_words
    async with talking(transport, Tools(log=LOG), max_retries=RETRIES) as talk:
        assert await talk.say("call log") == "done"
    # The first request, its retries, its repeat, and the cut to a half.
    assert api.refusals == 1 + RETRIES + 1 + 1


@pytest.mark.parametrize("event", ["nested error", "no reason, then error"])
@pytest.mark.parametrize("message", ["Rate limit reached.", "The server is overloaded."])
async def test_a_fault_that_says_it_passes_is_never_repaired(api, transport, event, message):
    api.whole_rule = always(fault(event, message=message))
    async with talking(transport, max_retries=RETRIES) as talk:
        talk.add_result(LOG)
        with pytest.raises(RoomException, match=message):
            await talk.say("hello")
    assert [request["input"][1]["output"] for request in api.requests] == [LOG] * (1 + RETRIES)


@pytest.mark.parametrize("transport", ["streamed", "websocket"])
@pytest.mark.parametrize("ending", ["silence", "disconnect"])
async def test_a_broken_stream_is_never_repaired(api, transport, ending):
    api.endings = [ending] * 99
    async with talking(transport, max_retries=RETRIES) as talk:
        talk.add_result(LOG)
        with pytest.raises(RoomException):
            await talk.say("hello")
    assert len(api.requests) == 1 + RETRIES


@pytest.mark.parametrize("transport", ["streamed", "websocket"])
async def test_an_unknown_fault_after_every_call_ends_the_turn(api, transport):
    api.model, api.endings = lambda history: [Call("log")], [fault("error", message="Hm.")] * 99
    async with talking(transport, Tools(log=LOG), max_retries=RETRIES) as talk:
        with pytest.raises(RoomException, match="Hm"):
            await talk.say("hello")
    assert len(api.requests) == 1 + RETRIES


async def test_a_safety_stop_that_is_named_only_in_the_next_event_is_not_retried(api, transport):
    api.whole_rule = always(fault("no reason, then error", message="No.", code="cyber_policy"))
    async with talking(transport) as talk:
        with pytest.raises(RoomException, match="No"):
            await talk.say("hello")
    assert len(api.requests) == 1


async def test_a_failed_turn_leaves_no_event_for_the_next(api):
    def model(history):
        if history[-1]["content"] == "1":
            raise fault("error, then response.failed", message="No.", code="cyber_policy")
        return f"to {history[-1]['content']}"

    api.model = model
    async with talking("websocket") as talk:
        with pytest.raises(RoomException):
            await talk.say("1")
        assert [await talk.say("2"), await talk.say("3")] == ["to 2", "to 3"]


@pytest.mark.parametrize("max_retries", [0, RETRIES])
@pytest.mark.parametrize("words", ["No tool call found.", "Unknown parameter.", "Bad image."])
async def test_a_refused_chain_is_sent_again_in_full_whatever_the_words(api, words, max_retries):
    def rule(history):
        if api.requests[-1].get("previous_response_id"):
            raise Refused(words)

    api.whole_rule = rule
    async with talking("websocket", Tools(shot=file(png())), max_retries=max_retries) as talk:
        await talk.run(api, Call("shot"))
    assert images(api) == [png()]
    assert api.refusals == 1


async def test_passing_refusals_on_a_websocket_cost_no_output(api):
    def rule(history):
        if "output" in history[-1] and api.refusals < RETRIES:
            raise Refused("Provider returned error")

    api.whole_rule = rule
    async with talking("websocket", Tools(log=LOG), max_retries=RETRIES) as talk:
        assert await talk.run(api, Call("log")) == LOG


async def test_a_request_that_a_rate_limit_never_admits_is_made_smaller(api, transport):
    def rule(history):
        if tokens(history) > 900:
            words = f"Too large on tokens per min (TPM): Limit 900, Requested {tokens(history)}."
            raise Refused(words, status=429, code="rate_limit_exceeded")

    api.whole_rule = rule
    async with talking(transport, Tools(log=LOG)) as talk:
        assert 1000 < len(await talk.run(api, Call("log"))) < len(LOG)
    assert retry_states(talk) == []


def retry_states(talk):
    return [event["state"] for event in talk.events if event.get("name") == "openai.retry"]


OOPS = fault("response.failed", message="Oops.", code="server_error")


@pytest.mark.parametrize("transport", ["streamed", "websocket"])
@pytest.mark.parametrize("ending", [OOPS, "disconnect"], ids=["a failure", "a broken stream"])
async def test_a_retry_after_a_call_shows_in_the_chat(api, transport, ending):
    api.endings = [ending]
    async with talking(transport, Tools(log=LOG)) as talk:
        await talk.say("call log")
    assert retry_states(talk) == ["in_progress", "completed"]


@pytest.mark.parametrize("transport", ["streamed", "websocket"])
async def test_a_turn_that_a_repair_saves_reports_no_failed_retry(api, transport):
    api.whole_rule = window_in_unknown_words
    async with talking(transport, Tools(log=LOG), max_retries=RETRIES) as talk:
        await talk.say("call log")
    assert "failed" not in retry_states(talk)
    assert retry_states(talk)[-1] == "completed"


@pytest.mark.parametrize("answer", ["words", [Call("log")]], ids=["stock's retries", "ours"])
async def test_a_turn_that_fails_reports_once_that_its_retries_did(api, answer):
    api.model, api.endings = lambda history: answer, [OOPS] * 99
    async with talking("websocket", Tools(log=LOG), max_retries=RETRIES) as talk:
        with pytest.raises(RoomException):
            await talk.say("hello")
    assert retry_states(talk).count("failed") == 1
    assert retry_states(talk)[-1] == "failed"


async def test_a_status_that_blames_nothing_is_retried_over_the_websocket(api):
    api.endings = [fault(None, status=424, message="The model stopped.")] * RETRIES
    async with talking("websocket", max_retries=RETRIES) as talk:
        assert await talk.say("hello") == "done"

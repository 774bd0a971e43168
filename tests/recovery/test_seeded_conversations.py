"""Seeded conversations against servers with limits: none is lost, and little is given up."""

import json
import random
from typing import NamedTuple

import pytest

from samples import b64, file, lines, png
from stand_ins import Call, Refused
from stand_ins.rules import BAD_IMAGE, check_window, parts_of, tokens
from support import Tools
from talk import talking

ROUNDS = 8
BAD = png(666)
NOTE_TOKENS = 100  # that an older output and its call may take, once it is a note
FULL = "Your input exceeds the context window of this model."


def full_window(message=None, **details):
    def make(rng):
        window = rng.choice([2500, 5000, 12_000])

        def rule(history):
            if message is None:
                check_window(history, window)
            elif tokens(history) > window:
                raise Refused(message, **details)

        def would_fit(newest, older):
            return tokens(newest) + NOTE_TOKENS * older <= 0.9 * window

        return rule, would_fit

    return make


def limit_on_count(rng):
    most = rng.choice([1, 2])

    def rule(history):
        if len(parts_of(history, "input_image")) > most:
            raise Refused(f"Exceeded maximum number of images ({most}) allowed in the request.")

    return rule, lambda newest, older: len(parts_of(newest, "input_image")) <= most


def limit_on_bytes(rng):
    most = rng.choice([30_000, 60_000])

    def rule(history):
        if len(json.dumps(history)) > most:
            raise Refused("Request Entity Too Large", status=413)

    # A server that says no more than this may mean the images alone.
    def would_fit(newest, older):
        is_small = len(json.dumps(newest)) + 600 * older <= most / 2
        return is_small and not parts_of(newest, "input_image")

    return rule, would_fit


def limit_on_length(rng):
    most = rng.choice([3000, 9000])

    def rule(history):
        for index, item in enumerate(history):
            if len(item.get("output", "")) > most:
                raise Refused(f"Invalid 'input[{index}].output': string too long. Maximum {most}.")

    return rule, lambda newest, older: all(len(item["output"]) <= most / 2 for item in newest)


def bad_image(rng):
    def rule(history):
        if b64(BAD) in json.dumps(history):
            raise Refused(BAD_IMAGE)

    return rule, lambda newest, older: b64(BAD) not in json.dumps(newest)


class Server(NamedTuple):
    make: object  # gives its rule, and whether a round would fit beside so many older outputs
    most_refusals: int  # in one conversation


SERVERS = {
    "a window with counts": Server(full_window(), 6),
    "a window in words": Server(full_window(FULL, code="context_length_exceeded"), 10),
    "an unexplained window": Server(full_window("No."), 28),
    "count": Server(limit_on_count, 1),
    "bytes": Server(limit_on_bytes, 7),
    "length": Server(limit_on_length, 2),
    "a bad image": Server(bad_image, 3),
}


def random_result(rng):
    """Gives a tool's result, and its output if nothing is cut."""
    if rng.random() < 0.3:
        image = rng.choice([png(1), png(2), BAD])
        part = {"type": "input_image", "image_url": f"data:image/png;base64,{b64(image)}"}
        return file(image), [part]
    text = f"run {rng.random()}\n{lines(rng.choice([1, 8, 60, 200, 500]))}"
    return text, text


async def play(api, server, seed):
    """Plays one conversation. Gives the rounds that were changed though they would have fitted."""
    rng = random.Random(seed)
    api.whole_rule, would_fit = server.make(rng)
    waiting, changed = [], []
    transport = ["unstreamed", "streamed", "websocket"][seed % 3]
    async with talking(transport, Tools(get=lambda: waiting.pop(0)), max_retries=0) as talk:
        for number in range(ROUNDS):
            results, whole = zip(
                *[random_result(rng) for _ in range(rng.choice([1, 1, 2]))], strict=True
            )
            waiting += results
            older = len(api.outputs)
            await talk.run(api, *[Call("get")] * len(results))  # which asserts an answer
            is_whole = api.outputs[older:] == list(whole)
            if not is_whole and would_fit([{"output": output} for output in whole], older):
                changed.append(number)
    return changed


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("server", SERVERS.values(), ids=SERVERS)
async def test_a_conversation_goes_on_and_keeps_its_newest_round(api, server, seed):
    assert await play(api, server, seed) == []
    assert api.refusals <= server.most_refusals

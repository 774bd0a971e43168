"""A store that fails costs a handle, and never a result."""

import asyncio

import pytest

from meshagent_tool_adapter import OutputStore
from meshagent_tool_adapter._conversation import conversation_store
from reading import Conversation, handles
from samples import lines, mcp, records
from support import Adapter, Sent, convert


async def test_no_handle_is_offered_that_a_later_text_evicted():
    chat = Conversation(max_bytes=300_000)
    sent = await chat.send(mcp(lines(3000), lines(3001), lines(3002)))
    assert [await chat.read_all(h) for h in handles(sent.text)] == [lines(3001), lines(3002)]


async def test_a_store_that_hangs_is_waited_for_once(monkeypatch):
    class Hanging(OutputStore):
        puts = 0

        async def put(self, **_):
            self.puts += 1
            await asyncio.Event().wait()

    monkeypatch.setattr(conversation_store, "TIMEOUT", 0.01)
    chat = Conversation(store=Hanging())
    assert handles((await chat.send(mcp(lines(3000), lines(3001), lines(3002)))).text) == []
    assert chat.adapter.store.puts == 1


async def test_a_handle_that_we_never_wrote_does_not_reach_the_store():
    class Trusting(OutputStore):
        async def get(self, **_):
            return "the host's own file"

    assert "only if doing so is harmless" in await Conversation(store=Trusting()).read(
        "../../etc/passwd"
    )


@pytest.mark.parametrize("result", [lines(3000), {"rows": records(3000)}], ids=type)
async def test_a_store_that_fails_costs_only_the_handle(result):
    class Down(OutputStore):
        async def put(self, **_):
            raise ConnectionError

        get = put

    chat = Conversation(store=Down())
    assert (await chat.send(result)).output == Sent(await convert(Adapter(), result)).output
    assert "only if doing so is harmless" in await chat.read("0" * 12)

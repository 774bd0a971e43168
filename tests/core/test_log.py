import json

import pytest
from meshagent.agents.context import AgentSessionContext
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from meshagent_tool_adapter import OutputStore, RawOutputsChunk
from meshagent_tool_adapter._core import log
from reading import handles
from samples import b64, file, lines, mcp, pdf, png, saved, speckle
from stand_ins import RoomServer, connected, serving
from support import KEY, Adapter, Rewriting, Sent, convert


@pytest.fixture
async def room():
    async with serving(RoomServer("bot")) as server, connected(server) as client:

        async def events():
            await client.developer.log(type="flush", data={})
            await client.developer.log(type="flush", data={})
            return server.logged("llm.message")

        client.events = events
        yield client


async def test_the_event(room):
    context = AgentSessionContext()
    (item,) = await convert(Adapter(room=room), "%s {0}", context=context)
    assert await room.events() == [
        {
            "context": context.id,
            "participant_id": "bot",
            "participant_name": "bot",
            "message": item,
            "tool": "probe",
            "arguments": "{}",
            "kind": "text",
            "failed": False,
            "summary": "%s {0}",
            "cut": False,
            "handles": [],
            "original_bytes": 6,
            "sent_bytes": 6,
        }
    ]


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        (f"{KEY}\n{lines(9000)}", "text"),
        (b64(png()), "text"),
        ({"a": KEY, "b": b64(png()), "c": b64(saved(speckle(9)))}, "json"),
        (mcp("no such order", error=True), "error"),
        (file(png(), KEY), "file"),
        (file(pdf("a"), KEY), "file"),
        (mcp(*[lines(99), png()] * 50), "text"),
        (RawOutputsChunk(outputs=[{"type": "a", "output": KEY + b64(png())}] * 999), "raw"),
    ],
    ids=range(8),
)
async def test_events_are_small_and_hold_no_base64_or_redacted_text(room, response, kind):
    await convert(Rewriting(), response, room=room)
    (event,) = await room.events()
    text = json.dumps(event)
    assert event["kind"] == kind
    assert len(text) < 4000
    assert "A1b2" not in text
    assert "iVBOR" not in text
    assert "JVBER" not in text


async def test_the_argument_wins_over_the_constructor(room):
    async with serving(RoomServer()) as other, connected(other) as client:
        await convert(Adapter(room=client), "x", room=room)
        assert len(await room.events()) == 1
    assert other.logs == []


async def test_a_summary_alone_is_not_logged(room):
    assert await Adapter(room=room).to_plain_text(response="x", room=room) == "x"
    assert await room.events() == []


async def test_a_failure_to_log_does_not_fail_the_call(caplog):
    class Broken(Adapter):
        async def log_call(self, **event):
            raise OSError("disk full")

    assert Sent(await convert(Adapter(room=object()), "x")).output == "x"
    assert Sent(await convert(Broken(), "x")).output == "x"
    assert "could not log" in caplog.text
    assert "disk full" in caplog.text


async def test_the_span_has_sizes_and_no_payload(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    # Not the global provider, which can be set only once and would outlive this test.
    monkeypatch.setattr(log, "tracer", provider.get_tracer("test"))
    await convert(Adapter(), mcp("secret", png()))
    await convert(Adapter(), RawOutputsChunk(outputs=[{}]))
    spans = exporter.get_finished_spans()
    provider.shutdown()
    assert {span.name for span in spans} == {"llm.tool_adapter.create_messages"}
    assert [dict(span.attributes) for span in spans] == [
        {
            "kind": "text",
            "cut": False,
            "text_length": 6,
            "attachments": 1,
            "attached_bytes": len(png()),
        },
        {"kind": "raw", "items": 1},
    ]


async def test_a_files_summary_is_its_name_and_its_attachment_only_a_size(room):
    await convert(Adapter(), file(png(), "shot.png"), room=room)
    (event,) = await room.events()
    assert event["summary"] == "shot.png"
    assert event["message"]["output"] == [{"type": "input_image", "bytes": len(png())}]


@pytest.mark.parametrize(
    ("result", "cut", "count"),
    [
        ("short", False, 0),
        (lines(3000), True, 1),
        ({"rows": [lines(9)] * 900}, True, 1),
        (mcp(lines(3000), png(), lines(4000)), True, 2),
        (file(f"<html><nav>{lines(3000)}</nav><main>{lines(9)}".encode()), True, 1),
    ],
    ids=range(5),
)
async def test_the_event_tells_of_a_cut_and_its_handles(room, result, cut, count):
    sent = Sent(await convert(Adapter(room=room, store=OutputStore()), result))
    (event,) = await room.events()
    assert (event["cut"], len(event["handles"])) == (cut, count)
    assert event["handles"] == handles(sent.text)


async def test_the_event_tells_what_a_tool_cost_before_and_after_the_cut(room):
    text = lines(3000, " é\n")
    sent = Sent(await convert(Adapter(room=room), text))
    (event,) = await room.events()
    assert event["original_bytes"] == len(text.encode())
    assert event["sent_bytes"] == len(sent.text.encode())

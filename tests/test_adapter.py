import asyncio
from types import SimpleNamespace

import pytest
from meshagent.agents.adapter import ToolResponseAdapter
from meshagent.api import messaging
from meshagent.openai import OpenAIResponsesToolResponseAdapter as Stock

from meshagent_tool_adapter import (
    EmptyChunk,
    ErrorChunk,
    JsonChunk,
    LinkChunk,
    RawOutputsChunk,
    TextChunk,
)
from samples import file, flag, lines, mcp, pdf, png, records, saved, zipped
from support import CALL, Adapter, Sent, convert, send, summary


@pytest.mark.parametrize(
    ("response", "text"),
    [
        (TextChunk(text=" a\r\n\x1b[1m日本\n"), " a\r\n\x1b[1m日本\n"),
        (TextChunk(text=""), ""),
        (JsonChunk(json={"a": [1, None], "b": "é"}), '{"a":[1,null],"b":"é"}'),
        (LinkChunk(name="Docs", url="https://a.test"), '{"name":"Docs","url":"https://a.test"}'),
        (EmptyChunk(), "ok"),
        (ErrorChunk(text="bad"), "Error: bad"),
        (ErrorChunk(text="bad", code=0), "Error (code=0): bad"),
        ("hi", "hi"),
        ({"a": 1}, '{"a":1}'),
        (None, "ok"),
        ([1, "a"], '[1,"a"]'),
        (TextChunk(text=42), "42"),
    ],
)
def test_summary_and_output(response, text):
    assert summary(response) == send(response).output == text


def test_base_class_and_aliases():
    assert Adapter.__bases__ == (ToolResponseAdapter,)
    assert (TextChunk, RawOutputsChunk) == (messaging.TextContent, messaging.RawOutputsContent)


@pytest.mark.parametrize("data", [png(), pdf("a"), b"text", b""], ids=len)
def test_the_summary_of_a_file_is_its_name(data):
    assert summary(file(data, "name.x")) == "name.x"


async def test_raw_outputs_are_untouched_and_not_summarised():
    class Failing(Adapter):
        async def to_plain_text(self, *, response):
            raise AssertionError

    raw = RawOutputsChunk(outputs=[{"output": "x" * 99_000}, {"any": 1}])
    assert await convert(Failing(), raw) is raw.outputs
    assert await Adapter().to_plain_text(response=raw) == "2 raw outputs"


async def test_caller_is_echoed_from_any_kind_of_call():
    caller = {"type": "program", "caller_id": "p1"}
    typed = type(CALL)(**CALL.model_dump(), caller=caller)
    for call in (typed, SimpleNamespace(call_id="c1", caller=caller)):
        assert (await convert(Adapter(), "x", tool_call=call))[0]["caller"] == caller
    assert "caller" not in (await convert(Adapter(), "x"))[0]


@pytest.mark.parametrize(
    "response",
    [
        TextChunk(text="plain\r\ntext é"),
        EmptyChunk(),
        ErrorChunk(text="bad", code=7),
        RawOutputsChunk(outputs=[{"a": 1}]),
        file(png(), "a.png", "image/png"),
        file(saved(flag(), "JPEG"), "a.jpg", "image/jpeg"),
        file(pdf("a"), "a.pdf", "application/pdf"),
        file(b"a,b\r\n1,2\r\n", "a.csv", "text/csv"),
        file(b'{"a": 1}', "a.json", "application/json"),
        file(b"<h1>A</h1><p>b <a href='/c'>c</a></p><ul><li>d</li></ul>", "a.html", "text/html"),
    ],
)
async def test_ordinary_results_equal_stocks(response):
    assert await convert(Adapter(), response) == await convert(Stock(), response)


@pytest.mark.parametrize("response", [{"a": ["é", 1.5]}, LinkChunk(name="a", url="b")])
def test_json_differs_from_stocks_only_in_spelling(response):
    assert send(response).json == send(response, Stock).json


@pytest.mark.parametrize(
    "name", ["max_tool_call_length", "max_tool_call_lines", "max_image_patches"]
)
def test_limits_must_be_positive(name):
    with pytest.raises(ValueError, match=name):
        Adapter(**{name: 0})


async def test_20_conversions_at_once_equal_one_at_a_time():
    kinds = [
        lambda n: file(pdf(f"page {n}", "next")),
        lambda n: file(pdf(f"page {n}", password="x")),
        lambda n: file(pdf()),
        lambda n: file(pdf(f"page {n}")[:-30]),
        lambda n: file(saved(flag((n + 9, 40)), "BMP")),
        lambda n: file(f"<html><table><tr><td>{n}<td>x".encode()),
        lambda n: file(zipped({"word/document.xml": str(n)})),
        lambda n: mcp(lines(n * 20), png(n), lines(2000)),
        lambda n: {n: records(n * 90), "image": png(n)},
        lambda n: lines(n * 200),
    ]
    results = [kinds[n % len(kinds)](n) for n in range(20)]
    adapter = Adapter()
    alone = [await convert(adapter, result) for result in results]
    assert await asyncio.gather(*(convert(adapter, result) for result in results)) == alone
    assert Sent(alone[0]).files
    assert "password" in Sent(alone[1]).text

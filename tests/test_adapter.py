import asyncio
import json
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
from samples import b64, file, flag, lines, mcp, pdf, png, records, saved, zipped
from support import CALL, KEY, TRUNCATED, Adapter, Rewriting, Sent, convert, send, summary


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


@pytest.mark.parametrize(
    "response",
    [
        KEY,
        {"key": KEY},
        {"key": KEY, "rows": records(9000), "image": b64(png())},
        ErrorChunk(text=KEY),
        LinkChunk(name="a", url=f"https://a.test/?{KEY}"),
        file(KEY.encode("utf-16")),
        file(f"<html><p>{KEY}".encode()),
        file(pdf(KEY)),
        file(b"", KEY),
        mcp(KEY, png(), KEY, structured={"a": KEY, "b": 1}, error=True),
    ],
    ids=type,
)
def test_a_redacting_override_covers_all_text(response):
    text = send(response, Rewriting, supports_files=False).text
    assert "[redacted]" in text and "A1b2" not in text


def test_a_cut_cannot_split_a_secret():
    text = f"{'.' * 40}{KEY}{'.' * 500}{KEY}{'.' * 30}"
    assert "A1b2" not in send(text, Rewriting, max_tool_call_length=100).text


def test_overridden_json_is_still_shrunk_by_structure():
    value = send({"rows": records(9000), "key": KEY, "big": 2**70}, Rewriting).json
    assert (value["key"], value["big"], value["rows"][-1]["id"]) == ("[redacted]", 2**70, 8999)


@pytest.mark.parametrize(
    ("returned", "expected"),
    [("a\ud800", "a\ufffd"), ({"a": 1}, '{"a":1}'), (TextChunk(text="t"), "t"), (None, "null")],
)
def test_what_an_override_returns_is_made_sendable(returned, expected):
    class Odd(Adapter):
        async def to_plain_text(self, *, response):
            return returned

    assert send("x", Odd).output == expected


def test_what_an_override_returns_is_bounded():
    class Wordy(Adapter):
        async def to_plain_text(self, *, response):
            return "y" * 20_000_000

    assert len(send({"a": 1}, Wordy).output) < 51_500


def test_a_bug_in_an_override_is_not_hidden():
    class Broken(Adapter):
        async def format_text(self, *, response):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        send(file(b"text"), Broken)


def test_an_overrides_own_text_part_is_text_like_any_other():
    class Custom(Adapter):
        async def format_file(self, *, response):
            return [{"type": "input_text", "text": lines(9000)}]

    assert TRUNCATED in send(file(b"a"), Custom).output


def test_one_formatter_changes_one_kind():
    class Custom(Adapter):
        async def format_error(self, *, response):
            return f"FAILED {response.text}"

        async def format_file(self, *, response):
            return f"{len(response.data)} bytes"

    assert summary(ErrorChunk(text="x"), Custom) == "FAILED x"
    assert send(mcp("x", error=True), Custom).output == "FAILED x"
    assert send(file(b"abc"), Custom).output == "3 bytes"
    assert send("x", Custom).output == "x"


@pytest.mark.parametrize(
    "response",
    [lines(9000), {"a": records(9000)}, ErrorChunk(text=lines(9000)), file(lines(9000).encode())],
    ids=type,
)
def test_cutting_goes_through_truncate(response):
    class Blunt(Adapter):
        def truncate(self, *, content):
            return TextChunk(text="cut")

    assert send(response, Blunt).output == "cut"


def test_the_apis_limit_holds_when_cutting_is_switched_off():
    class Lenient(Adapter):
        def truncate(self, *, content):
            return content

    assert send("x" * 99_000, Lenient).output == "x" * 99_000
    assert TRUNCATED in send("x" * 11_000_000, Lenient).output
    assert send({"a": "x" * 11_000_000}, max_tool_call_length=10**8).json["a"].endswith("x")


def test_truncate_works_by_itself():
    adapter, small = Adapter(max_tool_call_length=200), JsonChunk(json={"a": 1})
    assert adapter.truncate(content=small) is small
    assert TRUNCATED in adapter.truncate(content=TextChunk(text="x" * 201)).text
    assert TRUNCATED in json.dumps(adapter.truncate(content=JsonChunk(json=records(99))).json)


async def test_200_conversions_at_once_equal_one_at_a_time():
    kinds = [
        lambda n: file(pdf(f"page {n}", "next")),
        lambda n: file(pdf(f"page {n}", password="x")),
        lambda n: file(pdf()),
        lambda n: file(pdf(f"page {n}")[:-30]),
        lambda n: file(saved(flag((n + 9, 40)), "BMP")),
        lambda n: file(f"<html><table><tr><td>{n}<td>x".encode()),
        lambda n: file(zipped({"word/document.xml": str(n)})),
        lambda n: mcp(lines(n * 20), png(n), lines(2000)),
        lambda n: {n: records(n * 9), "image": png(n)},
        lambda n: lines(n * 20),
    ]
    results = [kinds[n % len(kinds)](n) for n in range(200)]
    adapter = Adapter()
    alone = [await convert(adapter, result) for result in results]
    assert await asyncio.gather(*(convert(adapter, result) for result in results)) == alone
    assert Sent(alone[0]).files and "password" in Sent(alone[1]).text
